"""Is a bundle whole and consistent? Nothing is written, compiled, executed or fetched."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from loboo_stan.bundle import Bundle, checksums, layout
from loboo_stan.errors import LobooError, UncheckedError, UntrustedResultError
from loboo_stan.workflows.shown import Shown
from loboo_stan.workflows.verify import format_1, numbers
from loboo_stan.workflows.verify.inputs import (
    data_problems,
    lock_problems,
    plan_problems,
    software_problems,
)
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
class Verification(Shown):
    digest: str
    """One SHA-256 of every file's name and content, the same for a folder and its zip."""
    checks: tuple[Check, ...]
    digest_matches: bool = False
    """A digest was given, and is this one."""
    ignored: tuple[str, ...] = ()
    """Files that Finder or Explorer left. They are no part of the bundle, or of its digest."""

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(problem for c in self.checks for problem in c.problems))

    @property
    def unchecked(self) -> tuple[str, ...]:
        return tuple(caveat for check in self.checks for caveat in check.caveats)

    @property
    def exit_status(self) -> int:
        if self.problems:
            return UntrustedResultError.exit_status
        return UncheckedError.exit_status if self.unchecked and not self.digest_matches else 0

    @property
    def ok(self) -> bool:
        """Nothing is wrong, and either everything was checked or the digest matches."""
        return self.exit_status == 0

    def lines(self) -> Iterator[str]:
        """Each check's state, without the problems."""
        for check in self.checks:
            state = "FAILED" if check.problems else "partly" if check.caveats else "ok"
            yield f"{state:<7}{check.name}"
            yield from (f"       {caveat}" for caveat in check.caveats)
        if self.ignored:
            yield from ("", "Ignored, as left by Finder or Explorer:")
            yield from (f"  {name}" for name in self.ignored)
        yield from ("", f"Digest: {self.digest}")

    def __str__(self) -> str:
        return "\n".join([*self.lines(), *self.problems])


def verify(bundle: Bundle, digest: str | None = None) -> Verification:
    hashes = {name: checksums.sha256(bundle.read(name)) for name in bundle.files}
    found = checksums.digest(hashes)
    checks = [_check("Files match SHA256SUMS", partial(_damage, bundle, hashes))]
    matches = digest is not None and digest.strip().lower() == found
    if digest is not None:
        wrong = [] if matches else [f"The digest is not {digest}."]
        checks.append(_check("The digest is the one given", lambda: wrong))
    try:
        review = Review(bundle)
    except UntrustedResultError as error:
        checks.append(Check("The bundle can be read", (str(error),), ()))
        return Verification(found, tuple(checks), matches, bundle.ignored)
    fits = format_1 if bundle.format == 1 else numbers
    steps = {
        "plan.json is config.yaml with the stated overrides": plan_problems,
        "The plan agrees with its lock, if any": lock_problems,
        "data.csv is a valid table for the plan": data_problems,
        "Stan sources and requirements are those recorded": software_problems,
        "Each fit's input is the data less its held-out baskets": fits.fit_problems,
        "The numbers of results.json are found again": fits.result_problems,
        "Its marks and totals follow from its numbers": numbers.mark_problems,
        "baskets.csv follows from results.json": numbers.table_problems,
        "report.html, README.md and recompute.R follow from the rest": page_problems,
    }
    checks += [_check(name, partial(step, review)) for name, step in steps.items()]
    return Verification(found, tuple(checks), matches, bundle.ignored)


def _damage(bundle: Bundle, hashes: dict[str, str]) -> Iterator[str]:
    listing = bundle.read(layout.CHECKSUMS)
    changes = dict(checksums.mismatches(listing, hashes))
    if converted := [name for name in changes if _has_new_line_ends(bundle, name, listing)]:
        yield (
            f"The line ends of {len(converted)} of the files were changed to Windows', as git's "
            "autocrlf or a transfer in text mode does. Copy the bundle again, as a zip file."
        )
    yield from (f"{name} {change}." for name, change in changes.items())


def _has_new_line_ends(bundle: Bundle, name: str, listing: bytes) -> bool:
    content = bundle.files.get(name, b"")
    restored = content.replace(b"\r\n", b"\n")
    return restored != content and checksums.sha256(restored).encode() in listing


def _check(name: str, step: Callable[[], Iterable[str | Caveat]]) -> Check:
    problems, caveats = list[str](), list[str]()
    try:
        for finding in step():
            if isinstance(finding, Caveat):
                caveats.append(finding.text)
            elif len(problems) < MOST_PROBLEMS:
                problems.append(finding)
            else:
                problems.append("There are more than these.")
                break
    except LobooError as error:
        problems.append(str(error))
    except Exception as error:  # An edited file can break any assumption of the code that reads it.
        problems.append(f"The bundle's contents do not fit together ({error!r:.200}).")
    return Check(name, tuple(problems), tuple(caveats))
