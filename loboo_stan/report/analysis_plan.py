"""The statistical-analysis-plan section, written from the plan alone, before there are data."""

from collections.abc import Iterator

from loboo_stan import results
from loboo_stan.bundle import Bundle
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.lock import LockStatus
from loboo_stan.plan.schema import Plan
from loboo_stan.report.document import Block, Document, Paragraph
from loboo_stan.report.document.text import counted, named, quoted
from loboo_stan.report.formats import markdown, word
from loboo_stan.report.sections import (
    data,
    design,
    implications,
    methods,
    models,
    prior_prediction,
    provenance,
    reading,
)
from loboo_stan.report.sections.view import section
from loboo_stan.report.simulation import quotation
from loboo_stan.results.settings import settings
from loboo_stan.version import __version__


def render(
    plan: Plan, lock_status: LockStatus, simulated: Bundle | None = None
) -> dict[str, bytes]:
    """The same text as Markdown and as Word, by file suffix."""
    content = document(plan, lock_status, simulated)
    return {".md": markdown.render(content), ".docx": word.render(content)}


def document(plan: Plan, lock_status: LockStatus, simulated: Bundle | None = None) -> Document:
    predictions = {name: results.prior_prediction(plan, name) for name in plan.models}
    endpoint = endpoint_of(plan)
    stated = (
        [*models.blocks(plan, name), *implications.blocks(plan, name, p.tau if p else None)]
        for name, p in predictions.items()
    )
    built_in = {name: p for name, p in predictions.items() if plan.models[name].program is None}
    blocks = [
        *section("Purpose", [_purpose(plan)]),
        *section("Baskets and data", data.planned(plan)),
        *section("Models and priors", [models.notation(plan)], *stated),
        *section(
            "What the priors predict before any data",
            prior_prediction.blocks("Model", built_in, endpoint, plan.checks.interval),
            _unknown_weights(plan),
        ),
        *section("Analysis", methods.procedure(plan, settings(plan.computation))),
        *section("The design as counts", design.as_counts(plan)),
        *section("Operating characteristics", quotation(plan, simulated) if simulated else ()),
        *section("How the results will be read", reading.guide(plan), reading.limits(plan)),
        *section("The plan's hash and lock", _lock(lock_status)),
    ]
    subtitle = f"Statistical analysis plan: held-out checks. Written by loboo_stan {__version__}."
    return Document(plan.title or "Basket trial analysis", subtitle, blocks)


def _purpose(plan: Plan) -> Paragraph:
    primary, *others = plan.models
    compared = f", and is compared with {counted(len(others), 'other model')}" if others else ""
    return Paragraph(
        "A hierarchical model lets the baskets of a trial borrow strength from each other. This "
        "section specifies how the baskets will be modelled, and how the model will be checked by "
        "asking whether the other baskets could have predicted each one. Model "
        f"{quoted(primary)} is the primary analysis{compared}."
    )


def _unknown_weights(plan: Plan) -> Iterator[Paragraph]:
    weights = {name: model.exchangeable_weight for name, model in plan.models.items()}
    if names := [name for name, weight in weights.items() if isinstance(weight, str)]:
        yield Paragraph(
            f"Each basket has its own weight in {named(names)}, so here the basket is taken to "
            "be exchangeable."
        )


def _lock(status: LockStatus) -> Iterator[Block]:
    yield Paragraph(f"{provenance.lock_state(status.state, len(status.history))} Its SHA-256 hash:")
    yield Paragraph(status.hash)
    yield Paragraph(
        "Comments, layout and the location of the data file do not change the hash. Once "
        "the plan is locked, a run refuses any change to it until an amendment, with its reason, "
        "has been added to the lock."
    )
    yield from provenance.lock_history(status.history)
    yield Paragraph(provenance.WHAT_A_LOCK_CANNOT_PROVE)
