"""Archives outlive releases: every later one must open these files, which are never made again."""

import json
from pathlib import Path

import pytest

import loboo_stan
from loboo_stan.bundle import open_bundle
from loboo_stan.plan import load_plan
from loboo_stan.plan.lock import lock_status

KEPT = Path(__file__).parent / "format_2"
DIGESTS = json.loads((KEPT / "digests.json").read_text())


def test_the_kept_bundles_load():
    assert loboo_stan.load(KEPT / "bundle.zip").held_out["observed"].tolist() == [8, 0, 1, 6]
    assert open_bundle(KEPT / "bundle.zip").provenance.lock_state == "amended"
    assert loboo_stan.load(KEPT / "interim.zip").interim["basket"].tolist() == ["A", "B", "C"]
    assert len(loboo_stan.load_simulation(KEPT / "simulation.zip").calibration) == 1


def test_the_kept_lock_still_matches_its_plan():
    assert lock_status(load_plan(KEPT / "stages.yaml")).state == "locked"


@pytest.mark.parametrize("name", DIGESTS)
def test_a_kept_bundle_verifies_with_its_digest_and_renders(name, tmp_path):
    found = loboo_stan.verify(KEPT / name, digest=DIGESTS[name])
    assert (found.problems, found.ok) == ((), True)
    page = loboo_stan.write_report(KEPT / name, tmp_path / "r.html").read_text("utf-8")
    assert open_bundle(KEPT / name).plan.title in page
