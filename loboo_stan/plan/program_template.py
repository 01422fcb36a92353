"""A plan and a Stan program to start from: the endpoint's template, with its model as a program."""

import re
from pathlib import Path
from string import Template
from textwrap import indent

import yaml

from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.examples import template, write_together
from loboo_stan.plan.loading import parse_plan
from loboo_stan.resources import shipped_folder

_STRUCTURE = re.compile(r"^    structure:.*?^      tau:[^\n]*\n", re.M | re.S)
_MODEL = """\
    program: {file}
    constants:                      # the program's priors; these are placeholders, not advice
      mu_mean: 0
      mu_sd: 3
      tau_scale: 1
"""


def write_program_template(name: str, path: Path) -> list[Path]:
    """The plan at `path`, and the program beside it. Nothing is overwritten."""
    text, file = template(name), re.sub(r"[^\w-]+", "_", path.stem).strip("-") + ".stan"
    endpoint = endpoint_of(parse_plan(text.encode(), path.name, path.parent).plan)
    folder = shipped_folder("configs") / "templates/programs"
    parts = yaml.safe_load((folder / "endpoints.yaml").read_bytes())[endpoint.program]
    lines = {key: indent(parts.get(key, ""), "  ") for key in ("data", "rough", "control", "model")}
    stan = Template((folder / "exchangeable.stan").read_text(encoding="utf-8"))
    stan_text = stan.substitute(lines, link=endpoint.wording.link)
    model = _MODEL.format(file=file)
    text = _STRUCTURE.sub(lambda _: model + "    priors:\n" * bool(endpoint.control_roles), text)
    text = re.sub(r"(?s)\n# simulation:.*?\n\n", "\n", text)  # `simulate` cannot fit a program
    files = {path: text.encode(), path.with_name(file): stan_text.encode()}
    write_together(files, path.parent)
    return list(files)
