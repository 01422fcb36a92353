"""A format 1 simulation's results, in the shape of today's records."""

from dataclasses import fields
from typing import Any

from loboo_stan.records.simulation import RULES, BasketRates, Characteristics

Document = dict[str, Any]


def simulation_from_format_1(results: Document) -> Document:
    scenarios = {name: _models(models) for name, models in results["simulation"].items()}
    curve = [point | {"models": _models(point["models"])} for point in results["curve"]]
    return results | {"simulation": scenarios, "curve": curve}


def _models(models: Document) -> Document:
    return {name: _characteristics(found) for name, found in models.items()}


def _characteristics(found: Document) -> Document:
    """What format 1 did not count is None, as is an error rate that it gave as 0 for want of any
    null basket."""
    baskets = [_blank(BasketRates) | {"looks": []} | rates for rates in found["baskets"]]
    found = _blank(Characteristics) | {"exact": False} | found | {"baskets": baskets}
    if not any(rates["null"] for rates in baskets):
        errors = (f"{rule}family_wise_error" for rule in RULES)
        found |= {key: None for key in errors if found[key] == 0}
    return found


def _blank(record: type) -> Document:
    return dict.fromkeys(each.name for each in fields(record))
