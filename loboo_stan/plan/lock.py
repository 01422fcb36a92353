"""The lock file: a plan's hash, and the history of its amendments."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from loboo_stan import limits
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan.constants import settings_from_data
from loboo_stan.plan.fingerprint import (
    FORMAT,
    Change,
    beyond_format_1,
    changes,
    digest,
    locked_part,
    plan_hash,
)
from loboo_stan.plan.loading import PlanFile, from_resolved, read_plan, resolved
from loboo_stan.plan.mistakes import UNPRINTABLE, dotted, quoted
from loboo_stan.plan.schema import Plan
from loboo_stan.system import patiently

__all__ = [
    "Change",
    "Entry",
    "Lock",
    "LockStatus",
    "load_plan",
    "lock_path",
    "lock_status",
    "plan_hash",
    "read_lock",
    "write_lock",
]


@dataclass(frozen=True)
class Entry:
    """The first locking of a plan, or one amendment."""

    hash: str
    """The plan's hash from this entry on."""
    time: str
    """By the clock of the machine that wrote it, which proves nothing."""
    reason: str | None
    changes: tuple[Change, ...]
    chain: str
    """The hash of this entry's other fields and of the `chain` before it."""


@dataclass(frozen=True)
class Lock:
    format: int
    hash: str
    plan: dict[str, Any]
    """The resolved plan, less the data and where they lie."""
    history: tuple[Entry, ...]

    @property
    def state(self) -> Literal["locked", "amended"]:
        return "amended" if len(self.history) > 1 else "locked"

    def locked_plan(self) -> Plan:
        if self.format == 1 and self.plan["computation"]["engine"] == "stan":
            # Format 1 filled in the default engine, whether or not the plan named it.
            computation = {k: v for k, v in self.plan["computation"].items() if k != "engine"}
            return from_resolved(self.plan | {"computation": computation})
        return from_resolved(self.plan)

    def status(self, plan: Plan, text: bytes) -> "LockStatus":
        uncovered = [
            f"{dotted(use.path)}, which comes from the data column {quoted(use.column)}"
            for use in settings_from_data(plan)
        ]
        uncovered += [f"the {what}" for what in beyond_format_1(plan) if self.format == 1]
        return LockStatus(self.state, self.hash, self.history, text, tuple(uncovered))


@dataclass(frozen=True)
class LockStatus:
    state: Literal["locked", "amended", "unlocked"]
    hash: str
    history: tuple[Entry, ...]
    text: bytes | None = field(repr=False)
    uncovered: tuple[str, ...] = ()
    """What could change a result without changing the hash. Only a lock of format 1 has any."""

    @property
    def warning(self) -> str | None:
        if not self.uncovered:
            return None
        return (
            f"The lock does not cover {'; or '.join(self.uncovered)}. A change there after "
            "locking would leave the plan's hash as it is, so compare with the protocol."
        )


def lock_path(config_path: Path) -> Path:
    """`trial.yaml` is locked by `trial.lock.json`."""
    return config_path.with_suffix(".lock.json")


def _chain(entry: Entry, before: tuple[Entry, ...]) -> str:
    return digest(asdict(entry) | {"chain": before[-1].chain if before else None})


def read_lock(text: bytes, name: str = "the lock file") -> Lock:
    """A lock whose plan, hash and history agree with each other."""

    def damaged(problem: str) -> InputError:
        return InputError(
            Fault(problem, "Restore the lock file; it is never edited by hand.", name)
        )

    try:
        version = json.loads(text)["format"]
        if isinstance(version, int) and version > FORMAT:
            problem = f"this lock has format {version}, and this version reads format {FORMAT}."
            raise InputError(Fault(problem, "Upgrade loboo_stan.", name))
        lock = TypeAdapter(Lock).validate_json(text, strict=True)
        chains = [_chain(entry, lock.history[:index]) for index, entry in enumerate(lock.history)]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise damaged("this is not a lock file.") from None
    if lock.format < 1 or not lock.history:
        raise damaged("this is not a lock file.")
    if chains != [entry.chain for entry in lock.history]:
        raise damaged("the history of the lock has been altered.")
    try:
        actual = plan_hash(lock.locked_plan(), lock.format)
    except InputError as error:
        raise damaged(
            f"this version cannot read the locked plan: {error.faults[0].problem}"
        ) from None
    except (LookupError, TypeError):
        raise damaged("this is not a lock file.") from None
    if not actual == lock.hash == lock.history[-1].hash:
        raise damaged("the locked plan does not have the hash that is recorded for it.")
    return lock


