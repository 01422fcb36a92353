"""What goes into a bundle, whatever its kind."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Protocol

import pydantic_core

from loboo_stan.baskets import Baskets, to_csv
from loboo_stan.bundle import layout
from loboo_stan.bundle.checksums import with_checksums
from loboo_stan.bundle.provenance import Provenance
from loboo_stan.bundle.r_script import r_script
from loboo_stan.bundle.reading import Bundle
from loboo_stan.bundle.reviewer import readme
from loboo_stan.bundle.software import requirements_text, stan_sources
from loboo_stan.errors import UntrustedResultError
from loboo_stan.plan import Plan, resolved
from loboo_stan.plan.endpoint import endpoint_of

if TYPE_CHECKING:
    from loboo_stan.toolchain import Program


class Computed(Protocol):
    """A finished analysis or simulation. `results` is a dataclass with a list of `failures`."""

    @property
    def plan(self) -> Plan: ...
    @property
    def baskets(self) -> Baskets: ...
    @property
    def results(self) -> Any: ...
    @property
    def programs(self) -> tuple["Program", ...]: ...
    def fit_files(self) -> Iterator[tuple[str, bytes]]: ...


def strict_json(value: object) -> bytes:
    text = pydantic_core.to_json(value, indent=1, fallback=lambda scalar: scalar.item())
    try:
        pydantic_core.from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise UntrustedResultError(f"A result is not a finite number ({error}).") from error
    return text + b"\n"


def core_bundle(
    computed: Computed, table: bytes, config: bytes, lock: bytes | None, provenance: Provenance
) -> Bundle:
    """Everything but the fits, and the files that are made from this one."""
    files = {
        layout.RESULTS: strict_json(computed.results),
        layout.BASKETS: table,
        layout.CONFIG: config,
        layout.PLAN: strict_json(resolved(computed.plan)),
        layout.DATA: to_csv(computed.plan, computed.baskets),
        layout.PROVENANCE: strict_json(provenance),
        layout.REQUIREMENTS: requirements_text(provenance.software),
    }
    if lock is not None:
        files[layout.LOCK] = lock
    sources = stan_sources(computed.programs, endpoint_of(computed.plan).program)
    files |= {layout.STAN + path: text for path, text in sources.items()}
    return Bundle(files, plan=computed.plan, provenance=provenance)


def all_files(
    core: Bundle, computed: Computed, report: Callable[[], bytes]
) -> Iterator[tuple[str, bytes]]:
    """The fits stream, one file at a time, while the `report` is being drawn."""

    def files() -> Iterator[tuple[str, bytes]]:
        yield from core.files.items()
        diagnostics = {}
        for name, content in computed.fit_files():
            if name.endswith(layout.DIAGNOSTICS):
                diagnostics[name] = content
            yield name, content
        yield layout.README, readme(core, diagnostics)
        if core.kind == "analysis":
            yield layout.SCRIPT, r_script(computed.plan, computed.baskets, computed.results)
        yield layout.REPORT, report()

    return with_checksums(files())
