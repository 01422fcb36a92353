"""What makes two plans the same plan: its hash, and the keys in which two differ."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from loboo_stan.plan.columns import data_of, headers_by_role
from loboo_stan.plan.data import Source
from loboo_stan.plan.loading import leaves_engine_open
from loboo_stan.plan.mistakes import KeyPath, dotted
from loboo_stan.plan.programs import file_of, programs_of
from loboo_stan.plan.scalars import as_seen
from loboo_stan.plan.schema import Plan
from loboo_stan.plan.section import Section

FORMAT = 2
"""Of the hash, and of a lock. Format 1 leaves out what `beyond_format_1` gives."""

_ORDER = "order of "
_NO_SOURCE = dict.fromkeys(Source.model_fields)


@dataclass(frozen=True)
class Change:
    """One key with both of its values, as JSON text or `not set`."""

    key: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.key}: from {self.before} to {self.after}"


def locked_part(plan: Plan) -> Plan:
    """The plan without its data, or where and how they were saved: none is known in advance."""
    data = data_of(plan)
    patients = data.patients
    if patients is not None and patients.records is not None:
        patients = patients.model_copy(
            update={"records": patients.records.model_copy(update=_NO_SOURCE)}
        )
    rules = {"rows": None, "columns": headers_by_role(plan), "patients": patients}
    title = plan.title and as_seen(plan.title)
    holdout = plan.holdout.model_copy(update={"keep": sorted(plan.holdout.keep)})
    programs = {
        n: m.model_copy(update={"program": file_of(m)}) for n, m in programs_of(plan).items()
    }
    return plan.model_copy(
        update={
            "models": plan.models | programs,
            "data": data.model_copy(update=_NO_SOURCE | rules),
            "holdout": holdout,
            "title": title or None,
        }
    )


def _plain(value: Any, *, defaults: bool) -> Any:
    if isinstance(value, Section):
        fields = type(value).model_fields
        content = {key: _plain(item, defaults=defaults) for key, item in value}
        if defaults:
            return content
        return {
            key: item
            for key, item in content.items()
            if fields[key].is_required() or item != _plain(fields[key].default, defaults=False)
        }
    if isinstance(value, dict):
        return {key: _plain(item, defaults=defaults) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, defaults=defaults) for item in value]
    return value


def beyond_format_1(plan: Plan) -> dict[str, Any]:
    """What changes a result and is lost when keys are sorted, or when defaults are left out."""
    orders = {
        "baskets": list(plan.baskets or ()),
        "the new baskets": list(plan.new_baskets),
        "the other models": list(plan.models)[1:],
        **{f"the covariates of {name}": list(m.covariates) for name, m in plan.models.items()},
    }
    found: dict[str, Any] = {_ORDER + what: keys for what, keys in orders.items() if len(keys) > 1}
    if plan.simulation and plan.computation.engine == "stan" and not leaves_engine_open(plan):
        found["engine of simulate"] = "stan"
    return found


def _content(plan: Plan, lock_format: int, *, defaults: bool) -> dict[str, Any]:
    content = _plain(locked_part(plan), defaults=defaults)
    for name, model in programs_of(plan).items():
        hashes = {
            p: hashlib.sha256(t.encode()).hexdigest() for p, t in (model.sources or {}).items()
        }
        content["models"][name]["sources"] = {p: f"SHA-256 {each}" for p, each in hashes.items()}
    content["primary model"] = next(iter(plan.models))
    return content | (beyond_format_1(plan) if lock_format > 1 else {})


def digest(content: object) -> str:
    return hashlib.sha256(
        json.dumps(content, sort_keys=True, separators=(",", ":")).encode()
    ).hexdigest()


def plan_hash(plan: Plan, lock_format: int = FORMAT) -> str:
    """Keys at their defaults are left out, so a key that a later release adds changes no hash.

    It follows that a default can never be changed within a lock format.
    """
    return digest(_content(plan, lock_format, defaults=False))


def changes(
    before: Plan, after: Plan, lock_format: int = FORMAT
) -> Iterator[tuple[KeyPath, Change]]:
    old, new = (_content(plan, lock_format, defaults=True) for plan in (before, after))
    for key in old | new:
        # An order that changed because a key came or went is no change of its own.
        if not key.startswith(_ORDER) or {*old.get(key, ())} == {*new.get(key, ())}:
            yield from _differences(old.get(key), new.get(key), (key,))


def _differences(before: Any, after: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Change]]:
    if (
        isinstance(before, dict)
        and isinstance(after, dict)
        and before.get("dist") == after.get("dist")
    ):
        for key in before | after:
            yield from _differences(before.get(key), after.get(key), (*path, key))
    elif path == ("design", "looks") and len(before) == len(after):
        for index, looks in enumerate(zip(before, after, strict=True)):
            yield from _differences(*looks, (*path, index))
    elif before != after:
        yield path, Change(dotted(path), _shown(before), _shown(after))


def _shown(value: Any) -> str:
    if isinstance(value, dict) and "dist" in value:
        value = {key: item for key, item in value.items() if key != "reason" or item}
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)
