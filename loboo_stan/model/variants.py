"""Each model to be fitted: the plan's own, and its alternatives with other priors."""

import itertools
import re
from dataclasses import dataclass

from loboo_stan.baskets import Baskets
from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.folds.masking import Description, Fold, Observed, mask
from loboo_stan.folds.partitions import Group, Partitions, partitions
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.structure import Structure
from loboo_stan.model.terms import in_model_terms
from loboo_stan.plan import Plan
from loboo_stan.plan.priors import Priors, describe
from loboo_stan.plan.schema import Model, Sensitivity

FULL = Group("all baskets", (), "full")
_PLAIN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,39}", re.I | re.A)


@dataclass(frozen=True)
class Variant:
    name: str
    folder: str
    stated: Model
    model: HierarchicalModel
    everything: Observed
    description: Description
    partitions: Partitions
    influence: bool = False

    @property
    def labels(self) -> tuple[str, ...]:
        return self.description.labels

    def fold(self, group: Group) -> Fold:
        return mask(self.everything, self.labels, group.rows)

    def path(self, group: Group) -> str:
        return f"fits/{self.folder}/{group.folder}"

    def needs_marginals(self, group: Group) -> bool:
        return group is FULL or (self.influence and group in self.partitions.headline)


def _variant(
    plan: Plan,
    baskets: Baskets,
    name: str,
    folder: str,
    model: Model,
    folds: Partitions,
    influence: bool,
) -> Variant:
    endpoint = ENDPOINTS[plan.endpoint.type]
    description, whole = Description.of(baskets), HierarchicalModel(endpoint, Structure.of(model))
    everything = Observed(in_model_terms(model, endpoint, description), baskets.outcome)
    return Variant(name, folder, model, whole, everything, description, folds, influence)


def planned(plan: Plan, baskets: Baskets) -> list[Variant]:
    folds = partitions(plan, baskets.labels, baskets.categories)
    lowered = [name.lower() for name in plan.models]
    wanted = plan.sensitivity is not None and plan.sensitivity.influence
    found = []
    for number, (name, model) in enumerate(plan.models.items(), start=1):
        plain = _PLAIN_NAME.fullmatch(name) and lowered.count(name.lower()) == 1
        influence = wanted and name == varied_model(plan) and model.structure != "independent"
        found.append(
            _variant(
                plan, baskets, name, name if plain else f"model.{number}", model, folds, influence
            )
        )
    return found


def varied_model(plan: Plan) -> str:
    return (plan.sensitivity and plan.sensitivity.model) or next(iter(plan.models))


def alternatives(plan: Plan, baskets: Baskets) -> list[Variant]:
    if plan.sensitivity is None:
        return []
    model = plan.models[varied_model(plan)]
    headline = partitions(plan, baskets.labels, baskets.categories).headline
    folds, found = Partitions(headline, headline, ()), []
    for number, (name, priors) in enumerate(_replacements(plan.sensitivity), start=1):
        stated = {key: prior for key, prior in priors if prior is not None}
        if stated.keys() & {"tau", "tau_squared"}:
            stated = {"tau": None, "tau_squared": None} | stated
        changed = model.model_copy(update={"priors": model.priors.model_copy(update=stated)})
        found.append(_variant(plan, baskets, name, f"sensitivity.{number}", changed, folds, False))
    return found


def _replacements(sensitivity: Sensitivity) -> list[tuple[str, Priors]]:
    found = list(sensitivity.priors.items())
    if (grid := sensitivity.grid) is not None:
        keys = ("mu",), ("tau", "tau_squared"), ("nonexchangeable",)
        axes = [[(key, prior) for key in axis for prior in getattr(grid, key)] for axis in keys]
        for combination in itertools.product(*filter(None, axes)):
            priors = Priors.model_construct(**dict(combination))
            found.append((in_words(priors), priors))
    return found


def in_words(priors: Priors) -> str:
    return "; ".join(f"{key} ~ {describe(prior)}" for key, prior in priors if prior is not None)
