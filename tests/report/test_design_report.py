"""The design report, and the same results in the analysis plan."""

import io
import re

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import loboo_stan
from loboo_stan.bundle import open_bundle
from loboo_stan.plan import plan_from_mapping
from loboo_stan.plan.lock import lock_status
from loboo_stan.report import analysis_plan, simulation
from loboo_stan.report.document import Figure, Paragraph, Table
from loboo_stan.report.formats import html
from loboo_stan.report.simulation.printing import Number, rate, with_error
from loboo_stan.simulation.rates import share
from tests.report.documents import SCRIPT
from tests.simulation.helpers import EXCHANGEABLE, INDEPENDENT, POOLED, normal

SCENARIOS = {"none": [0.2, 0.2], "one": [0.2, 0.6]}


def plan(models, size=8, endpoint=None, threshold=0.2, **keys):
    return {
        "endpoint": endpoint or {"type": "binomial"},
        "baskets": ["A", "B"],
        "models": models,
        "decision": {"threshold": threshold, "probability": 0.8},
        "simulation": {"sizes": [size, size], "scenarios": SCENARIOS} | keys,
    }


def simulated(content, folder):
    return open_bundle(loboo_stan.simulate(content, out=folder / "out", jobs=1).path)


def plan_text(content, bundle=None):
    plan_file = plan_from_mapping(content)
    return analysis_plan.document(plan_file.plan, lock_status(plan_file), bundle)


def of_kind(document, kind):
    return [block for block in document.blocks if isinstance(block, kind)]


def said(document):
    notes = (note for table in of_kind(document, Table) for note in table.notes)
    return " ".join([*(each.text for each in of_kind(document, Paragraph)), *notes])


def test_both_open_with_the_models_adjacent_under_the_calibrated_rule(tmp_path):
    calibrate = {"scenario": "none", "error_rate": 0.1}
    content = plan({"m": EXCHANGEABLE, "pooled": POOLED}, exact=True, calibrate=calibrate)
    bundle = simulated(content, tmp_path)
    found = loboo_stan.load_simulation(tmp_path / "out").results.simulation
    report, text = simulation.document(bundle), plan_text(content, bundle)
    table = of_kind(report, Table)[0]
    assert table == of_kind(text, Table)[0]
    names, _, second, errors, _ = (column.cells for column in table.columns)
    assert names == ["none", "m", "pooled", "one", "m", "pooled"]
    assert second[3] == "60%*"
    for row, model in ((4, "m"), (5, "pooled")):
        own = found["one"][model]
        assert abs(own.baskets[1].calibrated_success - own.baskets[1].success) > 0.01
        cells = [float(column[row].removesuffix("%")) / 100 for column in (second, errors)]
        wanted = [own.baskets[1].calibrated_success, own.calibrated_family_wise_error]
        assert cells == pytest.approx(wanted, abs=6e-4)
    for document in (report, text):
        assert not re.search(r"decision\.|\.json|`|To adopt", said(document))

    reasoned = EXCHANGEABLE["priors"] | {"mu": EXCHANGEABLE["priors"]["mu"] | {"reason": "Weak"}}
    content["models"]["m"] = EXCHANGEABLE | {"priors": reasoned}
    assert "may not hold" not in said(plan_text(content | {"estimand": "Rates"}, bundle))


def test_a_check_without_power_is_the_finding_and_has_no_table_of_zeros(tmp_path):
    curve = {"scenario": "none", "basket": "B", "values": [0.2, 0.9]}
    content = plan({"m": INDEPENDENT}, size=3, exact=True, curve=curve)
    bundle = simulated(content, tmp_path)
    assert "check has no power" in " ".join(
        str(loboo_stan.load_simulation(tmp_path / "out")).split()
    )
    for document in (simulation.document(bundle), plan_text(content, bundle)):
        (finding,) = (each for each in of_kind(document, Paragraph) if each.style == "finding")
        assert "The held-out check has no power" in finding.text
        assert not [each for each in of_kind(document, Table) if "outside" in each.title]
        assert [each.title[:5] for each in of_kind(document, Figure)] == ["Power"]


def test_two_arms_have_their_control_rates_and_a_bias_on_the_log_scale(tmp_path):
    model = POOLED | {"priors": POOLED["priors"] | {"control": normal(-1, 2)}}
    scenarios = {"s": {"control_rate": [0.2, 0.3], "ratio": [1, 4]}}
    content = plan({"m": model}, 6, threshold=1, trials=20, control_sizes=4, scenarios=scenarios)
    report = simulation.document(simulated(content, tmp_path))
    opening, baskets = of_kind(report, Table)[:2]
    assert opening.columns[2].cells[:2] == ["4*", "30%"]
    assert {c.header: c.cells[0] for c in baskets.columns}["Control patients"] == "4"
    assert "posterior mean of the log of the odds ratio" in said(report)


def test_the_estimand_and_the_reasons_stay_text():
    words = f"{SCRIPT} *a* | b_j [c](d)"
    priors = EXCHANGEABLE["priors"] | {"mu": normal(0, 2) | {"reason": f"1 {words}"}}
    content = plan({"m": EXCHANGEABLE | {"priors": priors}}) | {"estimand": {"<i>": f"2 {words}"}}
    content["sensitivity"] = {"priors": {"wide": {"mu": normal(0, 9) | {"reason": f"3 {words}"}}}}
    plan_file = plan_from_mapping(content)
    files = analysis_plan.render(plan_file.plan, lock_status(plan_file))
    word = "".join(docx.Document(io.BytesIO(files[".docx"])).element.xpath("//w:t/text()"))
    markdown = files[".md"].decode()
    for number in "123":
        assert f"{number} {words}" in word and f"{number} {words}" in markdown.replace("\\", "")
    assert not re.search(r"(?<!\\)(<|\*a|\[c)", markdown)
    assert b"<script>document" not in html.render(plan_text(content))


@given(st.integers(2, 10**6), st.floats(0, 1))
def test_a_rate_has_no_decimal_that_its_standard_error_exceeds(trials, part):
    found = share(round(part * trials), trials)
    text = rate(Number(found.value, found.error, exact=False)).removesuffix("%")
    step = 0.1 if "." in text else 1
    assert abs(float(text.lstrip("<>")) - 100 * found.value) <= step + 1e-9
    assert step == 1 or found.error <= 0.001


def test_trials_that_all_agree_give_no_more_digits_than_others():
    assert with_error(Number(-0.0635563012, 3e-10, exact=False), 100) == "-6.36"
    assert with_error(Number(-0.0635563012, 3e-4, exact=False), 100) == "-6.36 (0.03)"
