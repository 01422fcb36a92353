"""results.json of an earlier format, in the shape of today's records. No number is changed."""

from typing import Any

from loboo_stan.bundle.simulation_migration import simulation_from_format_1

Document = dict[str, Any]
_OF_A_DESIGN = {
    ("position",): ("followed_design",),
    ("lower", "tail_probability"): ("lower_size", "median_size", "upper_size"),
    ("probabilities",): ("responders", "sizes"),
    ("met",): ("stopped",),
}
"""The fields to add, by those that identify their record."""
_NO_SIDES = {"testable_below": None, "testable_above": None}


def from_format_1(results: Document, computation: Document) -> Document:
    """For an analysis or a simulation. `format` stays 1, since it says what made the numbers."""
    if "simulation" in results:
        return simulation_from_format_1(results)
    models = {name: _model(model) for name, model in results["models"].items()}
    added = {"settings": _settings(computation), "stopping": None, "interim": None}
    varied = _without_design(results["sensitivity"])
    return results | added | {"models": _without_design(models), "sensitivity": varied}


def _without_design(value: Any) -> Any:
    """Format 1 had no stopping rules, so every field that tells of them is None."""
    if isinstance(value, list):
        return list(map(_without_design, value))
    if not isinstance(value, dict):
        return value
    found = {key: item if key == "mcse" else _without_design(item) for key, item in value.items()}
    for landmarks, added in _OF_A_DESIGN.items():
        if value.keys() >= {*landmarks, "mcse"}:
            found |= dict.fromkeys(added)
    return found


def _model(model: Document) -> Document:
    check = model["cross_check"]
    return model | {
        "baskets": [basket | {"absurd_tau": None} | _NO_SIDES for basket in model["baskets"]],
        "coverage": model["coverage"] and model["coverage"] | {"testable": None} | _NO_SIDES,
        "exchangeable_part": [],
        "diagnostics": [_with_engine(fit, model) for fit in model["diagnostics"]],
        "cross_check": check and check | {"draws": []},
    }


def _with_engine(fit: Document, model: Document) -> Document:
    """Under Stan, only the folds of a model with no shared parameters had nodes."""
    fitted_by = model["engine"] if fit["nodes"] is None else "quadrature"
    reason = None if fitted_by == model["engine"] else "the baskets share no parameter"
    return fit | {"fitted_by": fitted_by, "stand_in_reason": reason}


def _settings(computation: Document) -> Document:
    """Format 1 did not store them. These were the only ones that it was ever written under."""
    chains, warmup, draws = (computation[key] for key in ("chains", "warmup", "draws"))
    rungs = (1, 1, 0.88, "unit"), (3, 1, 0.96, "diag"), (6, 3, 0.99, "diag"), (12, 6, 0.999, "diag")
    ladder = [
        f"{chains} chains of {w * warmup:,} warm-up iterations and {d * draws:,} draws, with "
        f"adapt_delta {delta} and the {metric}_e metric"
        for w, d, delta, metric in rungs
    ]
    ladder[0] += " (down to half the draws in folds of more than 10 training baskets)"
    return {
        "estimation": "Estimates and predictions come from the draws, with a held-out basket's "
        "effect integrated out. Log scores and tails come from bridge sampling between a fold's "
        "draws and the full fit's, or from importance sampling where these do not overlap. "
        "Numerical errors are Monte Carlo standard errors from batch means, and do not include "
        "any bias of PSIS.",
        "ladder": ladder,
        "tries_before_stand_in": None,
        "largest_rhat": 1.01,
        "smallest_ess": 400.0,
        "largest_pareto_k": 0.7,
        "cross_check": "Log scores, tails, and medians or means are compared with that engine's.",
        "cross_check_errors": 6.0,
        "cross_check_floors": {
            "a log score": "0.01",
            "a tail probability": "2% of itself",
            "a median": "0.5% of its interval's width",
        },
    }
