"""Bundles, plans and locks as another system writes, copies and holds them."""

import errno
import os
import re
import shutil
import zipfile
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import psutil
import pytest

import loboo_stan
from loboo_stan import system
from loboo_stan.bundle import open_bundle
from loboo_stan.bundle.writing import Destination
from loboo_stan.checks.cross_check import largest_gap
from loboo_stan.errors import InputError, LobooError
from loboo_stan.plan import load_plan
from loboo_stan.plan.lock import lock_status, write_lock
from loboo_stan.workflows.verify.figures import same_but_for_rounding
from tests.workflows.helpers import redo_checksums, replace_in, write_trial

FILES = {"results.json": b"{}", "fits/a/input.json": b"[]"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("systems")
    return loboo_stan.run(write_trial(folder), out=folder / "bundle", engine="quadrature").path


@pytest.fixture
def bundle(original, tmp_path):
    return shutil.copytree(original, tmp_path / "bundle")


def to_windows_line_ends(*paths):
    for path in paths:
        path.write_bytes(re.sub(rb"\r?\n", b"\r\n", path.read_bytes()))


def test_one_module_asks_which_system_it_is_on():
    asking = re.compile(r"(os\.name|sys\.platform|platform\.system\(\)) *(==|!=|in\b|\.starts)")
    paths = Path(system.__file__).parent.rglob("*.py")
    assert [path.name for path in paths if asking.search(path.read_text("utf-8"))] == []


def test_a_bundle_has_one_kind_of_line_end_and_names_that_every_system_takes(original):
    files = open_bundle(original).files
    assert all(re.fullmatch(r"([\w.-]*\w/)*[\w.-]*\w", name, re.ASCII) for name in files)
    assert len({name.lower() for name in files}) == len(files)
    texts = (name for name in files if not name.endswith((".npz", ".csv", "config.yaml")))
    assert [name for name in texts if b"\r" in files[name]] == []


def test_a_lock_holds_for_a_plan_saved_on_windows(tmp_path):
    config = write_trial(tmp_path)
    locked = write_lock(load_plan(config))
    (tmp_path / "in").mkdir()
    table = (tmp_path / "data.csv").rename(tmp_path / "in/data.csv")
    replace_in(config, "data.csv", r"in\data.csv")
    to_windows_line_ends(config, table, tmp_path / "trial.lock.json")
    for encoding in ("utf-8-sig", "utf-16"):  # Notepad's, and that of `>` in Windows PowerShell
        config.write_bytes(config.read_bytes().decode("utf-8-sig").encode(encoding))
        found = lock_status(load_plan(config))
        assert (found.state, found.hash) == ("locked", locked.hash)
    assert len(loboo_stan.run(config, engine="quadrature").held_out) == 4


def test_changed_line_ends_are_named_as_the_cause(bundle):
    to_windows_line_ends(bundle / "SHA256SUMS", bundle / "README.md", bundle / "results.json")
    assert "line ends of 2 of the files" in loboo_stan.verify(bundle).problems[0]


def test_figures_from_another_processor_verify_in_full(bundle):
    page = (bundle / "report.html").read_bytes().decode()
    marker = re.search(r'id="(m\w{10})"', page)[1]
    other = re.sub(r'( d="M \d+\.\d{4})\d+', r"\g<1>77", page.replace(marker, "m0123456789"))
    (bundle / "report.html").write_bytes(other.encode())
    redo_checksums(bundle)
    found = loboo_stan.verify(bundle)
    assert (found.problems, found.unchecked) == ((), ())


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("M 0 1.5", "M -0 1.500001", True),
        ("M 0 1.5", "M 0 1.51", False),
        ("M 0", "L 0", False),
        (">0.001<", ">0.002<", False),
        ('x="2" in', 'x="2.0001" in', False),
        ("#00a000", "#0a0000", False),
        ("#m0000000001", "#m0000000002", False),
    ],
)
def test_only_rounding_may_differ_in_a_figure(old, new, same):
    figure = (
        '<path id="m0000000001" d="M 0 1.5" style="fill: #00a000"/><path id="m0000000002"/>'
        '<use href="#m0000000001"/><text x="3">0.001</text><text>a x="2" in a label</text>'
    )
    assert old in figure
    assert same_but_for_rounding(figure, figure.replace(old, new)) == same


def test_last_digits_do_not_choose_what_a_cross_check_reports():
    assert largest_gap(np.array([1e-16, -3e-15, 2e-15]), 1e-9) == 0
    assert largest_gap(np.array([1e-16, -3e-5, 2e-5]), 1e-9) == 1
    assert largest_gap(np.array([1e-16, 1, np.nan]), 1e-9) == 2


def test_a_zip_from_windows_powershell_opens(tmp_path):
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        for name, content in ({"fits/": b""} | FILES).items():
            member = zipfile.ZipInfo()
            member.filename = f"my bundle/{name}".replace("/", "\\")
            archive.writestr(member, content)
    assert dict(open_bundle(tmp_path / "b.zip").files) == FILES


def test_a_zip_is_the_same_bytes_on_every_system_and_is_never_held_open(tmp_path):
    path = Destination.named(tmp_path / "b.zip").write(FILES.items())
    with zipfile.ZipFile(path) as archive:
        assert {member.create_system for member in archive.infolist()} == {3}
    opened = open_bundle(path)
    assert dict(opened.files) == FILES
    assert not [file for file in psutil.Process().open_files() if file.path.endswith("b.zip")]
    path.unlink()
    with pytest.raises(LobooError, match=r"results\.json"):
        opened.read("results.json")


@pytest.mark.parametrize("name", ["new", "new.zip"])
def test_a_bundle_is_never_made_in_a_private_folder(tmp_path, monkeypatch, name):
    """Windows turns mode 0o700 into an owner-only list, which files inherit and keep."""

    def mkdir(path, mode=0o777):
        modes.append(mode)
        make(path, mode)

    modes, make = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", mkdir)
    Destination.named(tmp_path / name).write(FILES.items())
    assert set(modes) == {0o777}


def test_a_drive_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setattr(os.path, "lexists", lambda _: False)
    monkeypatch.setattr(Path, "is_dir", lambda _: False)
    with pytest.raises(InputError, match="Choose another place"):
        Destination.named("Q:/trial/bundle")


@pytest.mark.parametrize(("refusals", "written"), [(2, True), (99, False)])
def test_a_virus_scanner_is_waited_for_a_while(tmp_path, monkeypatch, refusals, written):
    def rename(path, target):
        if len(pauses) < refusals:
            raise PermissionError(errno.EACCES, "Access is denied")
        return move(path, target)

    pauses, move = [], Path.rename
    monkeypatch.setattr(system, "HOST", system.WINDOWS)
    monkeypatch.setattr(system.time, "sleep", pauses.append)
    monkeypatch.setattr(Path, "rename", rename)
    with nullcontext() if written else pytest.raises(LobooError, match="Access is denied"):
        Destination.named(tmp_path / "new").write(FILES.items())
    assert [path.name for path in tmp_path.iterdir()] == ["new"] * written
