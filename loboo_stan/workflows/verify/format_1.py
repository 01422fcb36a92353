"""The fits of format 1, which cannot be replayed: no release keeps that sampler."""

import json
from collections.abc import Iterator
from typing import Any

from loboo_stan.bundle import layout
from loboo_stan.bundle.contents import strict_json
from loboo_stan.errors import InputError, UntrustedResultError
from loboo_stan.plan import from_resolved, resolved
from loboo_stan.workflows.comparison import WithinError
from loboo_stan.workflows.verify.review import Caveat, Review

Document = dict[str, Any]


def fit_problems(review: Review) -> Iterator[str | Caveat]:
    bundle = review.bundle
    data = bundle.baskets
    rows = list(zip(data.labels, data.outcome.tolist(), data.size.tolist(), strict=True))
    fits = {name.rpartition("/")[0] for name in bundle.files if name.startswith("fits/")}
    if bundle.kind == "analysis":
        models = bundle.results.models.values()
        held_out = {fit.fit: fit.held_out for model in models for fit in model.diagnostics}
        for fit in sorted(fits | held_out.keys()):
            # The fits under other priors are not listed in results.json.
            hidden = held_out.get(fit, bundle.document(fit + layout.DIAGNOSTICS)["held_out"])
            given = bundle.document(f"{fit}/input.json")
            kept = [(outcome, size) for label, outcome, size in rows if label not in hidden]
            if list(zip(given["outcome"], given["basket_size"], strict=True)) != kept:
                yield f"{fit}/input.json is not the data less this fit's held-out baskets."
    yield from review.strangers({name for name in bundle.files if name.startswith("fits/")})
    if fits:
        yield Caveat("The fits have format 1: their priors, draws and nodes were not checked.")


def result_problems(review: Review) -> Iterator[str | Caveat]:
    """Against a fresh computation by quadrature: of all models, or of each one that it can fit.

    The file is taken as written, so that no value which a migration fills in is compared.
    """
    stored, models = review.bundle.document(layout.RESULTS), list(review.bundle.plan.models)
    found = WithinError(other_method=True)
    try:
        found.compare(stored, _by_quadrature(review, models))
    except (InputError, UntrustedResultError):
        if len(models) > 1:
            yield Caveat("Quadrature cannot fit every model, so it did not check their comparison.")
        for name in models:
            try:
                found.compare(_part(stored, name), _part(_by_quadrature(review, [name]), name))
            except (InputError, UntrustedResultError) as error:
                reason = error.faults[0].problem if isinstance(error, InputError) else error
                yield Caveat(f"The estimates of model {name!r} were not checked. {reason}")
    yield from (f"{layout.RESULTS}: {difference}." for difference in found.differences)
    yield Caveat("Format 1: numbers were held to their stated errors against fresh quadrature.")
    if found.not_compared:
        yield Caveat(f"These were not checked: {', '.join(found.not_compared)}.")


def _by_quadrature(review: Review, models: list[str]) -> Document:
    bundle = review.bundle
    plan = resolved(bundle.plan)
    varied = (plan["sensitivity"] or {}).get("model") or next(iter(plan["models"]))
    plan["models"] = {name: plan["models"][name] for name in models}
    plan["computation"]["engine"], plan["holdout"]["method"] = "quadrature", "exact"
    plan["sensitivity"] = plan["sensitivity"] if varied in models else None
    plan["simulation"] = plan["simulation"] | {"audit": 0} if bundle.kind == "simulation" else None
    computed = review.kind.compute(from_resolved(plan), bundle.baskets, jobs=1, progress=None)
    fresh = json.loads(strict_json(computed.results))
    if bundle.kind == "analysis" and bundle.plan.holdout.method == "psis":
        scores = {name: _as_refits(model) for name, model in fresh["models"].items()}
        fresh |= {"method": "psis", "models": scores}
        del fresh["comparison"]
    return fresh


def _as_refits(model: Document) -> Document:
    """What exact scores can say of a run by importance sampling, whose totals are approximate."""
    refits = [
        {
            "fold": each.get("group") or each["basket"],
            "refit": each["log_score"],
            "mcse": {"refit": each["mcse"]["log_score"]},
        }
        for each in model["groups"] or model["baskets"]
    ]
    kept = {key: value for key, value in model.items() if key not in ("elpd", "elpd_se", "p_loo")}
    return kept | {"psis": refits, "coverage": None, "baskets": [], "groups": [], "approaches": []}


def _part(results: Document, model: str) -> Document:
    """What does not depend on the plan's other models."""
    if "simulation" not in results:
        varied = results["sensitivity"]
        own = varied if varied and varied["model"] == model else None
        models = {model: results["models"][model]}
        return {"models": models, "sensitivity": own, "failures": results["failures"]}

    def alone(models: Document) -> Document:
        return {model: models[model] | {"best_elpd": None}}

    return {
        "simulation": {name: alone(models) for name, models in results["simulation"].items()},
        "curve": [point | {"models": alone(point["models"])} for point in results["curve"]],
        "calibration": [rule for rule in results["calibration"] if rule["model"] == model],
    }
