"""What the report of a real analysis says."""

import io
import json
import math
import re
from dataclasses import replace

import docx
import pytest

from loboo_stan import api, report
from loboo_stan.bundle import Bundle, open_bundle
from loboo_stan.plan import load_plan
from loboo_stan.plan.lock import write_lock
from loboo_stan.report import analysis
from loboo_stan.report.document import Figure, Table
from loboo_stan.report.formats import markdown
from loboo_stan.resources import shipped_folder
from tests.report.analyses import AWKWARD, EXAMPLES, PLANS, bundle_of, table_in
from tests.report.pages import assert_fits, opened

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
EVERY = [*PLANS, *EXAMPLES]
NOT_ESTIMATES = re.compile(
    r"Observed|Threshold|Partition|Count|Fits|.* points|Largest error|Pareto k|Try|Draws|R-hat|z"
    r"|.* ESS|Divergences|Depth|Stan|Quadrature|Stan's error|\d+% interval|P\([<>].*"
    r"|Own .*|ELIR|Moment-matched"
)


def document_of(name):
    return analysis.document(bundle_of(name))


def text_of(document):
    words = [block for block in document.blocks if not isinstance(block, Figure)]
    return markdown.render(replace(document, blocks=words)).decode().replace("\\", "")


def parts_of(document):
    """The first page, the rest of the body, and the appendices, each as a document."""
    blocks = document.blocks
    second, appendix = (
        next(i for i, block in enumerate(blocks) if getattr(block, mark, False))
        for mark in ("new_page", "appendix")
    )
    parts = blocks[:second], blocks[second:appendix], blocks[appendix:]
    return [replace(document, blocks=part) for part in parts]


def first_page(name):
    return text_of(parts_of(document_of(name))[0])


def with_model(name, **changes):
    bundle = bundle_of(name)
    ((key, model),) = bundle.results.models.items()
    results = replace(bundle.results, models={key: replace(model, **changes)})
    return analysis.document(Bundle(bundle.files, results=results))


@pytest.mark.parametrize("name", EVERY)
def test_the_page_fits_and_loads_nothing(browser, tmp_path, name):
    with opened(browser, report.render_html(bundle_of(name)), tmp_path) as page:
        assert page.locator("h2").first.text_content() == "1. Summary"
        assert page.locator("script, img, b, i, u").count() == 0
        assert_fits(page)


@pytest.mark.parametrize("name", EVERY)
def test_numerical_errors_are_in_the_appendices_and_only_there(name):
    first, body, appendices = parts_of(document_of(name))
    for table in appendices.blocks:
        if isinstance(table, Table) and not re.match("The (baskets as|largest num)", table.title):
            for column in table.columns[1:]:
                if column.numeric and set(column.cells) != {"n/a"}:
                    assert column.error or NOT_ESTIMATES.fullmatch(column.header), table.title
    zeros = r"(-0\.0+|0\.000+)(?![\d.e])|\b(nan|inf|None)\b(?! is| fell|\. Every)"
    assert not re.search(zeros, text_of(document_of(name)))
    if name != "failing":
        text = text_of(first) + text_of(body)
        assert not re.search("(?i)numerical error|Pareto|exit status|retr[iy]|SHA-256", text)
        assert not re.search(r"\b(Holds|Alone|Position|Tail)\b", text)
        assert text.count("right to within one in its last digit") == 1
        assert sum(isinstance(block, Figure) for block in first.blocks) == 1


def test_the_worked_example_shows_its_known_answer():
    document = document_of("worked_example")
    held_out, spread = table_in(document, "Held-out pred"), table_in(document, "The three sources")
    assert [cells[3] for cells in held_out.values()] == [
        "D", "2.20", "0.12", "-2.32 to 2.55", "0.094", "either", "inside",
    ]  # fmt: skip
    assert [cells[3] for cells in spread.values()][1:] == ["1.00", "0.250", "0.294"]
    story = '"D", with 2.20 where -2.32 to 2.55 was predicted (predictive p = 0.094)'
    assert story in first_page("worked_example")
    assert "computation.engine (planned stan, used quadrature)" in text_of(document)


@pytest.mark.parametrize(("name", "power"), [("tiny units", "e-6"), ("huge units", "e6")])
def test_odd_units_keep_their_digits(name, power):
    table = table_in(document_of(name), "Held-out predictions")
    assert table["Predicted 95% interval"][3] == f"-2.32{power} to 2.55{power}"
    assert table["Predicted Median"][3] == f"0.12{power}"


