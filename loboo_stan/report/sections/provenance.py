"""Whether the plan was locked, and when, with what and from what the results were made."""

from collections.abc import Iterator, Sequence

from loboo_stan.bundle.provenance import Provenance
from loboo_stan.plan.lock import Entry
from loboo_stan.report.columns import words
from loboo_stan.report.document import Block, Paragraph, Table
from loboo_stan.report.document.text import counted, listed

BRIEF_LOCK_STATES = {
    "locked": "The plan is locked.",
    "amended": "The plan was locked and then amended.",
    "unlocked": "The plan was not locked.",
}
WHAT_A_LOCK_CANNOT_PROVE = (
    "A lock shows that a plan is the one whose hash it holds. It cannot prove when it was made, "
    "since its times come from a local clock, or that nobody had seen the outcomes. Only a "
    "dated record kept elsewhere, such as a protocol that quotes the hash, can show when the plan "
    "existed."
)


def lock_state(state: str, entries: int) -> str:
    return {
        "locked": "The plan is locked, and has not been amended.",
        "amended": f"The plan was locked and then amended ({counted(entries - 1, 'amendment')}).",
        "unlocked": "The plan is unlocked: no lock file records it as fixed in advance.",
    }[state]


def status(made: Provenance) -> Paragraph:
    overrides = [f"{o.key} (planned {o.planned}, used {o.used})" for o in made.overrides]
    changed = f"Overridden for this run: {listed(overrides)}." if overrides else "No overrides."
    return Paragraph(f"{lock_state(made.lock_state, len(made.lock_history))} {changed}")


def lock_history(history: Sequence[Entry]) -> Iterator[Table]:
    if history:
        yield Table(
            "History of the lock",
            [
                words("Step", ["Locked", *(f"Amendment {n}" for n in range(1, len(history)))]),
                words("Stated time", (entry.time for entry in history)),
                words("Plan hash", (entry.hash for entry in history)),
                words("Reason", (entry.reason or "" for entry in history)),
                words("Changes", ("; ".join(map(str, entry.changes)) for entry in history)),
            ],
        )


def blocks(made: Provenance) -> Iterator[Block]:
    software = made.software
    yield status(made)
    yield from lock_history(made.lock_history)
    yield Paragraph(WHAT_A_LOCK_CANNOT_PROVE)
    packages = ", ".join(f"{name} {version}" for name, version in software.packages.items())
    run = {
        "Started (UTC)": made.started,
        "Finished (UTC)": made.finished,
        "loboo_stan": f"{software.loboo_stan}, bundle format {made.format}",
        "Python": software.python,
        "Platform": software.platform,
        "CmdStan": software.cmdstan,
        "Compiler": software.compiler,
        "Packages": packages,
    }
    known = {item: value for item, value in run.items() if value}
    yield Table("The run and its software", [words("Item", known), words("Value", known.values())])
    hashes = {
        "Resolved plan (as quoted in a protocol)": made.plan_hash,
        "config.yaml": made.config_sha256,
        **{f"Data: {name}": digest for name, digest in made.data_sha256.items()},
        "loboo_stan's code": software.code_sha256,
        **{f"stan/{name}": digest for name, digest in software.stan_sha256.items()},
    }
    yield Table("Hashes of the inputs", [words("Input", hashes), words("SHA-256", hashes.values())])
