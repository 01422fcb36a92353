"""An interim analysis: what the rules say now, and where the trial is likely to end."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from loboo_stan.baskets import Baskets
from loboo_stan.checks.rules import could_cross
from loboo_stan.engines.effect_draws import draw_effects
from loboo_stan.engines.quadrature.engine import QuadratureEngine, unsupported
from loboo_stan.errors import Fault, InputError
from loboo_stan.folds.seeds import derive_seed
from loboo_stan.model import variants
from loboo_stan.model.course import BasketHistory
from loboo_stan.model.design import ProbabilityRule, StoppingRules, stopping_rules
from loboo_stan.model.variants import FULL, Variant
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.plan import Plan
from loboo_stan.plan.columns import has_fixed_controls
from loboo_stan.records.interim import Interim, InterimBasket, Status
from loboo_stan.records.stopping import BasketCourse
from loboo_stan.results.count_bounds import CountBounds, look_bounds
from loboo_stan.results.stopping import Histories

FUTURES = 40_000
"""A predictive probability then has a standard error of at most 0.0025."""
AT_ONCE = 20_000
BATCHES = FUTURES // AT_ONCE
CHANCES = ("probability", "futility_probability", "efficacy_probability")
GOING_ON = ("continue", "undetermined", "not_reached", "complete")


def up_to(plan: Plan, look: int | None) -> Plan:
    """The design as far as a look, which is the one that the data so far are checked under."""
    if look is None or (design := plan.design) is None:
        return plan
    so_far = {"size": design.looks[look - 1].size, "looks": design.looks[: look - 1]}
    return plan.model_copy(update={"design": design.model_copy(update=so_far)})


@dataclass(frozen=True)
class Monitoring:
    """One trial at one look."""

    plan: Plan
    look: int
    primary: Variant
    rules: StoppingRules
    trial: Histories
    histories: list[BasketHistory]
    """With the rules by count as their only bounds."""

    @classmethod
    def of(cls, plan: Plan, baskets: Baskets, look: int) -> "Monitoring":
        """Refuses a look that cannot be taken."""
        primary = variants.planned(plan, baskets)[0]
        if (rules := stopping_rules(plan, primary.description)) is None:
            raise InputError(Fault("The plan has no looks.", "Add a `design`, or name no look."))
        if look not in range(1, len(rules.looks) + 1):
            remedy = f"Looks are numbered from 1, and the last is {len(rules.looks)}."
            raise InputError(Fault(f"The design has no look {look}.", remedy))
        if primary.stated.program is not None:
            problem = "An interim analysis fits the primary model many times, but it is a program."
            raise InputError(Fault(problem, "Put a built-in model first."))
        if reason := unsupported(primary.model):
            problem = f"An interim analysis fits the primary model many times, but {reason}."
            raise InputError(Fault(problem, "Use fewer covariates in the primary model."))
        trial = Histories(rules, baskets, primary.model.endpoint)
        bounds = [
            [look_bounds(each, row, rules.better, None) for each in rules.looks]
            for row in range(len(baskets.labels))
        ]
        histories = trial.of(bounds)
        if all(each.reached != look for each in histories):
            remedy = "Give each basket's data so far, and the number of the look that they are at."
            raise InputError(Fault(f"No basket has the size of look {look}.", remedy))
        primary = primary.with_data(primary.everything, primary.folder)
        return cls(plan, look, primary, rules, trial, histories)

    def interim(
        self, courses: list[BasketCourse], on_batch: Callable[[], None] = lambda: None
    ) -> tuple[Interim, list[str]]:
        """With any failure. `courses` are those under the design up to this look."""
        try:
            under = CountBounds(self.primary, self.rules.better)
            rows = [self._now(row, course, under) for row, course in enumerate(courses)]
            return self._with_prediction(rows, on_batch), []
        except UnresolvedError as error:
            failure = f"The interim analysis cannot be had, as {error}."
            return Interim(self.look, [], 0, 0.0, {}), [failure]

    def _now(self, row: int, course: BasketCourse, under: CountBounds) -> InterimBasket:
        data, history, final = self.trial.baskets, self.histories[row], self.primary.final_rule
        found: dict[str, tuple[float, float]] = {}
        if final is not None and final.threshold is not None:
            found[CHANCES[0]] = under.chance(data.outcome, data.size, row, final.threshold[row])
        if (look := self.judged_at(row, course)) is not None:
            rules = self.rules.looks[look - 1]
            counts, sizes = self.trial.at_look(rules)
            given = ~np.isnan(counts) & self.trial.binomial
            then = np.where(given, counts, data.outcome), np.where(given, sizes, data.size)
            for name, rule in zip(CHANCES[1:], (rules.futility, rules.efficacy), strict=True):
                if rule is not None:
                    found[name] = under.chance(*then, row, rule.threshold[row])
        record = InterimBasket(
            basket=course.basket,
            observed=history.outcome,
            size=history.size,
            status="continue",
            look=look or course.look,
            uncertain=False,
            predictive_probability=None,
            mcse={name: error for name, (_, error) in found.items()},
            **{name: found[name][0] if name in found else None for name in CHANCES},
        )
        status, uncertain = self.status(row, course, record)
        return replace(record, status=status, uncertain=uncertain)

    def judged_at(self, row: int, course: BasketCourse) -> int | None:
        """This look or, for a basket that is ahead of the rest, the last that it has reached."""
        reached = self.histories[row].reached
        due = course.stopped is None and self.look <= reached <= len(self.rules.looks)
        return reached if due else None

    def status(self, row: int, course: BasketCourse, now: InterimBasket) -> tuple[Status, bool]:
        """From the basket's probabilities, with whether their errors could change it."""
        history = self.histories[row]
        if course.stopped is not None:
            return "stopped", False
        if (look := self.judged_at(row, course)) is None:
            return "not_reached" if history.reached < self.look else "complete", False
        rules, uncertain = self.rules.looks[look - 1], False
        chances: list[Floats | None] = []
        for name, rule in zip(CHANCES[1:], (rules.futility, rules.efficacy), strict=True):
            chances.append(None if rule is None else np.array(getattr(now, name)))
            if isinstance(rule, ProbabilityRule):
                uncertain |= bool(could_cross(getattr(now, name), rule.cut_off, now.mcse[name]))
        own = replace(rules, responders=None if rules.responders is None else rules.responders[row])
        futile, efficacious = own.stops(np.array(history.count_range(look - 1)), *chances)
        if futile.any():
            return "futility" if futile.all() else "undetermined", uncertain
        return "efficacy" if efficacious.all() else "continue", uncertain

    def _with_prediction(self, rows: list[InterimBasket], on_batch: Callable[[], None]) -> Interim:
        from loboo_stan.conduct.continuation import carry_forward  # slow to load

        if (final := self.primary.final_rule) is None:
            return Interim(self.look, rows, 0, 0.0, {})
        still_open = np.array([each.status in GOING_ON for each in rows])
        futures = FUTURES if still_open.any() else 0
        met, borderline = np.zeros(len(rows)), 0
        if isinstance(posterior := QuadratureEngine(self.primary).posterior(FULL), str):
            raise UnresolvedError(posterior)
        now, end = zip(
            *((h.information(h.size), h.final_information) for h in self.histories), strict=True
        )
        settled = posterior.resolving(sum(end) / sum(now))
        done = np.array([min(each.reached, len(self.rules.looks)) for each in self.histories])
        for first in range(0, futures, AT_ONCE):
            seed = derive_seed(self.plan.computation.seed, "interim", self.look, first)
            theta = draw_effects(settled, rng := np.random.default_rng(seed), AT_ONCE)
            given = self.primary, self.rules, final, done, still_open, theta, rng
            found = carry_forward(*given, controls_grow=not has_fixed_controls(self.plan))
            for problem in found.course.problems.values():
                raise UnresolvedError(f"a simulated future could not be judged ({problem})")
            met += found.met.sum(axis=0)
            borderline += int(found.course.uncertain.sum())
            on_batch()
        for row, each in enumerate(rows):
            if each.status != "stopped":
                chance, error = float(each.status == "efficacy"), 0.0
                if still_open[row]:
                    chance, error = _share(met[row], futures)
                mcse = each.mcse | {"predictive_probability": error}
                rows[row] = replace(each, predictive_probability=chance, mcse=mcse)
        share, error = _share(borderline, futures) if futures else (0.0, 0.0)
        return Interim(self.look, rows, futures, share, {"borderline": error})


def _share(count: float, futures: int) -> tuple[float, float]:
    """With its standard error, which is not 0 even if every future agrees."""
    smoothed = (count + 1) / (futures + 2)
    return float(count / futures), math.sqrt(smoothed * (1 - smoothed) / futures)
