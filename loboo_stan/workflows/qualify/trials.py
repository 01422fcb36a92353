"""The trials of a qualification. Each gives expected against observed values."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from loboo_stan.bundle.checksums import digest, sha256
from loboo_stan.bundle.contents import Computed, strict_json
from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.numerics.mixtures import NormalMixture
from loboo_stan.numerics.weights import Weights
from loboo_stan.plan import plan_from_mapping
from loboo_stan.predictions.distribution import distribution
from loboo_stan.workflows.qualify.known_answers import SMALL_TRIAL, Case
from loboo_stan.workflows.qualify.record import Finding
from loboo_stan.workflows.run import run

DRAWS = 2500  # a chain; the published tolerances assume 10,000 draws in all


def known_answers(case: Case, engine: str, jobs: int | None) -> Iterator[Finding]:
    computed = _analyse(case, jobs, engine=engine, draws=DRAWS)
    model = json.loads(strict_json(computed.results))["models"]["primary"]
    failures = "; ".join(computed.results.failures) or "none"
    about = (case.name, case.source, engine)
    yield Finding(*about, "failures", "none", failures)
    for answer in case.answers:
        quantity, observed = _look_up(model, answer.place)
        tolerance = max(answer.tolerance, answer.stan_tolerance if engine == "stan" else 0)
        yield Finding(*about, quantity, answer.expected, observed, tolerance)


def count_interval() -> Iterator[Finding]:
    """A mixture of five binomials is given the stated probabilities, and its interval is found."""
    source = (
        "By definition: P(Y ≤ 0) = 0.03297, P(Y ≤ 1) = 0.08392, P(Y ≤ 7) = 0.90510 and "
        "P(Y ≤ 8) = 0.95904, so the 90% interval is [1, 8] and holds 0.92607."
    )
    logits = np.array([-3.0, -1.0, 0.0, 1.0, 3.0])
    cumulative = special.bdtr(np.array([[0], [1], [7], [8], [10]]), 10, special.expit(logits))
    shares = np.linalg.solve(cumulative, [0.03297, 0.08392, 0.90510, 0.95904, 1])
    weights = Weights.of(np.log(shares), np.zeros(5, dtype=int), 1, random=False)
    found = distribution(
        ENDPOINTS["binomial"], 10, NormalMixture(weights, logits, np.zeros(5)), 0.9
    )
    case = ("The interval of a count", source, "both")
    yield Finding(*case, "lower", 1.0, found.lower.value)
    yield Finding(*case, "upper", 8.0, found.upper.value)
    held = float(found.upper.cdf_at.value - found.lower.cdf_below.value)
    yield Finding(*case, "interval_probability", 0.92607, held, 1e-6)


def no_leak_and_repeatable(engine: str) -> Iterator[Finding]:
    first = _analyse(SMALL_TRIAL, 1, engine=engine)
    again = _analyse(SMALL_TRIAL, 3, engine=engine)
    case = ("Repeatability", "One plan, run with one job and with three.", engine)
    one, other = (sha256(strict_json(run.results))[:16] for run in (first, again))
    yield Finding(*case, "hash of results.json", one, other)

    changed = _analyse(
        replace(SMALL_TRIAL, outcomes=[0, *SMALL_TRIAL.outcomes[1:]]), 3, engine=engine
    )
    case = ("No leak", "The first basket's outcome is changed from 8 to 0.", engine)
    before, after = (run.results.models["primary"].baskets[0] for run in (first, changed))
    yield Finding(*case, "observed outcome", 0.0, after.observed)
    one, other = (_fold_digest(run, before.fit) for run in (first, changed))
    yield Finding(*case, "hash of the fold's input and fit", one, other)
    for name in ("mean", "sd", "lower", "upper"):
        yield Finding(*case, f"predicted {name}", getattr(before, name), getattr(after, name))


def _analyse(case: Case, jobs: int | None, **computation: object) -> Computed:
    return run(plan_from_mapping(case.plan(**computation)), jobs=jobs).computed


def _fold_digest(computed: Computed, fit: str) -> str:
    files = (file for file in computed.fit_files() if file[0].startswith(f"{fit}/"))
    return digest({name: sha256(content) for name, content in files})[:16]


def _look_up(model: Any, place: str) -> tuple[str, float | None]:
    """The place with baskets named, and the value there, which a failed fit may have left out."""
    names = []
    try:
        for key in place.split("."):
            model = model[int(key) if key.isdigit() else key]
            names.append(model["basket"] if key.isdigit() else key)
    except (LookupError, TypeError):
        return place, None
    return ".".join(names), model
