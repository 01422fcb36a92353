"""A copy of the Stan programs in which the binomial likelihood is wrong on purpose."""

import re
import shutil

from loboo_stan.resources import shipped_folder
from loboo_stan.toolchain import sources


def install(folder, monkeypatch):
    """It is really compiled, once: the cache is keyed on the content."""
    copy = shutil.copytree(shipped_folder("stan_models"), folder / "stan_models")
    program = copy / "binomial.stan"
    text, count = re.subn(r"\bevents \* eta\b", "0.7 * events * eta", program.read_text())
    assert count > 0
    program.write_text(text)
    monkeypatch.setattr(sources, "shipped_folder", lambda _: copy)
