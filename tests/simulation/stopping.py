"""Small designs with looks."""

from tests.simulation import helpers
from tests.simulation.helpers import EXCHANGEABLE

BY_COUNT = {"futility": {"responders": 0}}
BOTH_WAYS = {"futility": {"probability": 0.3}, "efficacy": {"probability": 0.95}}


def plan(size, looks, scenario, model=EXCHANGEABLE, baskets=3, simulation=None, **sections):
    """`looks` maps each look's size to its rules."""
    content = helpers.plan(None, scenario, model, simulation=simulation, **sections)
    design = {"size": size, "looks": [{"size": n} | rules for n, rules in looks.items()]}
    labels = list("ABCDEFGH"[:baskets]) if isinstance(baskets, int) else baskets
    return content | {"baskets": labels, "design": design}


def design(*arguments, **options):
    return design_of(plan(*arguments, **options))


def design_of(content):
    plan_file = helpers.plan_from_mapping(content)
    return helpers.Design.of(plan_file.plan, helpers.design_baskets(plan_file))


def rates(*arguments, **options):
    results = helpers.simulated(design(*arguments, **options))
    assert not results.failures
    return results.simulation["s"]["m"]
