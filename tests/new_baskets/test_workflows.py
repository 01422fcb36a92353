"""New baskets through the commands and the API."""

import html
import json

import pytest
from pandas.testing import assert_frame_equal

import loboo_stan
from loboo_stan.bundle import Bundle, open_bundle
from loboo_stan.errors import LobooError
from loboo_stan.workflows.comparison import WithinError
from loboo_stan.workflows.verify import numbers
from loboo_stan.workflows.verify.review import Caveat, Review
from tests.docs.pages import blocks
from tests.docs.test_examples import run_commands, same_line
from tests.plan.helpers import only_fault
from tests.workflows.helpers import replace_in, write_trial
from tests.workflows.test_forgeries import KEPT, forgeries

NEW = {"<i>=Next</i>": {"size": 20, "robust_weight": 0.2}}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new_baskets")
    config = write_trial(folder, f"new_baskets: {json.dumps(NEW)}")
    loboo_stan.write_plan(config, folder / "plan", lock=True)
    return {e: loboo_stan.run(config, engine=e, out=folder / e) for e in ("stan", "quadrature")}


@pytest.mark.parametrize("engine", ["stan", "quadrature"])
def test_predict_gives_what_the_plan_would_have(results, engine):
    result = results[engine]
    assert_frame_equal(result.predict(NEW), result.new_baskets)
    assert_frame_equal(loboo_stan.load(result.path).predict(NEW), result.new_baskets)
    assert loboo_stan.verify(result.path).ok


def test_predict_by_values_and_for_several_baskets(results):
    result = results["quadrature"]
    median = result.new_baskets["effect_median"][0]
    assert result.predict(threshold=median)["probability"][0] == pytest.approx(0.5, abs=1e-4)
    several = result.predict({"A": None, "B": {"size": 5}}, size=30)
    assert several[["basket", "size"]].values.tolist() == [["A", 30], ["B", 5]]
    assert sum(several["outcome_probabilities"][1]) == pytest.approx(1)
    assert "size" in only_fault(result.predict, sise=3)
    assert "predict(size=20)" in only_fault(result.predict, 20)
    assert "own baskets" in only_fault(result.predict, {"Lung": {}})


def test_predict_from_a_bundle_of_format_1():
    old = loboo_stan.load(KEPT / "bundle.zip")
    stored = next(iter(old.results.models.values())).full_fit.new_effect
    found = old.predict(size=10)["effect_median"][0]
    assert found == pytest.approx(stored.median, abs=5 * stored.mcse["median"])


def test_the_engines_agree_as_reproduce_would_judge_them(results):
    stan, exact = (open_bundle(each.path).results_document for each in results.values())
    assert not WithinError(other_method=True, marks=True).compare(stan, exact).differences


def test_the_terminal_and_the_report_give_the_prediction_and_its_priors(results):
    result = results["stan"]
    row = result.new_baskets.iloc[0]
    page = (result.path / "report.html").read_text("utf-8")
    assert "<i>=Next" not in page
    for text in (" ".join(str(result).split()), html.unescape(page)):
        for said in (row["basket"], row["rbest"], row["robust_rbest"], "effective sample size"):
            assert said in text


def test_the_plans_text_states_the_new_baskets_and_what_the_priors_are_worth(results):
    (path,) = (results["stan"].path.parent / "plan").glob("*.md")
    assert all(said in path.read_text("utf-8") for said in ("=Next", "moment-matched"))


def test_the_manuals_page(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    page = "docs/new-baskets.md"
    run_commands(blocks(page, "sh")[0])
    printed = capsys.readouterr().out.splitlines()
    for line in blocks(page, "text")[0].splitlines():
        assert any(same_line(line, other) for other in printed), line
    exec(blocks(page, "python")[0], {})
    assert "outcome_upper" in capsys.readouterr().out


def test_a_locked_plans_new_baskets_cannot_change(tmp_path):
    config = write_trial(tmp_path, "new_baskets: {Next: {size: 20}}")
    loboo_stan.write_plan(config, tmp_path / "plan", lock=True)
    replace_in(config, "size: 20", "size: 25")
    assert "new_baskets.Next.size" in only_fault(loboo_stan.check, config)


@pytest.mark.parametrize("same_release", [True, False])
def test_no_edited_leaf_of_a_new_basket_passes(results, same_release, monkeypatch):
    """Another release may fit another mixture, so it names a stated distance as unchecked."""
    original = open_bundle(results["quadrature"].path)
    parsed = {part: getattr(original, part) for part in ("plan", "baskets", "provenance")}
    monkeypatch.setattr(Review, "replayed", Review(original).replayed)
    excused, tried = set() if same_release else {"mcse", "distance"}, 0
    for path, forged in forgeries(original.read("results.json")):
        if "new_baskets" not in path or excused.intersection(path):
            continue
        tried += 1
        review = Review(Bundle(dict(original.files) | {"results.json": forged}, **parsed))
        review.same_code = same_release
        try:
            found = [*numbers.mark_problems(review), *numbers.result_problems(review)]
        except LobooError:
            continue
        assert not all(isinstance(each, Caveat) for each in found), path
    assert tried > 30
