"""Checking the installed copy against known answers, and keeping the evidence."""

from dataclasses import replace
from functools import partial

from loboo_stan.bundle.software import running_software
from loboo_stan.bundle.writing import Destination
from loboo_stan.toolchain import compile_programs, program_names
from loboo_stan.workflows.qualify import trials
from loboo_stan.workflows.qualify.known_answers import CASES
from loboo_stan.workflows.qualify.record import Finding, Qualification, record_files
from loboo_stan.workflows.run import Progress, now

ENGINES = ("stan", "quadrature")


def qualify(
    *,
    jobs: int | None = None,
    progress: Progress | None = None,
    destination: Destination | None = None,
) -> Qualification:
    started, programs = now(), compile_programs(program_names())
    steps = [trials.count_interval]
    for engine in ENGINES:
        steps += [partial(trials.known_answers, case, engine, jobs) for case in CASES]
        steps.append(partial(trials.no_leak_and_repeatable, engine))
    findings: list[Finding] = []
    for done, step in enumerate(steps, 1):
        findings += step()
        if progress:
            progress(done, len(steps))
    record = Qualification(started, now(), running_software(programs), tuple(findings))
    if destination is None:
        return record
    return replace(record, path=destination.write(record_files(record)))
