"""A two-stage design from its sweep and calibration to its plan text, and its bundle's review."""

import json
from functools import reduce
from operator import getitem

import pytest
import yaml

import loboo_stan
from loboo_stan.bundle import Bundle, open_bundle
from loboo_stan.errors import InputError, LobooError
from loboo_stan.simulation import chunks, simulate, single
from loboo_stan.simulation.running.local import on_this_machine
from loboo_stan.simulation.running.saved import Saved
from loboo_stan.workflows.verify import numbers
from loboo_stan.workflows.verify.review import Caveat, Review
from tests.simulation import helpers, stopping
from tests.simulation.helpers import EXCHANGEABLE, POOLED
from tests.simulation.stopping import BOTH_WAYS, BY_COUNT
from tests.workflows.test_forgeries import OF_THE_COMPUTATION, forgeries

BASKETS = {
    "A": {"usual": 0.1, "hoped": 0.4, "monthly": 2},
    "B": {"usual": 0.2, "hoped": 0.5, "monthly": 1},
    "C": {"usual": 0.2, "hoped": 0.5, "monthly": 0.7},
}


def plan(probability=0.8, calibrate="sweep_0", rules=BY_COUNT, **simulation):
    simulation = {
        "trials": 1500,
        "scenarios": {"sweep": {"inactive": "usual", "active": "hoped"}},
        "calibrate": {"scenario": calibrate, "error_rate": 0.1},
        "curve": {"scenario": "sweep_0", "basket": "C", "values": [0.2, 0.5]},
    } | simulation
    models = {"m": EXCHANGEABLE | {"reference": "usual"}, "pooled": POOLED}
    rule = {"threshold": "usual", "probability": probability}
    return stopping.plan(
        10, {5: rules}, None, baskets=BASKETS, simulation=simulation, models=models, decision=rule
    )


@pytest.fixture(scope="module")
def exact(tmp_path_factory):
    return loboo_stan.simulate(plan(), out=tmp_path_factory.mktemp("exact") / "out", jobs=1)


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    accrual = {"rate": "monthly", "delay": 1, "close": 14}
    rules = {"futility": {"probability": 0.2}, "efficacy": {"probability": 0.999}}
    content = plan(calibrate=["sweep_0", "sweep_1"], rules=rules, accrual=accrual, trials=200)
    content["simulation"]["scenarios"]["sweep"]["counts"] = [1, 0]
    content["simulation"]["curve"]["values"] = [0.5]
    content["simulation"]["calibrate"]["error_rate"] = 0.3
    return loboo_stan.simulate(content, out=tmp_path_factory.mktemp("drawn") / "out", jobs=1)


def text_of(content, simulated, folder):
    written = loboo_stan.write_plan(content, folder, simulation=simulated.path)
    return written.markdown.read_text("utf-8").replace("\\", ""), written.changed_since_simulation


def test_a_sweep_makes_the_first_baskets_active(exact):
    found = {name: each["m"] for name, each in exact.results.simulation.items()}
    assert list(found) == ["sweep_0", "sweep_1", "sweep_2", "sweep_3"]
    assert [each.truth for each in found["sweep_2"].baskets] == [0.4, 0.5, 0.2]
    assert len(exact.looks) == 4 * 2 * 3


def test_weak_control_is_said_with_where_it_fails(exact):
    page = (exact.path / "report.html").read_text("utf-8")
    inflated = exact.results.simulation["sweep_2"]["pooled"].calibrated_family_wise_error
    assert inflated > 0.2
    assert "This control is only weak" in page
    assert f"{100 * inflated:.1f}% in " in page
    assert "meets the calibrated rule" in page


