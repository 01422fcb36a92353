import json

import pytest

import loboo_stan
from loboo_stan.bundle.checksums import sha256
from loboo_stan.workflows.comparison import WithinError
from tests.workflows.helpers import edit_json, program, redo_checksums, replace_in


def test_other_draws_are_equal_within_monte_carlo_error(bundle):
    """Another compiler or CPU gives other draws, as another seed does."""
    edit_json(bundle / "plan.json", lambda plan: plan["computation"].update(seed=2))
    edit_json(bundle / "provenance.json", lambda p: p["software"]["packages"].update(numpy="1.0"))
    redo_checksums(bundle)
    found = loboo_stan.reproduce(bundle)
    assert (found.outcome, found.differences) == ("equal within Monte Carlo error", ())
    assert [change.partition(",")[0] for change in found.software] == ["numpy: 1.0 then"]


def test_a_wrong_result_is_different_however_large_its_stated_error(bundle):
    def change(results):
        lung = results["models"]["primary"]["baskets"][0]
        lung["log_score"] += 0.5
        lung["mcse"]["log_score"] = 10.0

    edit_json(bundle / "results.json", change)
    redo_checksums(bundle)
    shown = program("reproduce", bundle, "--quiet", status=1).stdout
    assert "The results are different." in shown
    assert "baskets[Lung].log_score" in shown


def test_the_bundles_stan_code_is_compared_and_never_compiled(bundle):
    (bundle / "stan/binomial.stan").write_bytes(b"not Stan")
    edit_json(
        bundle / "provenance.json",
        lambda p: p["software"]["stan_sha256"].update({"binomial.stan": sha256(b"not Stan")}),
    )
    redo_checksums(bundle)
    found = loboo_stan.reproduce(bundle)
    assert found.outcome == "identical"
    assert [change.partition(":")[0] for change in found.software] == ["stan/binomial.stan"]


def test_the_new_run_can_be_kept_and_verifies(quadrature_bundle, tmp_path):
    found = loboo_stan.reproduce(quadrature_bundle, out=tmp_path / "again.zip")
    assert found.outcome == "identical"
    assert loboo_stan.verify(found.path).problems == ()
    with pytest.raises(loboo_stan.InputError, match="inside the bundle"):
        loboo_stan.reproduce(quadrature_bundle, out=quadrature_bundle / "again")


def test_a_damaged_bundle_is_not_rerun_rendered_or_zipped(bundle, tmp_path):
    replace_in(bundle / "data.csv", "Lung,8", "Lung,7")
    for job in (
        loboo_stan.reproduce,
        loboo_stan.write_zip,
        lambda path: loboo_stan.write_report(path, tmp_path / "report.html"),
    ):
        with pytest.raises(loboo_stan.UntrustedResultError, match=r"data\.csv has changed"):
            job(bundle)
    assert list(tmp_path.iterdir()) == [bundle]


def test_a_model_named_like_a_skipped_key_is_still_compared(bundle):
    model = json.loads((bundle / "results.json").read_bytes())["models"]["primary"]
    stored, fresh = ({"models": {"diagnostics": m}} for m in (model | {"elpd": 0.0}, model))
    (difference,) = WithinError().compare(stored, fresh).differences
    assert difference.startswith("models.diagnostics.elpd is 0")
