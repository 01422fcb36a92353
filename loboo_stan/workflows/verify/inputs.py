"""What went into the analysis: the plan, its lock, the data and the software."""

from collections.abc import Iterator

from loboo_stan.baskets import to_csv
from loboo_stan.bundle import Bundle, layout
from loboo_stan.bundle.checksums import sha256
from loboo_stan.bundle.software import requirements_text
from loboo_stan.errors import InputError
from loboo_stan.plan import fingerprint, resolved, with_engine
from loboo_stan.plan.columns import data_of
from loboo_stan.plan.fingerprint import changes
from loboo_stan.plan.lock import plan_hash
from loboo_stan.plan.programs import all_archived_sources
from loboo_stan.toolchain import program_names, program_sources
from loboo_stan.workflows.run import ENGINE_KEY
from loboo_stan.workflows.verify.review import Caveat, Review


def plan_problems(review: Review) -> Iterator[str]:
    bundle, plan = review.bundle, review.bundle.config.plan
    if sha256(bundle.config.text) != bundle.provenance.config_sha256:
        yield f"{layout.CONFIG} does not have the hash in {layout.PROVENANCE}."
    if _hash_of_config(bundle) != bundle.provenance.plan_hash:
        yield f"The plan in {layout.CONFIG} does not have the plan hash in {layout.PROVENANCE}."
    for override in bundle.provenance.overrides:
        if (override.key, override.planned) != (ENGINE_KEY, plan.computation.engine):
            yield f"The override of {override.key} does not fit {layout.CONFIG}."
        else:
            plan = with_engine(plan, override.used)
    changed = [change for _, change in changes(plan, bundle.plan)]
    for change in changed:
        yield (
            f"{change.key} is {change.before} in {layout.CONFIG}, "
            f"but {change.after} in {layout.PLAN}."
        )
    if not changed and resolved(plan) != resolved(bundle.plan):
        yield f"{layout.PLAN} and {layout.CONFIG} describe the data differently."


def _hash_of_config(bundle: Bundle) -> str:
    """In the format of the lock, or else of the release that made the bundle."""
    unlocked = 1 if bundle.format == 1 else fingerprint.FORMAT
    return plan_hash(bundle.config.plan, bundle.lock.format if bundle.lock else unlocked)


def lock_problems(review: Review) -> Iterator[str]:
    bundle, made = review.bundle, review.bundle.provenance
    if made.lock_state == "unlocked":
        if layout.LOCK in bundle.files or made.lock_history:
            yield f"{layout.PROVENANCE} calls the plan unlocked, but the bundle has a lock."
        return
    if (lock := bundle.lock) is None:
        yield f"{layout.LOCK} is missing."
        return
    if lock.hash != _hash_of_config(bundle):
        yield f"{layout.CONFIG} is not the plan in {layout.LOCK}."
    if (lock.state, lock.history) != (made.lock_state, made.lock_history):
        yield f"{layout.PROVENANCE} does not give the state and history in {layout.LOCK}."


def data_problems(review: Review) -> Iterator[str | Caveat]:
    bundle = review.bundle
    stored = to_csv(bundle.plan, bundle.baskets)
    if data_of(bundle.config.plan).rows is None:
        return
    try:
        if stored != to_csv(bundle.plan, review.kind.read_baskets(bundle.config)):
            yield f"{layout.DATA} is not the table in {layout.CONFIG}."
    except InputError as error:
        if review.same_code:
            raise
        yield Caveat(
            f"This release refuses the table in {layout.CONFIG}, so it was not held against "
            f"{layout.DATA}. {error.faults[0]}"
        )


def software_problems(review: Review) -> Iterator[str | Caveat]:
    bundle, software = review.bundle, review.bundle.provenance.software
    if _pins(bundle.read(layout.REQUIREMENTS)) != _pins(requirements_text(software)):
        yield f"{layout.REQUIREMENTS} does not have the versions in {layout.PROVENANCE}."
    installed = {p: text for name in program_names() for p, text in program_sources(name).items()}
    own = all_archived_sources(bundle.plan)
    for path, text in own.items():
        if bundle.read(layout.STAN + path) != text or path not in software.stan_sha256:
            yield f"{layout.STAN}{path} is not the program in {layout.PLAN}."
    unknown = []
    for path, recorded in software.stan_sha256.items():
        name = layout.STAN + path
        if sha256(bundle.read(name)) != recorded:
            yield f"{name} does not have the hash in {layout.PROVENANCE}."
        elif path in own:
            continue
        elif bundle.read(name).splitlines() != installed.get(path, b"").splitlines():
            unknown.append(name)
    if review.same_code:
        yield from (f"{name} differs from the installed program." for name in unknown)
    elif unknown:
        yield Caveat(f"This release has no such Stan sources to compare: {', '.join(unknown)}.")


def _pins(requirements: bytes) -> list[bytes]:
    return [line for line in requirements.splitlines() if not line.startswith(b"#")]
