"""The bundle's recompute.R: the plan, and what it needs of the script beside this file."""

import re
from importlib import resources
from typing import Any

from loboo_stan.baskets import Baskets
from loboo_stan.bundle import layout
from loboo_stan.model.variants import FULL, Variant, planned
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.records.analysis import Results
from loboo_stan.records.stopping import Stopping
from loboo_stan.results.interim import up_to

_PLACE = "plan <- NULL"
_WIDTH = 100
_PART = re.compile(r"^#if (\w+)\n(.*?)^#end\n", re.MULTILINE | re.DOTALL)


def r_script(plan: Plan, baskets: Baskets, results: Results) -> bytes:
    look = results.interim.look if results.interim else None
    variants = planned(up_to(plan, look), baskets)
    values = {
        "endpoint": plan.endpoint.type,
        "interval": plan.checks.interval,
        "tail": plan.checks.tail,
        "method": plan.holdout.method,
        "scheme": plan.holdout.scheme,
        "decision": None if look else _decision(plan, variants[0]),
        "interim_look": look,
        "stopping": results.stopping and _courses(results.stopping, variants[0]),
        "models": [_model(variant) for variant in variants],
    }
    fixed = resources.files(__package__).joinpath(layout.SCRIPT).read_text("utf-8")
    needed = _parts(plan, results)
    fixed = _PART.sub(lambda part: part[2] if part[1] in needed else "", fixed)
    return fixed.replace(_PLACE, f"plan <- {_literal(values)}", 1).encode()


def _parts(plan: Plan, results: Results) -> set[str]:
    endpoint = endpoint_of(plan)
    return {
        endpoint.name,
        endpoint.program,
        "control_arm" if endpoint.control_roles else "one_arm",
        *(["ratio"] if endpoint.logged_outcome else []),
        *(["looks"] if results.stopping else []),
    }


def _decision(plan: Plan, primary: Variant) -> dict[str, Any] | None:
    if plan.decision is None or primary.final_rule is None:
        return None
    counts = primary.final_rule.responders
    return {
        "threshold": plan.decision.threshold,
        "better": plan.decision.better,
        "responders": None if counts is None else tuple(counts.tolist()),
    }


def _courses(stopping: Stopping, primary: Variant) -> list[dict[str, Any]]:
    """Each basket's stop, and the looks and final size that it is predicted under."""
    found = []
    for row, course in enumerate(stopping.baskets):
        entry: dict[str, Any] = {"stopped": course.stopped or "no"}
        if course.predicted_under != "actual_size":
            sizes = primary.announced if course.followed_design else primary.everything.known
            entry["size"] = size = int(sizes.size[row])
            entry["looks"] = [
                {"size": int(each.size), "at_most": each.at_most, "at_least": each.at_least}
                for each in course.bounds
                if each.size < size
            ]
        found.append(entry)
    return found


def _model(variant: Variant) -> dict[str, Any]:
    """Users' text is only ever a value: R would translate a name to the reader's locale."""
    stated = variant.stated
    if stated.program is not None:
        return {"name": variant.name, "structure": stated.structure}
    weight = stated.exchangeable_weight
    return {
        "name": variant.name,
        **stated.model_dump(exclude_none=True),
        "exchangeable_weight": (
            tuple(weight[label] for label in variant.labels) if isinstance(weight, dict) else weight
        ),
        "covariates": tuple(stated.covariates) or None,
        "cut_off": variant.final_rule and variant.final_rule.cut_off,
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
