"""The plan's `new_baskets`: what each must and may say of itself."""

from loboo_stan.plan.columns import Use, analysed_names, model_uses
from loboo_stan.plan.constants import constants, numeric_constants
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.schema import Plan

SIZE, THRESHOLD, ROBUST_WEIGHT = "size", "threshold", "robust_weight"
OWN_KEYS = (SIZE, THRESHOLD, ROBUST_WEIGHT)


def needed_uses(plan: Plan) -> list[Use]:
    """The models' uses of constants and columns, for each of which a new basket needs a value."""
    return [use for name in plan.models for use in model_uses(plan, name)]


def key_for(plan: Plan, column: str) -> str:
    """A model may use the data's column of sizes, which a new basket calls `size`."""
    return SIZE if column == analysed_names(plan)[2] else column


def threshold_key(plan: Plan) -> str:
    stated = plan.decision and plan.decision.threshold
    return stated if isinstance(stated, str) else THRESHOLD


def numeric_keys(plan: Plan) -> set[str]:
    uses = needed_uses(plan)
    own = {*OWN_KEYS, threshold_key(plan), *endpoint_of(plan).control_roles}
    return own | numeric_constants(plan) | {key_for(plan, u.column) for u in uses if u.is_number}


def allowed_keys(plan: Plan) -> list[str]:
    used = (key_for(plan, use.column) for use in needed_uses(plan))
    own = (SIZE, threshold_key(plan), ROBUST_WEIGHT, *endpoint_of(plan).control_roles)
    kept = (key_for(plan, column) for column in plan.holdout.keep)
    return list(dict.fromkeys([*own, *used, *constants(plan), *kept]))


def typed_new_baskets(plan: Plan) -> dict[str, dict[str, float | str]]:
    """In one form, so that `20` and `20.0` hash alike."""
    numeric = numeric_keys(plan) if plan.new_baskets else set()
    return {
        label: {k: float(v) + 0.0 if k in numeric else v for k, v in (given or {}).items()}
        for label, given in plan.new_baskets.items()
    }