def _existing(plan_file: PlanFile) -> tuple[Lock, bytes] | None:
    if not plan_file.lines:  # a plan written in Python has no file for a lock to lie beside
        return None
    return _beside(plan_file.folder / plan_file.name)


def _beside(config_path: Path) -> tuple[Lock, bytes] | None:
    path = lock_path(config_path)
    try:
        with path.open("rb") as file:
            text = file.read(limits.LOCK_BYTES)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(
            Fault(f"cannot be read: {error.strerror}.", "Restore it.", path.name)
        ) from None
    return read_lock(text, path.name), text


def load_plan(path: Path | str) -> PlanFile:
    """A locked plan keeps the defaults that it was locked with."""
    path, existing = Path(path), None
    with suppress(InputError, ValueError):  # a damaged lock and a bad path are reported later
        existing = _beside(path)
    return read_plan(path, existing[0].plan if existing else None)


def _change_faults(plan_file: PlanFile, lock: Lock) -> list[Fault]:
    remedy = "Restore it, or amend the lock with `plan --amend REASON`."
    return [
        plan_file.fault(
            path, f"was {change.before} when locked, and is now {change.after}.", remedy
        )
        for path, change in changes(lock.locked_plan(), plan_file.plan, lock.format)
    ]


def lock_status(plan_file: PlanFile) -> LockStatus:
    """Raises InputError, listing each changed key, if the plan is not the one that was locked.

    The lock is read anew, since it may have been written after the plan was loaded.
    """
    if (existing := _existing(plan_file)) is None:
        return LockStatus("unlocked", plan_hash(plan_file.plan), (), None)
    lock, text = existing
    if lock.hash != plan_hash(plan_file.plan, lock.format):
        raise InputError(*_change_faults(plan_file, lock))
    return lock.status(plan_file.plan, text)


def write_lock(
    plan_file: PlanFile,
    reason: str | None = None,
    first: Callable[[LockStatus], object] = lambda _status: None,
) -> LockStatus:
    """Lock the plan or, given a reason, amend its lock. An unchanged plan leaves the file alone.

    `first` is given the status to be. If it raises, the lock stays as it was.
    """
    if not plan_file.lines:
        raise InputError(
            Fault("Only a plan in a file can be locked.", "Save it as YAML, and load that.")
        )
    plan, reason = plan_file.plan, (reason or "").strip() or None
    if reason and UNPRINTABLE.search(reason):
        raise InputError(Fault("The reason holds a control character.", "Give plain text."))
    history: tuple[Entry, ...] = ()
    changed: tuple[Change, ...] = ()
    if (existing := _existing(plan_file)) is not None:
        lock = existing[0]
        if lock.hash == plan_hash(plan) or reason is None:
            first(status := lock_status(plan_file))
            return status
        history = lock.history
        changed = tuple(change for _, change in changes(lock.locked_plan(), plan))
    entry = Entry(
        plan_hash(plan), datetime.now(UTC).isoformat(timespec="seconds"), reason, changed, ""
    )
    history = (*history, replace(entry, chain=_chain(entry, history)))
    lock = Lock(FORMAT, entry.hash, resolved(locked_part(plan)), history)
    text = json.dumps(asdict(lock), indent=1, ensure_ascii=False).encode() + b"\n"
    with _replacing(lock_path(plan_file.folder / plan_file.name), text):
        first(status := lock.status(plan, text))
    return status


@contextmanager
def _replacing(path: Path, text: bytes) -> Iterator[None]:
    """Whole or not at all, so that a full disk cannot cost the history. The text is on disk before
    the body runs, and takes the file's place only if that succeeds."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        try:
            draft.write_bytes(text)
            yield
            patiently(draft.replace, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        problem = f"cannot be written: {error.strerror}."
        raise InputError(
            Fault(problem, "Make room, or allow writing in the plan's folder.", path.name)
        ) from None
