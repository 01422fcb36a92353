"""A small trial with every kind of rule, at its second look and at its end."""

import loboo_stan
from tests.results import trials
from tests.stopping.reference import MODEL

RULES = {"futility": {"probability": 0.2}, "efficacy": {"probability": 0.98}, "observed": "early"}
DESIGN = {"size": 16, "looks": [{"size": 5, "futility": {"responders": 0}}, {"size": 10} | RULES]}


def write_bundles(folder):
    def run(name, rows, **options):
        keys = {"design": DESIGN, "decision": {"threshold": 0.2, "probability": 0.9}}
        keys |= {"holdout": {"keep": []}, "computation": trials.SHORT}
        plan = trials.mapping("binomial", rows, MODEL, columns={"early": [3, "", 7, 2]}, **keys)
        return loboo_stan.run(plan, out=folder / name, **options).path

    return {
        "stopping": run("stopping", [(5, 16), (0, 5), (7, 10), (3, 18)]),
        "interim": run("interim", [(3, 10), (0, 5), (7, 10), (2, 11)], look=2),
    }
