"""Each model to be fitted: the plan's own, and its alternatives with other priors."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from loboo_stan.baskets import Baskets
from loboo_stan.baskets.table import ControlArms
from loboo_stan.folds.masking import Description, Fold, Known, Observed, announced, mask
from loboo_stan.folds.partitions import Group, Partitions, partitions
from loboo_stan.model.course import Course
from loboo_stan.model.design import FinalRule, final_rule
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.model.new_baskets import new_description
from loboo_stan.model.program import ProgramModel, ProgramStructure
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.model.structure import Structure
from loboo_stan.model.terms import in_model_terms, per_basket
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import model_uses
from loboo_stan.plan.endpoint import endpoint_of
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
    final_rule: FinalRule | None = None
    planned_size: Floats | None = None
    """Under a binomial design, what a fold knows in place of a held-out basket's size."""
    courses: tuple[Course, ...] = ()
    """Of each basket, under a design."""
    columns: tuple[str, ...] = ()
    """The constants and kept columns that a program is given."""
    new: Description | None = None
    """The plan's new baskets, which a program must be given."""
    by_psis: bool = False
    """The scores are to come from the full fit's draws."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.description.labels

    @property
    def announced(self) -> Known:
        """Every basket as a fold that held it out would know it."""
        return announced(self.everything.known, self.planned_size)

    def fold(self, group: Group) -> Fold:
        return mask(self.everything, self.labels, group.rows, self.planned_size)

    def looks(self, row: int) -> WithLooks | None:
        """What a basket's outcome is checked under; None for its actual size alone."""
        looks = self.courses[row].looks if self.courses else None
        return None if looks is None else WithLooks.of(looks)

    def log_share(self, rows: Sequence[int]) -> float:
        """What the looks add to these baskets' log probabilities, whatever their effects."""
        data, total = self.everything, 0.0
        for row in rows:
            if (looks := self.looks(row)) is not None:
                total += float(looks.log_share[looks.rank(data.outcome[row], data.known.size[row])])
        return total

    def with_data(self, data: Observed, folder: str) -> "Variant":
        """The same model for the trial as it stood, or might have stood, at another time."""
        control = self.description.control and ControlArms(*data.known.control.T[:2])
        description = replace(self.description, size=data.known.size, control=control)
        changed = replace(self, everything=data, description=description, folder=folder)
        return replace(changed, planned_size=None, courses=())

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
    decided_as: str,
) -> Variant:
    endpoint = endpoint_of(plan)
    description, whole = Description.of(baskets), HierarchicalModel(endpoint, Structure.of(model))
    everything = Observed(in_model_terms(model, endpoint, description), baskets.outcome)
    rule = final_rule(plan, decided_as, description)
    size = None
    if plan.design is not None and endpoint.counts_responders:
        size = per_basket(plan.design.size, description)
    variant = Variant(
        name, folder, model, whole, everything, description, folds, influence, rule, size
    )
    if model.program is None:
        return replace(variant, by_psis=plan.holdout.method == "psis")
    columns = tuple(use.column for use in model_uses(plan, name))
    own = ProgramModel(endpoint, ProgramStructure.of(model))
    return replace(variant, model=own, columns=columns, new=new_description(plan))


def planned(plan: Plan, baskets: Baskets) -> list[Variant]:
    folds = partitions(plan, baskets.labels, baskets.categories)
    lowered = [name.lower() for name in plan.models]
    wanted = plan.sensitivity is not None and plan.sensitivity.influence
    found = []
    for number, (name, model) in enumerate(plan.models.items(), start=1):
        plain = _PLAIN_NAME.fullmatch(name) and lowered.count(name.lower()) == 1
        influence = wanted and name == varied_model(plan) and model.structure != "independent"
        folder = name if plain else f"model.{number}"
        found.append(_variant(plan, baskets, name, folder, model, folds, influence, name))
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
        stated_as = name, f"sensitivity.{number}", changed
        found.append(_variant(plan, baskets, *stated_as, folds, False, varied_model(plan)))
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
