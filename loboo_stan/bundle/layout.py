"""The names of a bundle's files."""

RESULTS = "results.json"
BASKETS = "baskets.csv"
REPORT = "report.html"
CONFIG = "config.yaml"
PLAN = "plan.json"
LOCK = "config.lock.json"
DATA = "data.csv"
PROVENANCE = "provenance.json"
REQUIREMENTS = "requirements.txt"
README = "README.md"
SCRIPT = "recompute.R"
CHECKSUMS = "SHA256SUMS"
STAN = "stan/"
DIAGNOSTICS = "/diagnostics.json"
"""Beside each fit, under fits/."""

TOP_FILES = (
    RESULTS,
    BASKETS,
    REPORT,
    CONFIG,
    PLAN,
    LOCK,
    DATA,
    PROVENANCE,
    REQUIREMENTS,
    README,
    SCRIPT,
    CHECKSUMS,
)
"""An unlocked plan has no LOCK. A simulation, or a bundle of format 1, has no SCRIPT."""
