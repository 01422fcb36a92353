"""Real analyses for the reports to be made from. Each is run once."""

import copy
from functools import cache
from unittest import mock

from loboo_stan.engines.quadrature.engine import QuadratureEngine
from loboo_stan.plan import load_plan, plan_from_mapping
from loboo_stan.report.document import Table
from loboo_stan.resources import shipped_folder
from loboo_stan.workflows.run import run
from tests.report.documents import FOREIGN, LONG, SCRIPT
from tests.results import trials

NORMAL = {"dist": "normal", "mean": 0, "sd": 2}
PRIORS = {"mu": NORMAL, "tau": {"dist": "half_normal", "scale": 1}}
EXCHANGEABLE = {"structure": "exchangeable", "priors": PRIORS}
AWKWARD = ["<b>", "=1+1", "$x$", "../x", SCRIPT, *FOREIGN[:3], LONG[0]]
COUNTS = [["basket", "events", "n"], ["A", 8, 19], ["B", 0, 10], ["C", 1, 26], ["D", 30, 30]]


def plan_of(endpoint, rows, engine="quadrature", **keys):
    plan = {"endpoint": {"type": endpoint}, "data": {"rows": [list(map(str, r)) for r in rows]}}
    plan |= {"models": {"primary": EXCHANGEABLE}, "computation": {"engine": engine}} | keys
    return plan_from_mapping(copy.deepcopy(plan))


def worked_example_in(unit):
    estimates = zip("ABCD", (0.2, -0.1, 0.4, 2.2), strict=True)
    priors = {"mu": NORMAL | {"sd": unit}, "tau": {"dist": "fixed", "value": unit / 2}}
    return plan_of(
        "normal",
        [["basket", "estimate", "se"], *([label, y * unit, unit] for label, y in estimates)],
        models={"primary": EXCHANGEABLE | {"priors": priors}},
    )


def awkward():
    """Labels that look like markup, a basket with no patients, groups, and a grid of priors."""
    rows = [
        [label, i, 3 * i and 12, f"<i>{i % 3}", 0.1 + i % 2 / 50] for i, label in enumerate(AWKWARD)
    ]
    return plan_of(
        "binomial",
        [["basket", "events", "n", "site", "null_rate"], *rows],
        title="<b>Title</b> & $x$",
        models={"<u>主要</u>": EXCHANGEABLE | {"reference": "null_rate"}},
        holdout={"scheme": "groups", "by": "site", "keep": ["null_rate"]},
        checks={"tail": "lower", "interval": 0.9},
        decision={"threshold": "null_rate", "probability": 0.8},
        sensitivity={"grid": {"tau": [{"dist": "half_normal", "scale": s} for s in (0.05, 3)]}},
    )


def tipping():
    tight = {"tau": {"dist": "half_normal", "scale": 0.01}}
    return plan_of(
        "binomial",
        [COUNTS[0], ["A", 9, 20], ["B", 3, 10], ["C", 8, 20], ["D", 0, 6]],
        decision={"threshold": 0.2, "probability": 0.9},
        sensitivity={"priors": {"tight": tight}},
    )


def surprising():
    rows = [["A", 20, 36], ["B", 23, 43], ["C", 0, 1], ["D", 15, 45], ["E", 54, 55]]
    exnex = {"structure": "exnex", "exchangeable_weight": 0.5}
    exnex["priors"] = PRIORS | {"nonexchangeable": NORMAL}
    return plan_of(
        "binomial",
        [COUNTS[0], *rows],
        models={"primary": EXCHANGEABLE, "robust": exnex},
        decision={"threshold": 0.4, "probability": 0.9},
    )


def two_arms():
    rows = [["A", 3, 15, 0, 15], ["B", 4, 12, 8, 13], ["C", 0, 8, 0, 4]]
    return plan_of(
        "binomial",
        [[*COUNTS[0], "control_events", "control_n"], *rows],
        models={"primary": EXCHANGEABLE | {"priors": PRIORS | {"control": NORMAL}}},
        decision={"threshold": 1, "probability": 0.9, "better": "lower"},
    )


def no_event():
    rows = [["basket", "events", "time"], ["A", 10, 12], ["B", 0, 90], ["C", 7, 6], ["D", 9, 10]]
    tight = {"tau": {"dist": "half_normal", "scale": 0.3}}
    return plan_of("time_to_event", rows, models={"m": EXCHANGEABLE | {"priors": PRIORS | tight}})


def without_one_fit():
    """A run in which the fold without B cannot be integrated."""
    real = QuadratureEngine.posterior

    def posterior(engine, group):
        return "quadrature cannot fit this model" if group.name == "B" else real(engine, group)

    with mock.patch.object(QuadratureEngine, "posterior", posterior):
        return run(surprising())


def stand_in():
    return plan_of(
        "binomial",
        [COUNTS[0], ["A", 0, 10], ["B", 0, 10], ["C", 3, 10]],
        "stan",
        models={"primary": trials.exchangeable(tau_squared=trials.BERRY)},
    )


def many(count, models=1):
    rows = [[f"Tumour type {i}", (i * 37 % 23) / 10 - 1, 0.3 + i % 5 / 10] for i in range(count)]
    spreads = ({"dist": "half_normal", "scale": (k + 1) / 4} for k in range(models))
    return plan_of(
        "normal",
        [["basket", "estimate", "se"], *rows],
        models={
            f"model {k}": EXCHANGEABLE | {"priors": PRIORS | {"tau": tau}}
            for k, tau in enumerate(spreads)
        },
        decision={"threshold": 0, "probability": 0.9, "better": "lower"},
    )


def example(name):
    return load_plan(shipped_folder("configs") / f"{name}.yaml")


PLANS = {
    "awkward": awkward,
    "tiny units": lambda: worked_example_in(1e-6),
    "huge units": lambda: worked_example_in(1e6),
    "two baskets": lambda: many(2),
    "seventy baskets": lambda: many(70),
    "ten models": lambda: many(3, models=10),
    "kfold": lambda: plan_of(
        "binomial", COUNTS, holdout={"scheme": "kfold", "folds": 2, "repeats": 2}
    ),
    "tipping": tipping,
    "surprising": surprising,
    "two arms": two_arms,
    "no event": no_event,
    "no power": lambda: plan_of("binomial", [COUNTS[0], ["A", 0, 1], ["B", 2, 2], ["C", 1, 2]]),
    "stan": lambda: plan_of("binomial", COUNTS, "stan"),
    "psis": lambda: plan_of("binomial", COUNTS, "stan", holdout={"method": "psis"}),
    "failing": surprising,
    "stand-in": stand_in,
}
EXAMPLES = ["worked_example", "model_comparison", "stroke", "patient_level", "hazard_ratios"]


@cache
def bundle_of(name):
    if name == "failing":
        return without_one_fit().core()
    if name in PLANS:
        return run(PLANS[name](), jobs=2).core()
    return run(example(name), engine="quadrature").core()


def table_in(document, title):
    """The first table whose title starts so, as {header: cells}, each header after its group."""
    tables = (block for block in document.blocks if isinstance(block, Table))
    table = next(table for table in tables if table.title.startswith(title))
    return {f"{c.group} {c.header}".strip(): list(c.cells) for c in table.columns}