@pytest.mark.parametrize("control", ["family_wise", "per_basket"])
def test_calibration_holds_the_error_in_every_scenario_of_a_sweep(control):
    def worst(results, prefix):
        found = [each["m"] for each in results.simulation.values()]
        if control == "per_basket":
            return max(getattr(b, f"{prefix}type_i_error") or 0 for f in found for b in f.baskets)
        return max(getattr(each, f"{prefix}family_wise_error") or 0 for each in found)

    def results(probability, **simulation):
        content = plan(probability, curve=None)
        content["simulation"] |= simulation
        del content["models"]["pooled"]
        return helpers.simulated(stopping.design_of(content))

    found = results(0.8, calibrate={"scenario": "sweep", "error_rate": 0.1, "control": control})
    (rule,) = found.calibration
    assert rule.confirmed_rate == pytest.approx(rule.searched_rate) == worst(found, "calibrated_")
    assert 0.05 < rule.confirmed_rate <= 0.1
    assert worst(results(rule.probability, calibrate=None), "") == pytest.approx(
        rule.confirmed_rate
    )
    assert worst(results(rule.probability - 0.03, calibrate=None), "") > 0.1


def test_efficacy_stops_that_spend_the_whole_error_are_named():
    content = plan(rules={"efficacy": {"probability": 0.5}}, curve=None, trials=100)
    assert "efficacy rules stricter" in helpers.simulated(stopping.design_of(content)).failures[0]


def test_the_plan_text_agrees_with_itself_once_the_cut_offs_are_adopted(exact, tmp_path):
    cut_offs = {rule.model: rule.probability for rule in exact.results.calibration}
    assert len(set(cut_offs.values())) == 2
    before, _ = text_of(plan(), exact, tmp_path / "before")
    assert "is not the calibrated rule" in before and "decision.probability" not in before
    advice = loboo_stan.write_plan(plan(), tmp_path / "advice", simulation=exact.path).how_to_adopt
    assert yaml.safe_load(advice.partition("set decision.probability to ")[2][:-1]) == cut_offs

    adopted = plan(cut_offs)
    again = loboo_stan.simulate(adopted, out=tmp_path / "again", jobs=1)
    text, changed = text_of(adopted, exact, tmp_path / "adopted")
    fresh, _ = text_of(adopted, again, tmp_path / "fresh")
    assert changed == ()
    for stale in ("exceeds 0.8.", "may not hold", "is not the calibrated", "rule as planned"):
        assert stale not in text
    tables = [
        [line for line in each.splitlines() if line.startswith("|")] for each in (text, fresh)
    ]
    assert tables[0] == tables[1]

    del adopted["simulation"]["calibrate"]
    assert text_of(adopted, exact, tmp_path / "tidied")[1] == ()
    assert text_of(plan(cut_offs["m"]), exact, tmp_path / "one")[1] == ("decision.probability",)


@pytest.mark.parametrize("name", ["exact", "drawn"])
def test_the_bundle_verifies_and_no_edited_leaf_passes(name, request, monkeypatch):
    original = open_bundle(request.getfixturevalue(name).path)
    files, first = dict(original.files), Review(original)
    parsed = {part: getattr(original, part) for part in ("plan", "baskets", "provenance")}
    monkeypatch.setattr(Review, "replayed", first.replayed)
    found = loboo_stan.verify(request.getfixturevalue(name).path)
    assert (found.problems, found.unchecked) == ((), ())
    passed = []
    for path, forged in forgeries(files["results.json"]):
        try:
            review = Review(Bundle(files | {"results.json": forged}, **parsed))
            review.same_code = False  # numbers are then held only to their errors, and each other
            found = [*numbers.mark_problems(review), *numbers.result_problems(review)]
        except LobooError:
            continue
        if all(isinstance(each, Caveat) for each in found) and not OF_THE_COMPUTATION & {*path}:
            passed.append((path, reduce(getitem, path, json.loads(forged))))
    assert not passed


def test_workers_and_resuming_change_no_result(tmp_path, monkeypatch):
    monkeypatch.setenv("LOBOO_STAN_CACHE", str(tmp_path))
    monkeypatch.setattr(chunks, "MOST_TRIALS", 60)
    simulation = {"trials": 300, "accrual": {"rate": [1, 2, 3], "delay": 1}}
    design = stopping.design(8, {4: BOTH_WAYS}, [0.2, 0.2, 0.5], simulation=simulation)
    saved = Saved.of(design, "software")
    expected = helpers.simulated(design, jobs=2, saved=saved)
    sorted(saved.folder.glob("*/*.json"))[0].unlink()
    redone = []

    def runner(design, waiting):
        redone.extend(waiting)
        return on_this_machine(design, waiting, 1)

    assert simulate(design, runner, saved).results == expected
    assert len(redone) == 1


