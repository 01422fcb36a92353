import errno
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loboo_stan.bundle import checksums
from loboo_stan.bundle.stores import FolderFiles, ZipFiles
from loboo_stan.bundle.writing import Destination, write_new_file
from loboo_stan.errors import InputError, LobooError

FILES = {"results.json": b"{}", "fits/primary/01/input.json": b"[1]"}
DANGLING = pytest.param("dangling", marks=pytest.mark.posix("links that any user may make"))


def tree(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def failing(error):
    yield from FILES.items()
    raise error


@pytest.mark.parametrize("name", ["new", "deep/er/new", "new.zip", "empty"])
@pytest.mark.parametrize(
    ("error", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), LobooError)],
)
def test_a_failure_part_way_leaves_nothing(tmp_path, name, error, raised):
    (tmp_path / "empty").mkdir()
    with pytest.raises(raised):
        Destination.named(tmp_path / name).write(failing(error))
    assert tree(tmp_path) == ["empty"]


def test_nothing_is_seen_under_the_name_until_it_is_whole(tmp_path):
    def watched():
        for file in FILES.items():
            yield file
            assert not (tmp_path / "new").exists()

    assert dict(FolderFiles(Destination.named(tmp_path / "new").write(watched()))) == FILES


def test_the_current_folder_can_be_the_bundle(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Destination.named(".").write(FILES.items())
    assert dict(FolderFiles(Path())) == FILES


@pytest.mark.parametrize("name", ["full", "file", "file/below", "old.zip", DANGLING, "x" * 300])
def test_an_unusable_place_is_refused_at_once(tmp_path, name):
    (tmp_path / "full").mkdir()
    for path in ("full/.hidden", "file", "old.zip"):
        (tmp_path / path).write_text("kept")
    if name == "dangling":
        (tmp_path / name).symlink_to(tmp_path / "nowhere")
    before = tree(tmp_path)
    with pytest.raises(InputError):
        Destination.named(tmp_path / name)
    assert tree(tmp_path) == before


@pytest.mark.parametrize(("name", "rival"), [("new", "new/theirs"), ("new.zip", "new.zip")])
@pytest.mark.parametrize("while_writing", [False, True])
def test_what_appears_meanwhile_is_not_overwritten(tmp_path, name, rival, while_writing):
    destination = Destination.named(tmp_path / name)

    def appear():
        (tmp_path / rival).parent.mkdir(exist_ok=True)
        (tmp_path / rival).write_text("theirs")
        yield from FILES.items()

    with pytest.raises(InputError, match="nothing is ever overwritten"):
        destination.write(appear() if while_writing else list(appear()))
    assert tree(tmp_path) == sorted({name, rival})
    assert (tmp_path / rival).read_text() == "theirs"


def test_runs_in_the_same_second_get_folders_of_their_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    destination = Destination.chosen(None, "trial")
    paths = [destination.write(FILES.items()) for _ in range(3)]
    assert len(set(paths)) == 3
    assert all(
        path.parent == Path("results") and dict(FolderFiles(path)) == FILES for path in paths
    )


def test_a_single_file_is_never_overwritten(tmp_path):
    write_new_file(tmp_path / "report.html", b"first")
    with pytest.raises(InputError):
        write_new_file(tmp_path / "report.html", b"second")
    assert dict(FolderFiles(tmp_path)) == {"report.html": b"first"}


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.dictionaries(st.from_regex(r"(a/|b/c/)?[x-z ]{1,3}\.json", fullmatch=True), st.binary()))
def test_a_folder_and_a_zip_give_back_the_same_files(tmp_path_factory, files):
    folder = tmp_path_factory.mktemp("both")
    written = dict(checksums.with_checksums((files | FILES).items()))
    as_zip = Destination.named(folder / "b.zip").write(written.items())
    assert zipfile.ZipFile(as_zip).testzip() is None
    assert dict(ZipFiles(as_zip)) == written
    assert dict(FolderFiles(Destination.named(folder / "b").write(written.items()))) == written
    hashes = {name: checksums.sha256(content) for name, content in written.items()}
    assert list(checksums.mismatches(written["SHA256SUMS"], hashes)) == []
    assert checksums.digest(hashes) == hashes["SHA256SUMS"]
