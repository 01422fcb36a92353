import json
import os
import stat
import warnings
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loboo_stan.bundle import Bundle, open_bundle, stores
from loboo_stan.errors import InputError, LobooError, UntrustedResultError

RESULTS = ("results.json", b'{"format": 1, "models": {}}')


def zipped(path, *members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive, warnings.catch_warnings(action="ignore"):
        for name, content in members:
            archive.writestr(name, content)
    return path


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "bundle").mkdir()
    (tmp_path / "bundle" / RESULTS[0]).write_bytes(RESULTS[1])
    (tmp_path / "outside.txt").write_text("not the bundle's")
    return tmp_path / "bundle"


@pytest.mark.posix("links that any user may make")
@pytest.mark.parametrize("target", ["../outside.txt", ".."])
def test_links_are_refused_not_followed(folder, target):
    (folder / "link").symlink_to(target)
    with pytest.raises(UntrustedResultError, match="'link' is a link"):
        open_bundle(folder)


@pytest.mark.posix("pipes among files")
def test_a_pipe_is_refused_rather_than_waited_on(folder):
    os.mkfifo(folder / "data.csv")
    with pytest.raises(UntrustedResultError, match="special file"):
        open_bundle(folder)


def test_only_listed_files_can_be_read(folder):
    for path in ("../outside.txt", str(folder.parent / "outside.txt")):
        with pytest.raises(UntrustedResultError, match="missing from the bundle"):
            open_bundle(folder).read(path)


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "C:/x", "a\\..\\x"])
def test_a_zip_with_a_path_outside_is_refused(tmp_path, name):
    with pytest.raises(UntrustedResultError, match="outside the bundle"):
        open_bundle(zipped(tmp_path / "b.zip", RESULTS, (name, b"")))


def test_a_zip_with_a_link_a_twin_or_an_odd_method_is_refused(tmp_path):
    link = zipfile.ZipInfo("data.csv")
    link.external_attr = stat.S_IFLNK << 16
    with pytest.raises(UntrustedResultError, match="is a link"):
        open_bundle(zipped(tmp_path / "link.zip", RESULTS, (link, b"../outside.txt")))
    with pytest.raises(UntrustedResultError, match="2 times"):
        open_bundle(zipped(tmp_path / "twin.zip", RESULTS, RESULTS))
    with pytest.raises(UntrustedResultError, match="not stored or deflated"):
        open_bundle(zipped(tmp_path / "bzip.zip", RESULTS, method=zipfile.ZIP_BZIP2))


def test_sizes_are_refused_before_anything_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(stores, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(UntrustedResultError, match="'big' is over the limit"):
        open_bundle(zipped(tmp_path / "one.zip", RESULTS, ("big", bytes(2**20 + 1))))
    with pytest.raises(UntrustedResultError, match="unpacks to over"):
        open_bundle(zipped(tmp_path / "many.zip", RESULTS, *((n, bytes(2**20)) for n in "abc")))


def test_a_zip_made_by_a_file_manager_opens(tmp_path):
    members = [("My bundle/", b""), (f"My bundle/{RESULTS[0]}", RESULTS[1]), ("__MACOSX/._x", b"")]
    assert open_bundle(zipped(tmp_path / "b.zip", *members)).names == ("results.json",)


@pytest.mark.parametrize("name", ["nowhere", "outside.txt", "."])
def test_what_is_not_a_bundle_is_bad_input(folder, name):
    with pytest.raises(InputError, match="Name the folder or the zip"):
        open_bundle(folder.parent / name)


def test_the_kind_is_told_from_the_results_and_a_newer_format_is_refused_by_name():
    def kind(**results):
        return Bundle({"results.json": json.dumps(results).encode()}).kind

    assert kind(format=2, models={}) == "analysis"
    assert kind(format=2, simulation={}) == "simulation"
    with pytest.raises(InputError, match="format 99"):
        kind(format=99, models={})


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.data())
def test_a_damaged_zip_reads_right_or_gives_a_clear_error(tmp_path_factory, data):
    path = zipped(tmp_path_factory.mktemp("zip") / "b.zip", RESULTS, ("data.csv", b"a,b\n" * 50))
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    try:
        read = open_bundle(path).read(RESULTS[0])
    except LobooError as error:
        assert str(error)
    else:
        assert read == RESULTS[1]