def test_the_first_page_names_the_basket_that_was_not_foreseen():
    text = first_page("surprising")
    assert '"E" had more responders than the other baskets predicted.' in text
    assert 'Against the exchangeable part of "robust" alone, "E" fell above' in text
    assert 'Under model "robust", none fell outside.' in text
    assert "112 responders among 180 patients (62%)" in text
    assert "For the other 1, the interval covered every possible outcome." in text
    assert "For one that was not studied, the predicted response rate is" in text


def test_a_check_that_had_no_power_says_so_first():
    finding = parts_of(document_of("no power"))[0].blocks[1]
    assert finding.text.startswith("The check had no power")
    assert bundle_of("no power").results.models["primary"].coverage.testable == 0
    assert "none could have fallen below" in first_page("model_comparison")


def test_models_stand_side_by_side_and_their_disagreement_is_on_the_first_page():
    document = document_of("model_comparison")
    assert table_in(document, "Held-out predictions under")["pooled p-value"][0] == "above, 0.027"
    assert table_in(document, "Decisions under each model")["pooled Rule"][-1] == "6 of 6"
    estimates = table_in(document, "Response rate of each")
    assert estimates["Observed (95% CI)"][0] == "42% (20 to 67)"
    assert estimates["Posterior median (95% credible interval) exchangeable"][0] == "36% (18 to 58)"
    assert 'instead be met by 6 baskets under model "pooled".' in first_page("model_comparison")
    assert 'Under prior "strong_borrowing", "CRC' in first_page("model_comparison")


def test_each_arm_has_its_rate_beside_the_ratio():
    table = table_in(document_of("two arms"), "Odds ratio of each")
    assert (table["Treated"][1], table["Control"][1]) == ("4/12 (33%)", "8/13 (62%)")
    assert [cell.split()[0] for cell in table["Observed (95% CI)"][:3]] == ["∞", "0.31", "n/a"]
    assert "7 events among 35 patients (20%) on treatment" in first_page("two arms")


def test_held_out_log_ratios_are_shown_as_ratios_and_wald_intervals_are_not_exact():
    bundle, document = bundle_of("hazard_ratios"), document_of("hazard_ratios")
    check = next(iter(bundle.results.models.values())).baskets[0]
    shown = table_in(document, "Held-out predictions")
    assert shown["Observed"][0] == f"{math.exp(check.observed):.2f}"
    assert f"{math.exp(check.lower):.2f} to {math.exp(check.upper):.2f}" in str(shown)
    forest = next(block for block in document.blocks if isinstance(block, Figure))
    assert (forest.plot.log, forest.plot.axis) == (True, "Hazard ratio (log scale)")
    assert "Wald" in forest.notes[0] and "exact confidence" not in text_of(document)


def test_a_basket_with_no_event_has_a_tail_and_no_interval():
    row = [cells[1] for cells in table_in(document_of("no event"), "Held-out pred").values()]
    assert (row[1:4], row[5:]) == (["no event", "n/a", "n/a"], ["above", "above"])
    assert '"B" had a higher median survival than' in first_page("no event")


def test_a_plan_with_every_extra_shows_each():
    document = document_of("model_comparison")
    assert {"In-sample p-value", "K-fold p-value"} < set(table_in(document, "Other ways"))
    assert len(table_in(document, "K-fold totals")["elpd"]) == 3
    assert table_in(document, "How well each")["Difference (SE)"][2] == "-4.36 (2.72)"
    assert table_in(document, "Each basket against")["Probability exchangeable"][0] == "0.43"
    priors = table_in(document, "The analysis under other priors")
    assert priors["New basket (95% CrI)"][0] == "18% (1 to 76)"
    assert len(table_in(document, "Predictive p-values under")) == 5
    assert table_in(document, "The strongest influence")["Left out"][1] == "CRC (vemu+cetu)"


def test_tipping_and_changed_decisions_name_their_cause():
    document = document_of("tipping")
    assert '"B"' in table_in(document, "The analysis under")["Decision reversed for"][1]
    assert table_in(document, "Decisions that change")["Left out"][0] == "D"
    assert 'under prior "tight" (gaining "B"' in first_page("tipping")


def test_unchecked_baskets_and_prior_only_levels_are_said():
    document = document_of("awkward")
    assert table_in(document, "Held-out pred")["Fell"][0] == "no data"
    assert 'not counted as checked: "<b>"' in text_of(document)
    assert "not studied, if its reference is 10%, the predicted" in first_page("awkward")
    assert len(table_in(document, "Joint scores")["Group"]) == 3
    assert '"EAFT": no other basket has prevention = secondary' in text_of(document_of("stroke"))


