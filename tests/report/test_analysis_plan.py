"""The statistical-analysis-plan text."""

import io
from typing import get_args

import docx
import pytest

from loboo_stan.plan import load_plan, plan_from_mapping, priors
from loboo_stan.plan.examples import example_names
from loboo_stan.plan.lock import lock_status, write_lock
from loboo_stan.report import analysis, analysis_plan
from loboo_stan.report.document import Heading
from loboo_stan.report.formats import markdown
from loboo_stan.report.sections import methods, models
from tests.report.analyses import EXCHANGEABLE, NORMAL, PLANS, PRIORS, bundle_of, example


def text_of(plan_file):
    document = analysis_plan.document(plan_file.plan, lock_status(plan_file))
    return markdown.render(document).decode().replace("\\", "")


def without_data(model, endpoint="binomial", **keys):
    return plan_from_mapping({"endpoint": {"type": endpoint}, "models": {"m": model}} | keys)


@pytest.mark.parametrize("name", example_names())
def test_word_and_markdown_both_quote_the_hash(name):
    plan_file = example(name)
    status = lock_status(plan_file)
    files = analysis_plan.render(plan_file.plan, status)
    assert status.hash in files[".md"].decode()
    assert status.hash in [p.text for p in docx.Document(io.BytesIO(files[".docx"])).paragraphs]


def test_it_needs_no_data_and_says_what_the_priors_imply():
    text = text_of(without_data(EXCHANGEABLE, decision={"threshold": 0.15, "probability": 0.9}))
    for sentence in (
        "y_j ~ Binomial(n_j, m_j)\nlogit(m_j) = θ_j\nθ_j ~ Normal(μ, τ²)",
        "Half-normal: scale × |Z|",
        "The null rate of every basket is 15%",
        "The typical basket (μ) | 50% (2 to 98)",  # expit(1.96 * 2)
        "if τ is 0.67 (prior median) | 15% (5 to 40)",  # expit(logit(0.15) + 1.96 * 0.67)
        "a response rate above 15% exceeds 0.9",
        "are masked",
        "Stage 4:",
        "None is a pass-or-fail test",
        "cannot prove when it was made",
    ):
        assert sentence in text


def test_every_term_of_a_rich_model_is_defined():
    model = {
        "structure": "exnex",
        "exchangeable_weight": "w",
        "reference": "null",
        "effects": {"dist": "student_t", "df": 4},
        "covariates": {"age": {"center": 60, "scale": 10, "prior": NORMAL}},
        "priors": PRIORS | {"nonexchangeable": NORMAL},
    }
    text = text_of(without_data(model, "poisson", holdout={"keep": ["w", "null", "age"]}))
    for sentence in (
        "log(m_j) = log(r_j) + θ_j",
        "θ_j ~ w_j · Student-t(df 4, location μ + x_j·β, scale τ) + (1 - w_j) · Normal(0, 2²)",
        'x holds "age", less 60 and divided by 10',
        'its size (exposure), "w", "null" and "age"',
        "a basket's reference is taken to be 1, as an example",
        "Each prediction is conditional on it",
    ):
        assert sentence in text


@pytest.mark.parametrize("endpoint", ["normal", "binomial", "poisson"])
@pytest.mark.parametrize("shape", [0.001, 0.05])
def test_a_very_vague_prior_still_gives_a_text(endpoint, shape):
    vague = {"dist": "inverse_gamma", "shape": shape, "scale": 0.001}
    model = EXCHANGEABLE | {"priors": {"mu": NORMAL | {"sd": 1000}, "tau_squared": vague}}
    text = text_of(without_data(model, endpoint))
    assert "τ², variance between baskets" in text
    assert "One basket, under all priors" in text and "nan" not in text.split()


def test_every_prior_has_its_parametrisation():
    kinds = [
        kind
        for union in (priors.LocationPrior, priors.SpreadPrior)
        for kind in get_args(get_args(union)[0])
    ]
    names = {get_args(kind.model_fields["dist"].annotation)[0] for kind in kinds}
    assert names == set(models.PARAMETRISATIONS)


def test_it_says_who_is_counted():
    text = text_of(example("patient_level"))
    assert 'those for whom FASFL is "Y"' in text
    assert "no evaluable outcome stay in the denominator" in text
    assert 'no response: "SD", "PD", "NON-CR/NON-PD", "N" and "0"' in text
    rules = {"population": {"DTYPE": ""}, "responders": ["PR"], "non_responders": ["MR"]}
    text = text_of(without_data(EXCHANGEABLE, data={"patients": rules}))
    assert "DTYPE is blank" in text and 'A value of "MR" is no response' in text


def test_it_prints_the_baskets_with_their_constants_and_what_each_is_for():
    baskets = {
        "Ovary": {"null_rate": 0.3, "w": 0.25, "planned": 24, "organ": "pelvis"},
        "Lung": {"null_rate": 0.125, "w": 0.5, "planned": 29, "organ": "chest"},
    }
    model = {
        "structure": "exnex",
        "exchangeable_weight": "w",
        "reference": "null_rate",
        "covariates": {"age": {"prior": NORMAL}},
        "priors": PRIORS | {"nonexchangeable": NORMAL},
    }
    plan_file = without_data(
        model,
        baskets=baskets,
        holdout={"keep": ["age"]},
        decision={"threshold": "null_rate", "probability": 0.9},
        simulation={"sizes": "planned", "scenarios": {"null": [0.3, 0.125]}},
    )
    text = text_of(plan_file)
    for sentence in (
        "| Basket | Null rate | Prior weight | Planned patients | organ |",
        "| Ovary | 30% | 0.25 | 24 | pelvis |\n| Lung | 12.5% | 0.5 | 29 | chest |",
        "An effect is measured from the basket's null rate",
        "| Null rate 12.5% | Null rate 30% |",
        "The typical basket (μ) | 13% (<1 to 88) | 30% (1 to 96)",  # expit(logit(r) ± 1.96 * 2)
        'The values of "age" will come with the data',
    ):
        assert sentence in text
    assert "will be those in the data" in text_of(without_data(EXCHANGEABLE))


def test_the_report_repeats_its_methods_word_for_word():
    bundle, plan_file = bundle_of("kfold"), PLANS["kfold"]()
    planned = analysis_plan.document(plan_file.plan, lock_status(plan_file)).blocks
    shared = [
        *models.blocks(bundle.plan, "primary"),
        *methods.procedure(bundle.plan, bundle.results.settings),
    ]
    shared = [block for block in shared if not isinstance(block, Heading)]
    assert len(shared) > 10
    assert all(block in planned and block in analysis.document(bundle).blocks for block in shared)


def test_an_amendment_is_listed_with_both_values(tmp_path):
    config = tmp_path / "plan.yaml"
    config.write_bytes(without_data(EXCHANGEABLE).text)
    write_lock(load_plan(config))
    config.write_bytes(without_data(EXCHANGEABLE, checks={"tail": "lower"}).text)
    write_lock(load_plan(config), "Only harm matters")
    text = text_of(load_plan(config))
    assert 'Only harm matters | checks.tail: from "two_sided" to "lower"' in text
