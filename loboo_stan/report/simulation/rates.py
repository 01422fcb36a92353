"""The body's tables: decisions, stops and the held-out check."""

from collections.abc import Iterator

from loboo_stan.records.simulation import Characteristics
from loboo_stan.report.document import Table
from loboo_stan.report.rounding import percent
from loboo_stan.report.simulation import calibration, printing, scenarios
from loboo_stan.report.simulation.scenarios import NOT_DEFINED, Measure
from loboo_stan.report.simulation.view import Simulated

ALWAYS = 0.995
MET = Measure(
    "Rule met",
    "success",
    whole={"Family-wise error": "family_wise_error", "Any true success": "any_true_success"},
)
OUTSIDE = Measure("Fell outside", "outside_interval", whole={"Any basket": "any_outside"})
TESTABLE = [Measure(f"Could fall {side}", f"could_fall_{side}") for side in ("below", "above")]


def opening(view: Simulated) -> Iterator[Table]:
    return decisions(view) if view.plan.decision else check(view)


def decisions(view: Simulated, rule: str = "") -> Iterator[Table]:
    """Under a second `rule`, the notes are not repeated."""

    def too_high(found: Characteristics) -> bool:
        return bool(view.adopted) and calibration.family_wise_exceeds(view, found)

    found = [each for model in view.models for _, each in view.under(model)]
    notes = []
    if any(rates.null is not None for each in found for rates in each.baskets):
        notes.append(
            "The rate is the power of an active basket, and the type I error of any other. The "
            "family-wise error is how often any null basket meets the rule, and any true success "
            f"how often any active one does ({NOT_DEFINED} if there is none)."
        )
    if notes and any(each.baskets[0].truth is None for each in found):
        notes.append("Where true values are drawn, the rate is of all trials.")
    if (wanted := view.simulation.calibrate) and any(map(too_high, found)):
        notes.append(f"Errors above the target of {percent(wanted.error_rate)} are in bold.")
    title = "Type I error and power: how often" if notes else "How often"
    return scenarios.table(
        view,
        f"{title} each basket meets {rule or view.rule}",
        [MET],
        *(() if rule else notes),
        scenarios.precision(view, MET),
        controls=True,
        marked=too_high,
    )


def stopping(view: Simulated) -> Iterator[Table]:
    looks = view.plan.design.looks if view.plan.design else []
    stops = [
        Measure(f"{cause.title()} stop", f"stopped_{cause}")
        for cause in ("futility", "efficacy")
        if any(getattr(look, cause) for look in looks)
    ]
    stops.append(Measure("Closed early", "closed_early"))
    if not any(scenarios.occurs(view, each) for each in stops):
        return iter(())
    size = Measure(f"Mean {size_name(view)}", "mean_size", printing.amount, {"Total": "mean_size"})
    title = "How often each basket ends early, and its mean size"
    note = "Closed early: still open when accrual closed." * bool(scenarios.occurs(view, stops[-1]))
    return scenarios.table(view, title, [*stops, size], note, scenarios.precision(view, *stops))


def size_name(view: Simulated) -> str:
    return "treated " * bool(view.endpoint.control_roles) + view.endpoint.wording.size


def check(view: Simulated) -> Iterator[Table]:
    """A side on which every basket could always have fallen needs no rows."""

    def limited(measure: Measure) -> bool:
        found = (n for m in view.models for _, each in view.under(m) for n in measure.of(each))
        return any(number and number.value < ALWAYS for number in found)

    sides = list(filter(limited, TESTABLE))
    notes = [
        "For a basket like the others, falling outside is a false alarm. For one that differs, it "
        "is a detection."
    ]
    if sides:
        notes.append("A basket could fall on a side if any possible outcome lay beyond that end.")
    return scenarios.table(
        view,
        f"How often each basket falls outside its held-out {view.interval}",
        [OUTSIDE, *sides],
        *notes,
        scenarios.precision(view, OUTSIDE, *sides),
        controls=view.plan.decision is None,
    )
