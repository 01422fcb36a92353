"""A section for the trial's protocol, written from the plan alone, before there are data."""

from collections.abc import Iterable, Iterator

from loboo_stan.bundle import Bundle
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.lock import LockStatus
from loboo_stan.plan.schema import Plan
from loboo_stan.report.document import Block, Document, Paragraph
from loboo_stan.report.document.text import counted, named, quoted
from loboo_stan.report.formats import markdown, word
from loboo_stan.report.protocol import baskets, characteristics, priors
from loboo_stan.report.sections import (
    computation,
    design,
    methods,
    models,
    new_baskets,
    provenance,
    reading,
)
from loboo_stan.report.sections.view import section, subsection
from loboo_stan.report.simulation import Simulated, Study
from loboo_stan.results.settings import settings
from loboo_stan.version import __version__


def render(
    plan: Plan, lock_status: LockStatus, simulated: Bundle | None = None
) -> dict[str, bytes]:
    """The same text as Markdown and as Word, by file suffix."""
    content = document(plan, lock_status, simulated)
    return {".md": markdown.render(content), ".docx": word.render(content)}


def document(plan: Plan, lock_status: LockStatus, simulated: Bundle | None = None) -> Document:
    fixed = settings(plan.computation)
    study = None if simulated is None else Study(Simulated.of(simulated), plan)
    body: dict[str, list[Iterable[Block]]] = {
        "Summary": [_synopsis(plan), characteristics.opening(study) if study else ()],
        "Estimand": [methods.estimand(plan)],
        "Baskets": [
            baskets.blocks(plan),
            subsection("Patients counted", methods.patients_counted(plan)),
        ],
        "Models and priors" if len(plan.models) > 1 else "Model and priors": [
            [models.notation(plan)],
            *(models.blocks(plan, name) for name in plan.models),
            subsection("What the priors imply", priors.blocks(plan)),
        ],
        "Estimation and decisions" if plan.decision or plan.design else "Estimation": [
            methods.estimates(plan),
            subsection("Stopping rules", design.stopping_rules(plan), design.as_counts(plan)),
        ],
        "Checking the model": [
            methods.held_out(plan, fixed),
            subsection("What is reported", methods.checks(plan)),
            subsection("How the checks are read", reading.guide(plan), reading.limits(plan)),
        ],
        "New baskets": [new_baskets.planned(plan)],
        "Sensitivity analyses": [methods.sensitivity_analyses(plan)],
        "Operating characteristics": [characteristics.blocks(study) if study else ()],
    }
    appendices: dict[str, list[Iterable[Block]]] = {
        "The simulation in detail": [
            characteristics.appendix(study, simulated.provenance) if study and simulated else ()
        ],
        "Further checks and computation": [
            methods.other_checks(plan, fixed),
            computation.blocks(plan, fixed),
        ],
        "Record of the plan": [_record(lock_status)],
    }
    blocks = [
        block
        for parts in (body, appendices)
        for heading, part in parts.items()
        for block in section(heading, *part, appendix=parts is appendices)
    ]
    state = provenance.BRIEF_LOCK_STATES[lock_status.state]
    state = "Draft: the plan is not locked." if lock_status.state == "unlocked" else state
    subtitle = f"Statistical analysis plan. {state}"
    return Document(plan.title or "Basket trial analysis", subtitle, blocks)


def _synopsis(plan: Plan) -> Iterator[Paragraph]:
    (name, primary), *others = plan.models.items()
    which = f"of {len(plan.baskets)} baskets" if plan.baskets else "basket"
    kind = models.kind_of(primary) + f" ({quoted(name)})" * bool(others)
    said = [
        f"The primary analysis estimates the {endpoint_of(plan).wording.mean} in each {which} "
        f"under {kind}."
    ]
    if primary.structure in ("exchangeable", "exnex"):
        said.append("This lets the baskets borrow strength from each other.")
    if others:
        names = [name for name, _ in others]
        said.append(f"It is compared with model{'s' * (len(names) > 1)} {named(names)}.")
    if plan.design:
        said.append(f"Each basket has {counted(len(plan.design.looks), 'interim look')}.")
    if plan.decision:
        said.append(design.decision_rule(plan))
    said.append(
        "The model is checked by hiding each basket's outcome, predicting it from the rest, and "
        "setting the prediction against what was observed."
    )
    yield Paragraph(" ".join(said))


def _record(status: LockStatus) -> Iterator[Block]:
    yield Paragraph(
        f"This text was written by loboo_stan {__version__} from the machine-readable plan that "
        f"the analysis follows. {provenance.lock_state(status.state, len(status.history))} Its "
        "SHA-256 hash is:"
    )
    yield Paragraph(status.hash)
    yield Paragraph(
        "Once the plan is locked, any change to it is an amendment, which is recorded with its "
        "reason. The report of the analysis states the hash of the plan that it followed."
    )
    yield from provenance.lock_history(status.history)
    yield Paragraph(provenance.WHAT_A_LOCK_CANNOT_PROVE, style="note")
