"""A copy of the Stan programs in which the binomial likelihood is wrong on purpose."""

import shutil

from loboo_stan.resources import shipped_folder
from loboo_stan.toolchain import sources

RIGHT = "else events ~ binomial_logit(n, baseline + "


def install(folder, monkeypatch):
    """It is really compiled, once: the cache is keyed on the content."""
    copy = shutil.copytree(shipped_folder("stan_models"), folder / "stan_models")
    program = copy / "binomial.stan"
    text = program.read_text()
    assert RIGHT in text
    program.write_text(text.replace(RIGHT, RIGHT + "1 + "))
    monkeypatch.setattr(sources, "shipped_folder", lambda _: copy)
