"""Each basket's course, and the outcomes that it is predicted over, from its bounds and data."""

from collections.abc import Iterator

from loboo_stan.baskets import Baskets
from loboo_stan.folds.masking import Description
from loboo_stan.model.course import Course
from loboo_stan.model.design import stopping_rules
from loboo_stan.model.sampling_plan import WithLooks
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.records.analysis import ModelResults, Results
from loboo_stan.records.held_out import END_SIZES
from loboo_stan.records.interim import Interim
from loboo_stan.records.stopping import BasketCourse
from loboo_stan.results.interim import GOING_ON, Monitoring, up_to
from loboo_stan.results.stopping import Histories
from loboo_stan.workflows.derived.rules import each_of, equal, follow


def of_stopping(plan: Plan, baskets: Baskets, results: Results) -> Iterator[str]:
    so_far = up_to(plan, results.interim.look if results.interim else None)
    rules, stored = stopping_rules(so_far, Description.of(baskets)), results.stopping
    yield from equal("whether stopping exists", stored is not None, rules is not None)
    courses: dict[str, Course] = {}
    if rules is not None and stored is not None:
        trial = Histories(rules, baskets, endpoint_of(plan))
        found = trial.courses([each.bounds for each in stored.baskets])
        courses = dict(zip(baskets.labels, found, strict=True))
        for record, course in zip(stored.baskets, found, strict=True):
            yield from follow(f"stopping.baskets[{record.basket}]", record, **vars(course.record))
        if results.interim is not None and (results.interim.baskets or not results.failures):
            yield from _of_interim(plan, baskets, results.interim, stored.baskets)
    for name, model in results.models.items():
        yield from _of_model(f"models.{name}", model, courses)


def _of_model(place: str, model: ModelResults, courses: dict[str, Course]) -> Iterator[str]:
    outcomes = {}
    for label, course in courses.items():
        if course.looks is not None:
            looks = WithLooks.of(course.looks)
            outcomes[label] = looks.responders.tolist(), looks.size.tolist()
    for check in model.baskets:
        where = f"{place}.baskets[{check.basket}]"
        followed = courses[check.basket].record.followed_design if courses else None
        yield from follow(where, check, followed_design=followed)
        lists = outcomes.get(check.basket, (None, None))
        for key, expected in zip(("responders", "sizes"), lists, strict=True):
            listed = getattr(check.distribution, key, None)
            yield from equal(f"{where}.distribution.{key}", listed, expected)
        yield from _of_ends(where, check, outcomes.get(check.basket))
    for ways in model.approaches:
        for approach, each in vars(ways).items():
            if approach != "basket" and each is not None:
                where = f"{place}.approaches[{ways.basket}].{approach}"
                yield from _of_ends(where, each, outcomes.get(ways.basket))


def _of_ends(
    place: str, check: object, outcomes: tuple[list[int], list[int]] | None
) -> Iterator[str]:
    for key in END_SIZES:
        end = getattr(check, key.removesuffix("_size")), getattr(check, key)
        if outcomes is None:
            yield from equal(f"{place}.{key}", end[1], None)
        elif end not in zip(*outcomes, strict=True):
            yield f"{place}.{key} does not go with an outcome that the looks allow"


def _of_interim(
    plan: Plan, baskets: Baskets, interim: Interim, courses: list[BasketCourse]
) -> Iterator[str]:
    trial = Monitoring.of(plan, baskets, interim.look)
    yield from each_of("interim.baskets", interim.baskets, "basket", baskets.labels)
    for row, (each, course) in enumerate(zip(interim.baskets, courses, strict=True)):
        place, look = f"interim.baskets[{each.basket}]", trial.judged_at(row, course) or course.look
        status, uncertain = trial.status(row, course, each)
        yield from follow(place, each, status=status, uncertain=uncertain, look=look)
        if plan.decision is not None and status not in GOING_ON:
            settled = {"futility": 0.0, "efficacy": 1.0}.get(status)
            yield from follow(place, each, predictive_probability=settled)
