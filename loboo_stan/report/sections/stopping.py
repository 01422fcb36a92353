"""How each basket fared under the stopping rules."""

from collections.abc import Iterator

from loboo_stan.plan.schema import Plan
from loboo_stan.records.analysis import Results
from loboo_stan.records.stopping import BasketCourse
from loboo_stan.report.columns import words
from loboo_stan.report.document import Block, Paragraph, Table
from loboo_stan.report.document.text import named
from loboo_stan.report.rounding import MISSING
from loboo_stan.report.sections import design

_UNDER = {
    "design": "the design",
    "looks_passed": "its looks and actual size",
    "actual_size": "its actual size",
}
_AT_ACTUAL_SIZE = "Predicted at the actual size, as if that had been fixed"
_WHY = {
    "endpoint": "the check allows for stopping only with responders in a single arm",
    "counts_not_given": "a rule borrows, and the other baskets' responders at its look are not "
    'given (as the look\'s "observed")',
}


def blocks(plan: Plan, results: Results) -> Iterator[Block]:
    if results.stopping is None or not results.stopping.baskets[0].bounds:
        return
    yield from table(results)
    courses = results.stopping.baskets
    columns = design.bound_columns(plan, [each.bounds for each in courses])
    if (cells := {cell for column in columns for cell in column.cells}) - {MISSING}:
        notes = ["Responders / patients that stop a basket, given the other baskets at that look."]
        notes += [f"{MISSING}: their counts are not given."] * (MISSING in cells)
        notes += [design.UNCERTAIN_BOUND] * any("*" in cell for cell in cells)
        labels = words("Basket", (each.basket for each in courses))
        yield Table("The rules as counts in this trial", [labels, *columns], notes)


def table(results: Results) -> Iterator[Table]:
    if results.stopping is None:
        return
    courses = results.stopping.baskets
    notes = []
    if any(each.stopped == "unknown" for each in courses):
        notes.append(
            "Cause unknown: the look has both rules, and the data do not tell which applied. The "
            "final rule judges such a basket."
        )
    if not results.interim and any(not (c.followed_design or c.stopped) for c in courses):
        notes.append("The final rule judges a basket that left the design without being stopped.")
    yield Table(
        "Each basket under the stopping rules" + " before this look" * bool(results.interim),
        [
            words("Basket", (each.basket for each in courses)),
            words("Stopped", map(_stop, courses)),
            words("Followed the design", ("yes" if c.followed_design else "no" for c in courses)),
            words("Predicted under", (_UNDER[each.predicted_under] for each in courses)),
        ],
        notes,
    )


def _stop(course: BasketCourse) -> str:
    cause = "cause unknown" if course.stopped == "unknown" else course.stopped
    return f"look {course.look}, {cause}" if course.stopped else "no"


def caveats(results: Results) -> Iterator[str]:
    """Which baskets are not predicted under the design, and why."""
    courses = results.stopping.baskets if results.stopping else []
    if left := [each.basket for each in courses if not each.followed_design]:
        yield (
            f"† The design{' up to this look' * bool(results.interim)} cannot have given the "
            f"outcome of {named(left)}, so the actual size enters the prediction."
        )
    for reason, why in _WHY.items():
        if labels := [each.basket for each in courses if each.reason == reason]:
            which = "every basket" if len(labels) == len(courses) else named(labels)
            yield f"{_AT_ACTUAL_SIZE}: {which}, because {why}. P-values may then mislead."


def sentences(results: Results) -> Iterator[str]:
    if results.stopping is None:
        return
    causes = {"futility": "for futility", "efficacy": "for efficacy", "unknown": "by either rule"}
    stops = [
        f"Stopped {words}: {named(labels)}."
        for cause, words in causes.items()
        if (labels := [each.basket for each in results.stopping.baskets if each.stopped == cause])
    ]
    yield from stops or ["No basket was stopped early."] * (not results.interim)
    if any(map(_is_inferred, results.stopping.baskets)):
        yield "A stop is inferred from where the basket ended, and not checked against the rule."


def _is_inferred(course: BasketCourse) -> bool:
    if course.look is None:
        return False
    bound = course.bounds[course.look - 1]
    return bound.at_most is None or bound.at_least is None


def reminder(results: Results) -> Iterator[Paragraph]:
    """Data from a look, run as final, would pass for a trial whose baskets were all stopped."""
    courses = results.stopping.baskets if results.stopping and not results.interim else []
    if courses and all(each.stopped or not each.followed_design for each in courses):
        yield Paragraph(
            "No basket ended at its planned size, and this is the final analysis. If the trial is "
            "still open, ask for the interim one with `--look`.",
            warning=True,
        )
