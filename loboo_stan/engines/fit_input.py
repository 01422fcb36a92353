"""A fit's input.json: the Stan programs' data block, with labels and the priors in words.

It is written straight from the plan and the table, and on purpose uses none of the Python model's
arithmetic. A slip on either side then shows in the cross-check.
"""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from loboo_stan.errors import UntrustedResultError
from loboo_stan.folds.masking import Description
from loboo_stan.folds.partitions import Group
from loboo_stan.model.variants import Variant
from loboo_stan.plan.priors import Fixed, LocationPrior, Normal, describe
from loboo_stan.plan.schema import Model

TYPICAL = "a typical new basket"
TAU_FAMILIES = (
    "fixed",
    "uniform",
    "half_normal",
    "half_cauchy",
    "half_student_t",
    "exponential",
    "lognormal",
    "gamma",
    "inverse_gamma",
)
"""As transformed_data.stan numbers them, from 1."""
_STANDARD_NORMAL = Normal(dist="normal", mean=0, sd=1)
"""For a parameter that the model does not use."""


def predicted_rows(variant: Variant, group: Group) -> Sequence[int]:
    """Independent baskets are predicted alike with and without the others, so by the one fit."""
    return range(len(variant.labels)) if variant.stated.structure == "independent" else group.rows


def fit_input(variant: Variant, group: Group) -> dict[str, Any]:
    """Only the fold's training set gives outcomes. CmdStan skips the keys that start with `_`."""
    model, endpoint, labels = variant.stated, variant.model.endpoint, variant.labels
    training = variant.fold(group).training
    rows, new = training.known.rows.tolist(), predicted_rows(variant, group)
    count = int if endpoint.discrete else float
    columns = _by_basket(model, variant.description, float(endpoint.inverse_link(0.0)))
    whole = int if endpoint.whole_size else float
    columns[endpoint.size_role] = list(map(whole, variant.announced.size))
    if endpoint.logged_outcome:
        columns["reference"] = list(map(math.log, columns["reference"]))
    if (control := variant.description.control) is not None:
        events, size = endpoint.control_roles
        columns |= {events: list(map(int, control.outcome)), size: list(map(whole, control.size))}
    data: dict[str, Any] = {
        "_baskets": [labels[row] for row in rows],
        "_baskets_new": [labels[row] for row in new],
        "J": len(rows),
        "H": len(new),
        endpoint.outcome_role: list(map(count, training.outcome.tolist())),
    }
    for name, column in columns.items():
        data[name], data[f"{name}_new"] = ([column[row] for row in some] for some in (rows, new))
    data[endpoint.size_role] = list(map(whole, training.known.size))
    if not group.rows:  # covariates at their centres and baseline levels, and the rest averaged
        typical = {name: math.fsum(c) / len(c) for name, c in columns.items() if name != "x"}
        typical |= {"x": [0.0] * len(columns["x"][0]), endpoint.size_role: 1}  # type: ignore[dict-item]
        typical |= dict.fromkeys(endpoint.control_roles, 0)
        for name, value in (typical | {"_baskets": TYPICAL}).items():
            data[f"{name}_new"].append(value)
        data["H"] += 1
    return data | _priors(model) | {"full_output": int(not group.rows)}


def _by_basket(model: Model, baskets: Description, no_reference: float) -> dict[str, list[Any]]:
    def column(stated: float | str | Mapping[str, float]) -> list[float]:
        if isinstance(stated, str):
            return baskets.numbers[stated].tolist()
        return [float(stated[b] if isinstance(stated, Mapping) else stated) for b in baskets.labels]

    x: list[list[float]] = [[] for _ in baskets.labels]
    for name, covariate in model.covariates.items():
        for row, values in enumerate(x):
            if covariate.levels is None:
                values.append(
                    float(baskets.numbers[name][row] - covariate.center) / covariate.scale
                )
            else:
                values += [float(baskets.categories[name][row] == v) for v in covariate.levels[1:]]
    weight = {"exnex": model.exchangeable_weight, "independent": 0.0}.get(model.structure, 1.0)
    alone = model.priors.nonexchangeable or _STANDARD_NORMAL
    return {
        "x": x,
        "reference": column(no_reference if model.reference is None else model.reference),
        "exchangeable_weight": column(1.0 if weight is None else weight),
        "nex_mean": column(alone.mean),
        "nex_sd": column(alone.sd),
    }


def _priors(model: Model) -> dict[str, Any]:
    def parameters(prior: LocationPrior) -> tuple[float, float, float]:
        if isinstance(prior, Normal):
            return 0.0, prior.mean, prior.sd
        return prior.df, prior.location, prior.scale

    betas = {
        name if level is None else f"{name} = {level}": covariate.prior
        for name, covariate in model.covariates.items()
        for level in ([None] if covariate.levels is None else covariate.levels[1:])
    }
    named = {name: prior for name, prior in model.priors if prior is not None}
    named |= {f"beta of {name}": prior for name, prior in betas.items()}
    tau = model.priors.tau or model.priors.tau_squared or Fixed(dist="fixed", value=0)
    data = {
        "_priors": [f"{name} ~ {describe(prior)}" for name, prior in named.items()],
        "_covariates": list(betas),
        "K": len(betas),
        "effects_df": model.effects.df or 0.0,
        "tau_family": TAU_FAMILIES.index(tau.dist) + 1,
        "tau_power": 1 if model.priors.tau_squared is None else 2,
        "tau_parameters": [*tau.parameters.values(), 0.0][:2],
    }
    if (control := model.priors.control) is not None:
        data |= {"control_mean": control.mean, "control_sd": control.sd}
    for k, name in enumerate(("df", "location", "scale")):
        data[f"mu_{name}"] = parameters(model.priors.mu or _STANDARD_NORMAL)[k]
        data[f"beta_{name}"] = [parameters(prior)[k] for prior in betas.values()]
    return data


def json_bytes(content: dict[str, Any]) -> bytes:
    """One key a line."""
    lines = (f"{json.dumps(k)}: {json.dumps(v, allow_nan=False)}" for k, v in content.items())
    return ("{" + ",\n ".join(lines) + "}\n").encode()


def check_stored_input(path: str, read: Callable[[str], bytes], wanted: dict[str, Any]) -> None:
    """A stored input must be the plan, and the data less the held-out rows."""
    try:
        stored = json.loads(read(f"{path}/input.json"))
        wrong = [key for key in wanted | stored if stored.get(key) != wanted.get(key)]
    except (ValueError, TypeError, RecursionError) as error:
        raise UntrustedResultError(f"{path}/input.json is not a fit's input: {error!r}") from error
    if wrong:
        raise UntrustedResultError(
            f"{path}/input.json: `{wrong[0]}` is not what the plan and the data, less this fit's "
            "held-out baskets, give."
        )
