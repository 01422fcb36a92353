"""Failures that a user can act on, each with its exit status."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    """One mistake in the input: what is wrong, where it is, and what to do about it."""

    problem: str
    remedy: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place + ': ' if place else ''}{self.problem} {self.remedy}".strip()


class LobooError(Exception):
    """Base of every error that is shown without a traceback."""

    exit_status = 1


class UntrustedResultError(LobooError):
    """A number cannot be had, or a verification failed."""


class InputError(LobooError):
    """The plan, the data or the command line is wrong. Holds every fault that was found."""

    exit_status = 2

    def __init__(self, *faults: Fault) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


class ToolchainError(LobooError):
    """CmdStan or its compiler is not usable."""

    exit_status = 3


class UncheckedError(LobooError):
    """A verification found nothing wrong, but could not check everything."""

    exit_status = 4
