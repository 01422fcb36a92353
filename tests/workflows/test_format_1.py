"""Archives outlive releases: every later one must open these files, which are never made again."""

import shutil
from pathlib import Path

import loboo_stan

KEPT = Path(__file__).parent / "format_1"


def test_the_kept_bundle_opens_verifies_and_renders(tmp_path):
    bundle = KEPT / "bundle.zip"
    assert loboo_stan.load(bundle).held_out["observed"].tolist() == [8, 0, 1, 6]
    assert loboo_stan.verify(bundle, digest=(KEPT / "digest.txt").read_text()).problems == ()
    assert b"A small trial" in loboo_stan.write_report(bundle, tmp_path / "r.html").read_bytes()


def test_the_kept_bundle_is_reproduced():
    assert loboo_stan.reproduce(KEPT / "bundle.zip").differences == ()


def test_the_kept_lock_still_fits_its_plan_and_can_be_amended(tmp_path):
    config = shutil.copytree(KEPT, tmp_path / "copy") / "trial.yaml"
    before = loboo_stan.check(config).lock
    assert before.state == "amended"
    config.write_text(config.read_text() + "checks: {tail: lower}\n")
    after = loboo_stan.write_plan(config, tmp_path / "text", amend="One-sided").lock
    assert after.history[:-1] == before.history