@pytest.mark.parametrize("engine", [{}, {"engine": "stan"}])
def test_stan_runs_its_own_trials(engine, tmp_path, monkeypatch):
    simulation = {"trials": 2} if engine else {"exact": True, "audit": 2}
    computation = {"chains": 2} | engine
    content = stopping.plan(
        8, {4: BOTH_WAYS}, [0.1, 0.5], POOLED, 2, simulation, computation=computation
    )
    result = loboo_stan.simulate(content, out=tmp_path / "out", jobs=1)
    found = result.results.simulation["s"]["m"]
    if engine:
        content |= {"computation": {"engine": "quadrature"}}
        same = helpers.simulated(stopping.design_of(content)).simulation["s"]["m"]
        assert found.mean_size == same.mean_size
        assert found.elpd == pytest.approx(same.elpd, abs=0.02)
    else:
        assert [(each.trials, each.disagreements) for each in result.results.audit] == [(2, 0)]
    monkeypatch.setattr(single, "sampling", None)  # verifying must not sample
    assert loboo_stan.verify(result.path).problems == ()


def changed(**sections):
    content = plan()
    for key, value in sections.items():
        content[key] = content[key] | value
    return content


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (plan(calibrate="sweep_4"), "there is no scenario 'sweep_4'"),
        (plan(calibrate=["sweep", "swep"]), "there is no scenario 'swep'"),
        (plan(calibrate="sweep_3"), "no basket is null in 'sweep_3'"),
        (plan(curve={"scenario": "sweep", "basket": "A", "values": [0.3]}), "is a sweep"),
        (plan(scenarios={"sweep": {"inactive": 0.1, "active": 30}}), "sweep.active"),
        (plan(scenarios={"sweep": {"inactive": "usal", "active": 0.3}}), "not a numeric constant"),
        (plan(scenarios={"sweep": {"inactive": 0.1, "active": 0.3, "counts": [0, 4]}}), "4 of 3"),
        (
            plan(scenarios={"sweep": {"inactive": 0.1, "active": 0.3}, "sweep_1": [0.1] * 3}),
            "also the name",
        ),
        (plan(accrual={"rate": [1, 2]}), "has 2 values for 3 baskets"),
        (plan(accrual={"rate": 0}), "above 0"),
        (plan(accrual={"rate": 1}, exact=True), "cannot be enumerated"),
        (plan(sizes=[10, 5, 10]), "does not come after 5"),
        (changed(design={"size": 999}, simulation={"exact": True}), "too many outcomes"),
        (changed(decision={"probability": None, "responders": 3}), "the rule is by count"),
        (
            plan(rules=BOTH_WAYS, accrual={"rate": 1}) | {"endpoint": {"type": "poisson"}},
            "counts patients",
        ),
        (plan(exact=True) | {"computation": {"engine": "stan"}}, "cannot be exact"),
    ],
)
def test_a_simulation_that_cannot_work_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        loboo_stan.simulate(content, jobs=1)


def test_the_baskets_of_a_design_may_come_from_its_scenarios_or_its_table():
    content = stopping.plan(8, {4: BY_COUNT}, [0.2, 0.5])
    del content["baskets"]
    assert stopping.design_of(content).baskets.size.tolist() == [8, 8]
    table = {"data": {"rows": [{"basket": "X"}, {"basket": "Y"}]}}
    baskets = stopping.design_of(content | table).baskets
    assert (baskets.labels, baskets.size.tolist()) == (("X", "Y"), [8, 8])


def test_naming_the_data_after_simulating_casts_no_doubt_on_the_figures(exact, tmp_path):
    later = plan() | {"data": {"path": "later.csv"}}
    later["design"]["looks"][0]["observed"] = "at_5"
    assert text_of(later, exact, tmp_path / "sap")[1] == ()
