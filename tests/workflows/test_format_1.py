"""Archives outlive releases: every later one must open these files, which are never made again."""

from pathlib import Path

import loboo_stan
from loboo_stan.bundle import open_bundle

KEPT = Path(__file__).parent / "format_1"


def test_the_kept_bundle_opens_verifies_and_renders(tmp_path):
    bundle = KEPT / "bundle.zip"
    assert loboo_stan.load(bundle).held_out["observed"].tolist() == [8, 0, 1, 6]
    assert open_bundle(bundle).provenance.lock_state == "amended"
    assert loboo_stan.verify(bundle, digest=(KEPT / "digest.txt").read_text()).problems == ()
    assert b"A small trial" in loboo_stan.write_report(bundle, tmp_path / "r.html").read_bytes()


def test_the_kept_bundle_is_reproduced():
    assert loboo_stan.reproduce(KEPT / "bundle.zip").differences == ()
