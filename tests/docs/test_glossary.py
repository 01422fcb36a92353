"""Every column of a CSV file or a DataFrame can be looked up."""

import re
from functools import cached_property

import pandas as pd
import yaml

import loboo_stan
from tests.docs.pages import ROOT, text_of
from tests.stopping.trial import write_bundles

OF_A_DESIGN = ["stopping", "interim"]


def unexplained(result, page, names=None):
    """A column is a listed key, perhaps behind a listed prefix and before `_mcse`."""
    keys = set(re.findall(r"`(\w+)`", text_of(page)))
    prefixes = "|".join(key for key in keys if key.endswith("_"))
    pattern = re.compile(f"({prefixes})?({'|'.join(keys)})(_mcse)?")
    every = [name for name, a in vars(type(result)).items() if isinstance(a, cached_property)]
    names = names or [name for name in every if page != "docs/bundle.md" or name not in OF_A_DESIGN]
    tables = [pd.read_csv(result.path / "baskets.csv"), *(getattr(result, name) for name in names)]
    assert not any(table.empty for table in tables)
    return {column for table in tables for column in table if not pattern.fullmatch(column)}


def example(name):
    return yaml.safe_load((ROOT / f"configs/{name}.yaml").read_bytes())


def test_the_columns_of_an_analysis(tmp_path):
    plan = example("model_comparison")
    del plan["models"]["exchangeable"], plan["models"]["pooled"]
    plan["holdout"] = {"scheme": "groups", "by": "site"}
    plan["checks"] = {"kfold": {"folds": 2}}
    plan["new_baskets"] = {"Next": {"size": 10, "robust_weight": 0.2}}
    plan["sensitivity"]["priors"] = {"tight": plan["sensitivity"]["priors"]["strong_borrowing"]}
    data = pd.read_csv(ROOT / "configs" / plan["data"].pop("path")).assign(site=list("aabbcc"))
    result = loboo_stan.run(plan, data, out=tmp_path / "bundle")
    assert unexplained(result, "docs/bundle.md") == set()


def test_the_columns_of_a_trial_with_looks(tmp_path):
    result = loboo_stan.load(write_bundles(tmp_path)["interim"])
    assert unexplained(result, "docs/bundle.md", OF_A_DESIGN) == set()


def test_the_columns_of_a_simulation(tmp_path):
    plan = example("design")
    design = plan["simulation"]
    design |= {"trials": 200, "audit": 1, "scenarios": {"all_null": [0.15] * 6}}
    design["curve"]["values"] = [0.15, 0.4]
    plan["design"] = {"size": 20, "looks": [{"size": 10, "futility": {"responders": 0}}]}
    result = loboo_stan.simulate(plan, out=tmp_path / "bundle", jobs=1)
    assert unexplained(result, "docs/simulation.md") == set()
