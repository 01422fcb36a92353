"""The bundle's recompute.R: the fixed script beside this file, with the plan written into it."""

from importlib import resources
from typing import Any

from loboo_stan.baskets import Baskets
from loboo_stan.bundle import layout
from loboo_stan.model.variants import FULL, Variant, planned
from loboo_stan.plan import Plan

_PLACE = "plan <- NULL"
_WIDTH = 100


def r_script(plan: Plan, baskets: Baskets) -> bytes:
    values = {
        "endpoint": plan.endpoint.type,
        "interval": plan.checks.interval,
        "tail": plan.checks.tail,
        "method": plan.holdout.method,
        "scheme": plan.holdout.scheme,
        "decision": plan.decision and plan.decision.model_dump(),
        "models": [_model(variant) for variant in planned(plan, baskets)],
    }
    fixed = resources.files(__package__).joinpath(layout.SCRIPT).read_text("utf-8")
    return fixed.replace(_PLACE, f"plan <- {_literal(values)}", 1).encode()


def _model(variant: Variant) -> dict[str, Any]:
    """Users' text is only ever a value: R would translate a name to the reader's locale."""
    stated = variant.stated
    weight = stated.exchangeable_weight
    return {
        "name": variant.name,
        **stated.model_dump(exclude_none=True),
        "exchangeable_weight": (
            tuple(weight[label] for label in variant.labels) if isinstance(weight, dict) else weight
        ),
        "covariates": tuple(stated.covariates) or None,
        "full_fit": variant.path(FULL),
        "folds": [
            {"fit": variant.path(group), "rows": tuple(row + 1 for row in group.rows)}
            for group in variant.partitions.headline
        ],
    }


def _literal(value: object, indent: str = "") -> str:
    """A tuple becomes a vector, and a list or dict a list, less the keys that are None."""
    inner = indent + "  "
    match value:
        case str():
            return _string(value)
        case dict():
            parts = [f"{k} = {_literal(v, inner)}" for k, v in value.items() if v is not None]
        case list() | tuple():
            parts = [_literal(each, inner) for each in value]
        case _:
            return repr(value)
    start = "c(" if isinstance(value, tuple) else "list("
    line = start + ", ".join(parts) + ")"
    if "\n" not in line and len(inner + line) < _WIDTH - 20:
        return line
    return start + ",".join(f"\n{inner}{part}" for part in parts) + ")"


def _string(text: str) -> str:
    """In ASCII, so that it reads the same in any locale, and with line ends as read.csv's."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    plain = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{{{ord(c):x}}}" for c in text)
    return f'"{"".join(plain)}"'
