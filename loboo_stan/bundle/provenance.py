"""provenance.json: when, with what and from what a bundle was made. No user names or home paths."""

from dataclasses import dataclass
from typing import Literal

from loboo_stan.baskets.table import FlowStep
from loboo_stan.plan.lock import Entry


@dataclass(frozen=True)
class Software:
    loboo_stan: str
    code_sha256: str
    """Of the package's Python files, which tells apart copies that share a version number."""
    python: str
    platform: str
    packages: dict[str, str]
    """The version of each dependency, direct or not."""
    cmdstan: str | None
    """None, like `compiler`, when no Stan program ran."""
    compiler: str | None
    stan_sha256: dict[str, str]
    """Of each Stan source that ran, by its path under stan/."""


@dataclass(frozen=True)
class Override:
    """A key of the plan that the command line or the Python call replaced."""

    key: str
    planned: str
    used: str


@dataclass(frozen=True)
class Provenance:
    format: int
    started: str
    """In UTC and ISO 8601, like `finished`."""
    finished: str
    software: Software
    config_sha256: str
    data_sha256: dict[str, str]
    """Of each source file, by its name without folders."""
    plan_hash: str
    """Of the plan as written, before any override. A protocol quotes this one."""
    lock_state: Literal["locked", "amended", "unlocked"]
    lock_history: tuple[Entry, ...]
    overrides: tuple[Override, ...]
    flow: tuple[FlowStep, ...]
    notes: tuple[str, ...]
