"""Rules that can be judged once the baskets' labels are known."""

from collections.abc import Iterator, Sequence
from itertools import islice

from loboo_stan import limits
from loboo_stan.plan.mistakes import KeyPath, Mistake, listed, quoted, suggestion
from loboo_stan.plan.rules.holdout import partitions
from loboo_stan.plan.rules.new_baskets import studied
from loboo_stan.plan.rules.scenarios import scenario_mistakes
from loboo_stan.plan.rules.sensitivity import count_alternatives
from loboo_stan.plan.schema import Plan


def design_labels(plan: Plan) -> tuple[str, ...] | None:
    """The labels that a design has without a table, if the plan gives any."""
    labels = plan.baskets or (plan.simulation and plan.simulation.labels)
    return tuple(labels) if labels else None


def numbered(count: int) -> tuple[str, ...]:
    return tuple(str(number + 1) for number in range(count))


def label_mistakes(plan: Plan, labels: Sequence[str], *, for_design: bool) -> Iterator[Mistake]:
    for name, model in plan.models.items():
        if isinstance(model.exchangeable_weight, dict):
            path = ("models", name, "exchangeable_weight")
            yield from _cover(list(model.exchangeable_weight), labels, path)
    yield from studied(plan, labels)
    for place, section in partitions(plan):
        if isinstance(section.folds, list):
            yield from _cover(
                [x for fold in section.folds for x in fold], labels, (*place, "folds")
            )
        elif section.folds is not None and section.folds > len(labels):
            problem = f"{section.folds} folds cannot be made of {len(labels)} baskets."
            yield Mistake((*place, "folds"), problem, f"Give at most {len(labels)}.")
    simulation = plan.simulation
    if simulation is not None and (for_design or simulation.sizes is None):
        yield from scenario_mistakes(plan, len(labels))
        if simulation.curve is not None:
            yield from _unknown(
                [simulation.curve.basket], labels, ("simulation", "curve", "basket")
            )
    if not for_design:
        yield from _work(plan, len(labels))


def _unknown(named: Sequence[str], labels: Sequence[str], path: KeyPath) -> Iterator[Mistake]:
    known = set(labels)
    for label in islice((label for label in named if label not in known), 10):
        yield Mistake(path, f"there is no basket {quoted(label)}.", suggestion(label, labels))


def _cover(named: Sequence[str], labels: Sequence[str], path: KeyPath) -> Iterator[Mistake]:
    yield from _unknown(named, labels, path)
    covered = set(named)
    if left_out := [label for label in labels if label not in covered]:
        yield Mistake(path, f"leaves out {listed(left_out)}.", "List every basket.")


def _work(plan: Plan, baskets: int) -> Iterator[Mistake]:
    computation, models = plan.computation, len(plan.models) + count_alternatives(plan)
    draws = computation.chains * computation.draws
    if computation.engine == "stan" and models * baskets * draws > limits.STAN_DRAWS:
        problem = (
            f"{models} models and alternatives × {baskets:,} baskets × {draws:,} draws "
            f"are above the limit of {limits.STAN_DRAWS:,}."
        )
        yield Mistake(("computation",), problem, "Ask for fewer, or use engine: quadrature.")
