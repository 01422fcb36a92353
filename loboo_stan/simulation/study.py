"""A whole simulation: which trials are needed, and the results that their tallies add up to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pydantic_core

from loboo_stan.baskets import Baskets
from loboo_stan.plan import Plan
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.records.simulation import Audit, Characteristics, CurvePoint, SimulationResults
from loboo_stan.results import Progress
from loboo_stan.simulation.audit import audit
from loboo_stan.simulation.calibration import STEPS, Search, refuse_without_nulls
from loboo_stan.simulation.chunks import Chunk, Done, chunks_of, work
from loboo_stan.simulation.design import Design
from loboo_stan.simulation.findings import Stored
from loboo_stan.simulation.rates import characteristics
from loboo_stan.simulation.running import Runner, in_order
from loboo_stan.simulation.running.saved import Saved
from loboo_stan.simulation.tally import Tally
from loboo_stan.simulation.trials import Case, count, is_exact
from loboo_stan.version import FORMAT

if TYPE_CHECKING:
    from loboo_stan.toolchain import Program


@dataclass(frozen=True)
class Study:
    plan: Plan
    baskets: Baskets
    results: SimulationResults
    sampled: dict[str, Stored]
    """What Stan found, by its path in the bundle."""
    programs: tuple["Program", ...] = ()

    def fit_files(self) -> Iterator[tuple[str, bytes]]:
        for path, stored in self.sampled.items():
            yield path, pydantic_core.to_json(stored) + b"\n"


def simulate(
    design: Design, runner: Runner, saved: Saved | None = None, progress: Progress | None = None
) -> Study:
    programs: tuple[Program, ...] = ()
    refuse_without_nulls(design)
    if design.audited or "stan" in design.engines.values():
        from loboo_stan.toolchain import compiled

        programs = (compiled(endpoint_of(design.plan).program),)
    if saved is not None:
        saved.announce()
    totals = _Totals(design, runner, saved, progress)
    return Study(design.plan, design.baskets, totals.results(), totals.sampled, programs)


def replay(design: Design, read: Callable[[str], bytes]) -> Study:
    """The same with what Stan found taken from a bundle, so that no compiler is needed."""

    def runner(design: Design, chunks: Sequence[Chunk]) -> Iterator[tuple[Chunk, Done]]:
        return ((chunk, work(design, chunk, read)) for chunk in chunks)

    totals = _Totals(design, runner, None, None)
    return Study(design.plan, design.baskets, totals.results(), totals.sampled)


@dataclass
class _Totals:
    design: Design
    runner: Runner
    saved: Saved | None
    progress: Progress | None
    finished: int = 0
    tallies: dict[tuple[Case, str], Tally] = field(default_factory=lambda: defaultdict(Tally))
    sampled: dict[str, Stored] = field(default_factory=dict)
    audited: dict[tuple[str, str], tuple[list[Stored], list[Stored]]] = field(default_factory=dict)
    """By scenario and model: what quadrature found, and what Stan did."""

    def results(self) -> SimulationResults:
        design, plan, simulation = self.design, self.design.plan, self.design.simulation
        wanted, curve = simulation.calibrate, simulation.curve
        scenarios = [Case("scenario", name) for name in design.scenarios]
        values = dict.fromkeys(curve.values) if curve else {}
        points = {value: Case("curve", curve.scenario, value) for value in values if curve}
        searched = [Case("calibration", name) for name in design.calibration_scenarios]
        total = sum(count(design, case) for case in (*searched, *scenarios, *points.values()))
        total += len(scenarios) * design.audited
        searches = {}
        if wanted is not None:
            self._add(searched, {}, total)
            for name in plan.models:
                tallies = [(self.tallies[c, name], is_exact(design, c)) for c in searched]
                searches[name] = Search.of(wanted, tallies)
        chosen = {name: s.probability.value for name, s in searches.items() if s.probability}
        self._add([*scenarios, *points.values()], chosen, total)
        found = {case.scenario: self._models(case) for case in scenarios}
        audits = [audit(design, *names, *sides) for names, sides in self.audited.items()]
        return SimulationResults(
            format=FORMAT,
            title=plan.title,
            endpoint=plan.endpoint.type,
            interval=plan.checks.interval,
            scheme=plan.holdout.scheme,
            engines=design.engines,
            simulation=found,
            curve=[CurvePoint(value, self._models(case)) for value, case in points.items()],
            calibration=[
                search.confirmed(wanted, name, [found[case.scenario][name] for case in searched])
                for name, search in searches.items()
                if wanted
            ],
            audit=audits,
            failures=[
                *self._failed_fits(),
                *_uncalibrated(design, searches.keys() - chosen),
                *_failed_audits(audits),
            ],
        )

    def _add(self, cases: list[Case], calibrated: dict[str, float], total: int) -> None:
        chunks = [
            chunk
            for number, case in enumerate(cases, start=1)
            for chunk in chunks_of(self.design, case, f"{case.purpose}-{number}", calibrated)
        ]

        def note(chunk: Chunk) -> None:
            self.finished += chunk.stop - chunk.start
            if self.progress is not None:
                self.progress(self.finished, total)

        with closing(in_order(self.design, chunks, self.runner, self.saved, note)) as arriving:
            for chunk, done in zip(chunks, arriving, strict=True):
                for model, tally in done.tallies.items():
                    self.tallies[chunk.case, model] += tally
                self.sampled |= {chunk.path(self.design, m): s for m, s in done.sampled.items()}
                for side, found in enumerate((done.to_audit, done.sampled if chunk.audit else {})):
                    for model, stored in found.items():
                        sides = self.audited.setdefault((chunk.case.scenario, model), ([], []))
                        sides[side].append(stored)

    def _models(self, case: Case) -> dict[str, Characteristics]:
        models = self.design.plan.models
        return {m: characteristics(self.design, case, self.tallies[case, m]) for m in models}

    def _failed_fits(self) -> Iterator[str]:
        for (case, model), tally in self.tallies.items():
            where = {
                "scenario": f"scenario {case.scenario!r}",
                "curve": f"the curve at {case.value}",
                "calibration": f"the calibration in {case.scenario!r}",
            }[case.purpose]
            if failed := tally.count("failed"):
                trials = count(self.design, case)
                yield f"Model {model!r}, {where}: {failed} of {trials} trials could not be fitted."
            yield from (f"Model {model!r}, {where}, {problem}." for problem in tally.problems)


def _uncalibrated(design: Design, models: Iterable[str]) -> Iterator[str]:
    remedy = "Allow a higher rate, or borrow less."
    if design.rules is not None and any(look.efficacy for look in design.rules.looks):
        remedy = "Allow a higher rate, borrow less, or make the efficacy rules stricter."
    for model in sorted(models):
        yield (
            f"Model {model!r}: no decision probability up to {1 - 1 / STEPS} gave the wanted "
            f"error rate. {remedy}"
        )


def _failed_audits(audits: list[Audit]) -> Iterator[str]:
    for each in audits:
        where = f"Model {each.model!r}, audit of scenario {each.scenario!r}"
        if each.failed:
            yield f"{where}: {each.failed} of {each.failed + each.trials} trials failed."
        if each.disagreements:
            yield f"{where}: Stan and quadrature disagree on {each.disagreements} values."
