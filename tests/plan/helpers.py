from pathlib import Path

import pytest
import yaml

from loboo_stan.errors import InputError
from loboo_stan.plan import parse_plan

MU = {"dist": "normal", "mean": 0, "sd": 2}
TAU = {"dist": "half_normal", "scale": 1}
PLAIN = """\
endpoint: {type: binomial}
models:
  primary:
    structure: exchangeable
    priors:
      mu: {dist: normal, mean: 0, sd: 2}
      tau: {dist: half_normal, scale: 1}
"""


def mapping(endpoint="binomial", model=None, **sections):
    primary = {"structure": "exchangeable", "priors": {"mu": MU, "tau": TAU}} | (model or {})
    return {"endpoint": {"type": endpoint}, "models": {"primary": primary}} | sections


def parse(text, folder=Path()):
    if isinstance(text, dict):
        text = yaml.safe_dump(text, sort_keys=False, allow_unicode=True)
    return parse_plan(text.encode() if isinstance(text, str) else text, "plan.yaml", folder)


def faults(action, *arguments, **keywords):
    with pytest.raises(InputError) as caught:
        action(*arguments, **keywords)
    assert all(fault.problem and fault.remedy for fault in caught.value.faults)
    return caught.value.faults


def only_fault(action, *arguments, **keywords):
    (fault,) = faults(action, *arguments, **keywords)
    return str(fault)
