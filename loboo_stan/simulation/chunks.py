"""The units of work. They follow from the plan alone, so results cannot depend on who does them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter, ValidationError

from loboo_stan.engines.quadrature.conjugate import is_conjugate
from loboo_stan.errors import UntrustedResultError
from loboo_stan.results.analysis import linear_algebra
from loboo_stan.simulation import calibration
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.findings import Findings, Stored
from loboo_stan.simulation.fitting import by_quadrature, by_stan
from loboo_stan.simulation.tally import Tally, best_models, decisions, tally
from loboo_stan.simulation.trials import Case, Trials, count, draw, enumerated, is_exact

MOST_TRIALS = 10_000
MOST_OUTCOMES = 60_000
LONGER_WITH_LOOKS = 2.5
"""Each look has a grid of its own to pay for."""
MOST_ENTRIES = 3_000_000
"""Of a chunk's patients, or of its baskets at all of their looks."""
TRIALS_WITH_COVARIATES = 5_000
TRIALS_WITH_STAN = 10


@dataclass(frozen=True)
class Chunk:
    case: Case
    folder: str
    """Names the case, and whether this is its audit, in file names."""
    start: int
    stop: int
    audit: bool = False
    """These trials are only refitted with Stan."""
    calibrated: dict[str, float] = field(default_factory=dict)
    """By model, a second decision probability to apply."""

    @property
    def name(self) -> str:
        return f"{self.folder}/trials-{self.start + 1}-{self.stop}.json"

    def path(self, design: Design, model: str) -> str:
        """Of what Stan found, in the bundle."""
        return f"fits/{design.variants[model].folder}/{self.name}"


@dataclass(frozen=True)
class Done:
    """All by model."""

    tallies: dict[str, Tally]
    sampled: dict[str, Stored]
    """What Stan found, which only a compiler could find again."""
    to_audit: dict[str, Stored]


def chunks_of(
    design: Design, case: Case, folder: str, calibrated: dict[str, float]
) -> Iterator[Chunk]:
    end, size = count(design, case), _size(design)
    for start in range(0, end, size):
        yield Chunk(case, folder, start, min(start + size, end), calibrated=calibrated)
    end = design.audited if case.purpose == "scenario" else 0
    for start in range(0, end, TRIALS_WITH_STAN):
        yield Chunk(case, f"{folder}-audit", start, min(start + TRIALS_WITH_STAN, end), True)


def _size(design: Design) -> int:
    if "stan" in design.engines.values():
        return TRIALS_WITH_STAN
    models = [variant.model for variant in design.variants.values()]
    slow = any(len(each.structure.names) > 1 and not is_conjugate(each) for each in models)
    baskets = len(design.baskets.labels)
    most = min(MOST_TRIALS, MOST_OUTCOMES // baskets)
    if design.checks_know_rules:
        most = int(most * LONGER_WITH_LOOKS)
    depth = max(design.sizes.max(), design.sizes.size) if design.timing else len(design.sizes)
    most = min(most, max(int(MOST_ENTRIES / (baskets * depth)), 1))
    return min(most, TRIALS_WITH_COVARIATES) if slow else most


def work(design: Design, chunk: Chunk, read: Callable[[str], bytes] | None = None) -> Done:
    """With `read`, what Stan found is taken from a bundle."""
    exact, audited = is_exact(design, chunk.case), 0
    trials_of = enumerated if exact and not chunk.audit else draw
    trials = trials_of(design, chunk.case, chunk.start, chunk.stop)
    # An audit refits trials that were drawn, so under enumeration it has to fit them both ways.
    if chunk.case.purpose == "scenario" and chunk.audit == exact:
        audited = max(design.audited - chunk.start, 0)
    done, found, alone = Done({}, {}, {}), {}, {}
    with linear_algebra().limit(limits=1):
        for model, engine in design.engines.items():
            if engine == ("quadrature" if chunk.audit else "stan"):
                found[model], alone[model] = (
                    _sampled(design, chunk, model, trials, read),
                    len(trials),
                )
                done.sampled[model] = Stored.of(trials.outcome, found[model])
            if engine == "quadrature" and (audited or not chunk.audit):
                found[model], alone[model] = by_quadrature(design, model, trials)
                if audited:
                    done.to_audit[model] = Stored.of(trials.outcome[:audited], found[model])
        if not chunk.audit:
            done.tallies.update(_tallies(design, chunk, trials, found, alone))
    return done


def _sampled(
    design: Design, chunk: Chunk, model: str, trials: Trials, read: Callable[[str], bytes] | None
) -> Findings:
    if read is None:
        return by_stan(design, model, trials)
    path = chunk.path(design, model)
    try:
        stored = TypeAdapter(Stored).validate_json(read(path))
    except ValidationError as error:
        raise UntrustedResultError(f"{path} in the bundle is malformed.") from error
    if stored.outcomes != trials.outcome.tolist():
        raise UntrustedResultError(f"{path} does not hold the trials that the plan's seed gives.")
    return stored.findings()


def _tallies(
    design: Design, chunk: Chunk, trials: Trials, found: dict[str, Findings], alone: dict[str, int]
) -> Iterator[tuple[str, Tally]]:
    wanted = design.simulation.calibrate
    same_data = design.rules is None or not design.rules.needs_fit
    best = best_models(found, trials) if same_data else {}
    for model, findings in found.items():
        sums = best.get(model, {}) | {"alone": alone[model]}
        if (rule := design.variants[model].final_rule) is not None:
            sums |= decisions(design, findings, trials, rule)
            if model in chunk.calibrated:
                rule = replace(rule, cut_off=chunk.calibrated[model])
                sums |= decisions(design, findings, trials, rule, "calibrated_")
        if wanted is not None and chunk.case.purpose == "calibration":
            sums |= calibration.histogram(design, wanted, findings, trials)
        yield model, tally(design, findings, trials, chunk.start, sums)
