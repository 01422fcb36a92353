"""The trials of a qualification. Each gives expected against observed values."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from loboo_stan.bundle.checksums import digest, sha256
from loboo_stan.bundle.contents import Computed, strict_json
from loboo_stan.plan import plan_from_mapping
from loboo_stan.workflows.qualify.known_answers import SPONDYLITIS, Case
from loboo_stan.workflows.qualify.record import Finding
from loboo_stan.workflows.run import run

DRAWS = 5000  # a chain; the published tolerances assume 10,000 effective draws in all


def known_answers(case: Case, engine: str, jobs: int | None) -> Iterator[Finding]:
    computed = _analyse(case, jobs, engine=engine, draws=DRAWS)
    model = json.loads(strict_json(computed.results))["models"]["primary"]
    failures = "; ".join(computed.results.failures) or "none"
    yield Finding.exact(case.name, case.source, engine, "failures", "none", failures)
    for answer in case.answers:
        quantity, observed = _look_up(model, answer.place)
        tolerance = max(answer.tolerance, answer.stan_tolerance if engine == "stan" else 0)
        agrees = observed is not None and abs(observed - answer.expected) <= tolerance
        yield Finding(
            case.name, case.source, engine, quantity, answer.expected, observed, tolerance, agrees
        )


def count_interval() -> Iterator[Finding]:
    raise NotImplementedError


def no_leak_and_repeatable(engine: str) -> Iterator[Finding]:
    first = _analyse(SPONDYLITIS, 1, engine=engine)
    again = _analyse(SPONDYLITIS, 3, engine=engine)
    case = ("Repeatability", "One plan, run with one job and with three.", engine)
    hashes = (sha256(strict_json(run.results))[:16] for run in (first, again))
    yield Finding.exact(*case, "hash of results.json", *hashes)

    changed = _analyse(
        replace(SPONDYLITIS, outcomes=[0, *SPONDYLITIS.outcomes[1:]]), 3, engine=engine
    )
    case = ("No leak", "The first basket's outcome is changed from 23 to 0.", engine)
    before, after = (run.results.models["primary"].baskets[0] for run in (first, changed))
    yield Finding.exact(*case, "observed outcome", 0.0, after.observed)
    hashes = (_fold_digest(run, before.fit) for run in (first, changed))
    yield Finding.exact(*case, "hash of the fold's input and fit", *hashes)
    for name in ("mean", "sd", "lower", "upper"):
        yield Finding.exact(*case, f"predicted {name}", getattr(before, name), getattr(after, name))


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
