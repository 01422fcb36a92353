"""Is a bundle whole and consistent? Nothing is written, compiled, executed or fetched."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from loboo_stan.bundle import Bundle, checksums, layout
from loboo_stan.errors import LobooError, UntrustedResultError
from loboo_stan.workflows.verify.inputs import (
    data_problems,
    lock_problems,
    plan_problems,
    software_problems,
)
from loboo_stan.workflows.verify.numbers import fit_problems, result_problems, table_problems
from loboo_stan.workflows.verify.page import page_problems
from loboo_stan.workflows.verify.review import Caveat, Review

MOST_PROBLEMS = 20


@dataclass(frozen=True)
class Check:
    name: str
    problems: tuple[str, ...]
    caveats: tuple[str, ...]
    """What could not be checked on this installation."""


@dataclass(frozen=True)
class Verification:
    digest: str
    """One SHA-256 of every file's name and content, the same for a folder and its zip."""
    checks: tuple[Check, ...]

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(problem for c in self.checks for problem in c.problems))

    @property
    def ok(self) -> bool:
        return not self.problems


def verify(bundle: Bundle, digest: str | None = None) -> Verification:
    hashes = {name: checksums.sha256(bundle.read(name)) for name in bundle.files}
    found = checksums.digest(hashes)
    checks = [_check("Files match SHA256SUMS", partial(_damage, bundle, hashes))]
    if digest is not None:
        wrong = [] if digest.strip().lower() == found else [f"The digest is not {digest}."]
        checks.append(_check("The digest is the one given", lambda: wrong))
    try:
        review = Review(bundle)
    except UntrustedResultError as error:
        return Verification(found, (*checks, Check("The bundle can be read", (str(error),), ())))
    steps = {
        "plan.json is config.yaml with the stated overrides": plan_problems,
        "The plan agrees with its lock, if any": lock_problems,
        "data.csv is a valid table for the plan": data_problems,
        "Stan sources and requirements are those recorded": software_problems,
        "Each fit's input is the data less its held-out baskets": fit_problems,
        "results.json follows from the fits": result_problems,
        "baskets.csv follows from results.json": table_problems,
        "report.html and README.md follow from the rest": page_problems,
    }
    checks += [_check(name, partial(step, review)) for name, step in steps.items()]
    return Verification(found, tuple(checks))


def _damage(bundle: Bundle, hashes: dict[str, str]) -> Iterator[str]:
    for name, change in checksums.mismatches(bundle.read(layout.CHECKSUMS), hashes):
        yield f"{name} {change}."


def _check(name: str, step: Callable[[], Iterable[str | Caveat]]) -> Check:
    findings: list[str | Caveat] = []
    try:
        findings.extend(islice(step(), MOST_PROBLEMS + 1))
    except LobooError as error:
        findings.append(str(error))
    except Exception as error:  # An edited file can break any assumption of the code that reads it.
        findings.append(f"The bundle's contents do not fit together ({error!r:.200}).")
    problems = [finding for finding in findings if isinstance(finding, str)]
    if len(problems) > MOST_PROBLEMS:
        problems[MOST_PROBLEMS:] = ["There are more than these."]
    caveats = (finding.text for finding in findings if isinstance(finding, Caveat))
    return Check(name, tuple(problems), tuple(caveats))
