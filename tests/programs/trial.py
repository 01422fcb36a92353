"""A small trial under the shipped nested program, the only one that the usual run compiles."""

import yaml

from loboo_stan.resources import shipped_folder

NESTED = (shipped_folder("configs") / "programs/nested_classes.stan").read_text("utf-8")
ROWS = [("A", 8, 19, "solid"), ("B", 2, 10, "solid"), ("C", 5, 26, "Blood"), ("D", 6, 14, "Blood")]
CONSTANTS = {"mu_mean": -1, "mu_sd": 2, "tau_between_scale": 0.5, "tau_within_scale": 0.5}
EXCHANGEABLE = {
    "structure": "exchangeable",
    "priors": {
        "mu": {"dist": "normal", "mean": -1, "sd": 2},
        "tau": {"dist": "half_normal", "scale": 0.5},
    },
}


def plan(rows=ROWS, constants=None, **keys):
    model = {"program": "nested_classes.stan", "constants": CONSTANTS | (constants or {})}
    return {
        "endpoint": {"type": "binomial"},
        "data": {"rows": [["basket", "events", "n", "disease_class"], *map(list, rows)]},
        "models": {"nested": model},
        "holdout": {"keep": ["disease_class"]},
        "computation": {"chains": 2, "warmup": 300},
    } | keys


def write(folder, content=None, source=NESTED):
    (folder / "nested_classes.stan").write_text(source, "utf-8")
    (folder / "trial.yaml").write_text(yaml.safe_dump(content or plan(), sort_keys=False), "utf-8")
    return folder / "trial.yaml"


def line_of(words, source=NESTED):
    return source[: source.index(words)].count("\n") + 1
