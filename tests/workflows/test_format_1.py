"""Archives outlive releases: every later one must open these files, which are never made again."""

import json
import zipfile
from pathlib import Path

import pytest

import loboo_stan
from loboo_stan.bundle import open_bundle
from tests.workflows.helpers import edit_json, program, redo_checksums

KEPT = Path(__file__).parent / "format_1"
DIGESTS = json.loads((KEPT / "digests.json").read_text())
DIGESTS["bundle.zip"] = (KEPT / "digest.txt").read_text()


def test_a_kept_bundle_loads():
    assert loboo_stan.load(KEPT / "bundle.zip").held_out["observed"].tolist() == [8, 0, 1, 6]
    assert open_bundle(KEPT / "bundle.zip").provenance.lock_state == "amended"
    assert len(loboo_stan.load_simulation(KEPT / "calibration.zip").calibration) == 2


def test_its_report_tells_of_the_methods_of_its_day(tmp_path):
    page = loboo_stan.write_report(KEPT / "bundle.zip", tmp_path / "r.html").read_text("utf-8")
    assert "bridge" in page
    assert "lattice points" not in page and "stands in" not in page


@pytest.mark.parametrize("name", DIGESTS)
def test_a_kept_bundle_verifies_with_its_digest_and_renders(name, tmp_path):
    found = loboo_stan.verify(KEPT / name, digest=DIGESTS[name])
    assert (found.problems, found.ok) == ((), True)
    assert found.unchecked
    page = loboo_stan.write_report(KEPT / name, tmp_path / "r.html").read_text("utf-8")
    assert open_bundle(KEPT / name).plan.title in page


def test_without_the_digest_the_command_exits_4():
    done = program("verify", KEPT / "bundle.zip", status=4)
    assert "draws and nodes were not checked" in done.stdout
    assert "--digest" in done.stderr


@pytest.mark.parametrize("name", DIGESTS)
def test_a_kept_bundle_is_reproduced_as_one_of_todays_format(name, tmp_path):
    found = loboo_stan.reproduce(KEPT / name, out=tmp_path / "again")
    assert found.differences == ()
    again = loboo_stan.verify(found.path)
    assert (again.problems, again.unchecked) == ((), ())


def test_a_forged_decision_fails_however_consistent_it_is(tmp_path):
    def forge(results):
        decision = results["models"]["primary"]["full_fit"]["decisions"][1]
        decision.update(probability=0.95, met=True)

    with zipfile.ZipFile(KEPT / "bundle.zip") as archive:
        archive.extractall(tmp_path)
    edit_json(tmp_path / "results.json", forge)
    redo_checksums(tmp_path)
    for found in (loboo_stan.verify(tmp_path).problems, loboo_stan.reproduce(tmp_path).differences):
        assert "decisions[=1+1].probability is 0.95" in "\n".join(found)
