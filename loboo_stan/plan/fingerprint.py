"""What makes two plans the same plan: its hash, and the keys in which two differ."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from loboo_stan.plan.columns import data_of, headers_by_role
from loboo_stan.plan.data import Source
from loboo_stan.plan.mistakes import KeyPath, dotted
from loboo_stan.plan.scalars import as_seen
from loboo_stan.plan.schema import Plan
from loboo_stan.plan.section import Section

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
    return plan.model_copy(
        update={
            "data": data.model_copy(update=_NO_SOURCE | rules),
            "holdout": holdout,
            "title": title or None,
        }
    )


def names_engine(plan: Plan) -> bool:
    return "engine" in plan.computation.model_fields_set


def without_engine(content: dict[str, Any]) -> dict[str, Any]:
    """A resolved plan that leaves the choice of engine open again."""
    computation = {key: value for key, value in content["computation"].items() if key != "engine"}
    return content | {"computation": computation}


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


def _content(plan: Plan, *, defaults: bool) -> dict[str, Any]:
    """The one thing that the order of keys decides is spelled out, since hashing sorts them."""
    return _plain(locked_part(plan), defaults=defaults) | {"primary model": next(iter(plan.models))}


def digest(content: object) -> str:
    return hashlib.sha256(
        json.dumps(content, sort_keys=True, separators=(",", ":")).encode()
    ).hexdigest()


def plan_hash(plan: Plan) -> str:
    """Keys at their defaults are left out, so a key that a later release adds changes no hash.

    It follows that a default can never be changed within a lock format.
    """
    return digest(_content(plan, defaults=False))


def changes(before: Plan, after: Plan) -> Iterator[tuple[KeyPath, Change]]:
    return _differences(_content(before, defaults=True), _content(after, defaults=True), ())


def _differences(before: Any, after: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Change]]:
    if (
        isinstance(before, dict)
        and isinstance(after, dict)
        and before.get("dist") == after.get("dist")
    ):
        for key in before | after:
            yield from _differences(before.get(key), after.get(key), (*path, key))
    elif before != after:
        yield path, Change(dotted(path), _shown(before), _shown(after))


def _shown(value: Any) -> str:
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)