def test_an_endpoint_that_error_could_move_is_marked():
    first, *others = bundle_of("worked_example").results.models["primary"].baskets
    document = with_model("worked_example", baskets=[replace(first, lower_uncertain=True), *others])
    assert table_in(document, "Held-out pred")["Predicted 95% interval"][0] == "-1.85* to 3.02"
    assert "could move this end of the interval." in text_of(document)


def test_a_disagreement_between_the_engines_is_listed():
    check = bundle_of("stan").results.models["primary"].cross_check
    wrong = replace(check.differences[0], z=-12.345, disagrees=True)
    document = with_model("stan", cross_check=replace(check, differences=[wrong] * 70))
    assert table_in(document, "Values on which the engines disagree")["z"][0] == "-12.35"
    assert len(table_in(document, "The largest difference")["z"]) == 1


def test_scores_from_the_full_fit_are_labelled_and_never_called_masked():
    document = document_of("psis")
    scores = bundle_of("psis").results.models["primary"].psis
    assert table_in(document, "PSIS")["Score used"] == [score.source for score in scores]
    assert "approximated" in table_in(document, "PSIS")["Score used"]
    assert not re.search("mask|hidden|foreseen", text_of(document))


def test_a_failed_run_opens_with_its_failures_and_has_no_totals():
    failures, document = bundle_of("failing").results.failures, document_of("failing")
    summary = text_of(document).split("## 2.")[0]
    assert "This run cannot be trusted" in summary
    assert failures[0] in summary and "met the decision rule" not in summary
    assert "Totals of the log scores" not in text_of(document)
    assert table_in(document, "Held-out predictions under")["primary p-value"][1] == "n/a"


def test_patient_level_data_show_their_flow():
    flow = bundle_of("patient_level").provenance.flow
    shown = table_in(document_of("patient_level"), "From the source files")
    assert len(flow) > 3
    assert shown["Count"] == [str(step.rows) for step in flow]


@pytest.mark.parametrize("name", ["awkward", "psis", "failing"])
def test_word_has_the_tables_and_figures_of_the_page(name):
    page = report.render_html(bundle_of(name)).decode()
    file = docx.Document(io.BytesIO(report.render_docx(bundle_of(name))))
    assert len(file.tables) == page.count("<table>")
    assert len(file.inline_shapes) == page.count("<svg ")
    if name == "awkward":
        assert [cell.text for cell in file.tables[0].columns[0].cells][2:] == AWKWARD


def test_a_saved_bundle_gives_the_same_page_and_tells_of_its_amendment(tmp_path):
    config = tmp_path / "plan.yaml"
    text = (shipped_folder("configs") / "worked_example.yaml").read_text(encoding="utf-8")
    config.write_text(re.sub(r"(?m)^title:.*", "title: First", text), encoding="utf-8")
    write_lock(load_plan(config))
    config.write_text(re.sub(r"(?m)^title:.*", "title: Second", text), encoding="utf-8")
    status = write_lock(load_plan(config), "A <b>better</b> title")
    api.run(config, out=tmp_path / "out", engine="quadrature")
    bundle = open_bundle(tmp_path / "out")
    assert report.render_html(bundle) == bundle.read("report.html")
    document = analysis.document(bundle)
    history = table_in(document, "History of the lock")
    assert history["Reason"] == ["", "A <b>better</b> title"]
    assert history["Plan hash"][1] == status.hash
    assert "locked and then amended" in text_of(document).split("## 2.")[0]
    assert "cannot prove when it was made" in text_of(document)


def test_a_report_made_again_quotes_the_stored_settings_not_todays():
    bundle = bundle_of("stan")
    results = json.loads(bundle.files["results.json"])
    results["settings"] |= {
        "estimation": "An earlier estimator.",
        "ladder": ["an earlier try"],
        "tries_before_stand_in": 7,
        "largest_rhat": 1.234,
        "smallest_ess": 321.0,
        "largest_pareto_k": 0.43,
        "cross_check": "An earlier comparison.",
        "cross_check_errors": 8.5,
        "cross_check_floors": {"a quantile": "an earlier floor"},
    }
    stored = Bundle(dict(bundle.files) | {"results.json": json.dumps(results).encode()})
    text, today = (repr(analysis.document(each).blocks) for each in (stored, bundle))
    quoted = [f"earlier {word}" for word in ("estimator", "try", "comparison", "floor")]
    quoted += ["after stage 7", "above 1.234", "below 321", "above 0.43", "8.5 numerical errors"]
    assert [each for each in quoted if each not in text or each in today] == []
    assert "above 0.7 " in today and "above 0.7 " not in text
