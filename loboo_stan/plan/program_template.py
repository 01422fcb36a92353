"""A plan and a Stan program to start from: the endpoint's template, with its model as a program."""

import re
from pathlib import Path
from string import Template

from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.examples import template, write_together
from loboo_stan.plan.loading import parse_plan
from loboo_stan.resources import shipped_folder

_BINOMIAL = "array[J] int<lower=0> n;", "array[J] int<lower=0> events;"
_POISSON = "vector<lower=0>[J] exposure;", "array[J] int<lower=0> events;"
_CONTROL_EVENTS = "array[J] int<lower=0> control_events;"
_CONTROL_PRIOR = "real control_mean;  // of the model's priors.control", "real<lower=0> control_sd;"
_CONTROL = "control ~ normal(control_mean, control_sd);"
_DATA_AND_LIKELIHOOD = {
    "binomial": (_BINOMIAL, ["events ~ binomial_logit(n, theta);"]),
    "poisson": (_POISSON, ["events ~ poisson(exposure .* exp(theta));"]),
    "normal": (
        ("vector[J] estimate;", "vector<lower=0>[J] se;"),
        ["estimate ~ normal(theta, se);"],
    ),
    "time_to_event": (
        ("array[J] int<lower=0> events;", "vector<lower=0>[J] time;"),
        ["events ~ poisson(time .* exp(theta));"],
    ),
    "binomial_arms": (
        (*_BINOMIAL, "array[J] int<lower=0> control_n;", _CONTROL_EVENTS, *_CONTROL_PRIOR),
        [
            _CONTROL,
            "control_events ~ binomial_logit(control_n, control);",
            "events ~ binomial_logit(n, control + theta);",
        ],
    ),
    "poisson_arms": (
        (*_POISSON, "vector<lower=0>[J] control_exposure;", _CONTROL_EVENTS, *_CONTROL_PRIOR),
        [
            _CONTROL,
            "control_events ~ poisson(control_exposure .* exp(control));",
            "events ~ poisson(exposure .* exp(control + theta));",
        ],
    ),
}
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
    data, likelihood = _DATA_AND_LIKELIHOOD[endpoint.program]
    stan = (shipped_folder("configs") / "templates/program.stan").read_text(encoding="utf-8")
    stan = Template(stan).substitute(
        data="\n  ".join(data)
        + "  // estimate and se are of the log ratio" * endpoint.logged_outcome,
        control="  vector[J] control;\n" * bool(endpoint.control_roles),
        link=endpoint.wording.link,
        likelihood="\n  ".join(likelihood),
    )
    model = _MODEL.format(file=file)
    text = _STRUCTURE.sub(lambda _: model + "    priors:\n" * bool(endpoint.control_roles), text)
    text = re.sub(r"(?s)\n# simulation:.*?\n\n", "\n", text)  # `simulate` cannot fit a program
    files = {path: text.encode(), path.with_name(file): stan.encode()}
    write_together(files, path.parent)
    return list(files)
