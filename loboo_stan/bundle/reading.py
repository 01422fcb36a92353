"""A bundle, on disk or in memory, with its parts parsed on demand."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import TypeAdapter

from loboo_stan import baskets, plan
from loboo_stan.baskets.table import Baskets, Origin
from loboo_stan.bundle import checksums, layout
from loboo_stan.bundle.migration import from_format_1
from loboo_stan.bundle.provenance import Provenance
from loboo_stan.errors import Fault, InputError, UntrustedResultError
from loboo_stan.plan.loading import leaves_engine_open
from loboo_stan.plan.lock import Lock, LockStatus, read_lock
from loboo_stan.records.analysis import Results
from loboo_stan.version import FORMAT, __version__

Record = TypeVar("Record")
_adapter: Callable[[Any], Any] = cache(TypeAdapter)


class Bundle:
    """`Bundle({path: bytes})`. A part that is missing or malformed raises UntrustedResultError."""

    ignored: tuple[str, ...] = ()
    """Files that Finder or Explorer left beside the bundle's own. They are not in `files`."""

    def __init__(self, files: Mapping[str, bytes], **parsed: object) -> None:
        """`parsed` gives parts, by attribute name, that the caller has just written to `files`."""
        self.files = files
        self.__dict__.update(parsed)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(sorted(self.files))

    def read(self, path: str) -> bytes:
        if path not in self.files:
            raise UntrustedResultError(f"{path} is missing from the bundle.")
        return self.files[path]

    def refuse_damage(self, *, whole: bool = False) -> None:
        """Hold the files that the parts below come from, or else all files, against SHA256SUMS."""
        names = self.files if whole else _PARSED
        found = {name: checksums.sha256(self.read(name)) for name in names if name in self.files}
        for name, change in checksums.mismatches(self.read(layout.CHECKSUMS), found):
            if whole or name in names:
                raise UntrustedResultError(
                    f"The bundle is not as it was written: {name} {change}. `verify` says more."
                )

    def document(self, path: str) -> dict[str, Any]:
        """A JSON file, untyped."""
        with _parsing(path):
            document = json.loads(self.read(path))
            if not isinstance(document, dict):
                raise ValueError("it is not a JSON object")
            return document

    def record(self, path: str, shape: type[Record]) -> Record:
        """A JSON file, as the dataclass that it was written from."""
        migrated = path == layout.RESULTS and self.format < FORMAT
        with _parsing(path):
            text = json.dumps(self.results_document) if migrated else self.read(path)
            adapter: TypeAdapter[Record] = _adapter(shape)
            return adapter.validate_json(text)

    @cached_property
    def _stored_results(self) -> dict[str, Any]:
        return self.document(layout.RESULTS)

    @cached_property
    def results_document(self) -> dict[str, Any]:
        """results.json, untyped, with today's keys."""
        if self.format == FORMAT:
            return self._stored_results
        with _parsing(layout.RESULTS, LookupError, TypeError, AttributeError):
            return from_format_1(self._stored_results, self.document(layout.PLAN)["computation"])

    @cached_property
    def format(self) -> int:
        """Refuses one that this release does not know."""
        found = self._stored_results.get("format")
        if not isinstance(found, int) or found < 1:
            raise UntrustedResultError(f"{layout.RESULTS} does not state its format.")
        if found > FORMAT:
            problem = f"This bundle has format {found}; loboo_stan {__version__} reads {FORMAT}."
            raise InputError(Fault(problem, "Install a newer loboo_stan.", layout.RESULTS))
        return found

    @cached_property
    def kind(self) -> Literal["analysis", "simulation"]:
        return "simulation" if "simulation" in self.results_document else "analysis"

    @cached_property
    def config(self) -> plan.PlanFile:
        """The plan as written. It is only parsed: the files that it names are never opened."""

        def sources(model: str, _path: str) -> object:
            return self.document(layout.PLAN)["models"][model.strip()]["sources"]

        with _parsing(layout.CONFIG, LookupError, TypeError):
            text = self.read(layout.CONFIG)
            ran = self.document(layout.PLAN)
            return plan.parse_plan(text, layout.CONFIG, Path(), archived=sources, settled=ran)

    @cached_property
    def plan(self) -> plan.Plan:
        """The plan as it ran, with any override applied."""
        with _parsing(layout.PLAN):
            content = self.document(layout.PLAN)
            found = plan.from_resolved(content)
        # Format 1 filled in the default engine, whether or not the plan named it.
        filled_in = found.simulation and self.format == 1 and not self.provenance.overrides
        if (
            filled_in
            and found.computation.engine == "stan"
            and leaves_engine_open(self.config.plan)
        ):
            del content["computation"]["engine"]
            return plan.from_resolved(content)
        return found

    @cached_property
    def lock(self) -> Lock | None:
        if layout.LOCK not in self.files:
            return None
        with _parsing(layout.LOCK):
            return read_lock(self.read(layout.LOCK), layout.LOCK)

    @cached_property
    def lock_status(self) -> LockStatus:
        if self.lock is None:
            return LockStatus("unlocked", self.provenance.plan_hash, (), None)
        return self.lock.status(self.plan, self.read(layout.LOCK))

    @cached_property
    def results(self) -> Results:
        """Of an analysis. Other kinds of bundle are read with `record`."""
        return self.record(layout.RESULTS, Results)

    @cached_property
    def provenance(self) -> Provenance:
        return self.record(layout.PROVENANCE, Provenance)

    @cached_property
    def baskets(self) -> Baskets:
        made = self.provenance
        with _parsing(layout.DATA):
            table = baskets.from_csv(self.plan, self.read(layout.DATA))
        return replace(table, origin=Origin(made.data_sha256, made.flow, made.notes))


def open_bundle(path: str | os.PathLike[str]) -> Bundle:
    """A bundle's folder, or its zip file."""
    from loboo_stan.bundle.stores import FolderFiles, ZipFiles

    path = Path(path)
    remedy = "Name the folder or the zip file that `run` wrote."
    if not path.is_dir() and not (path.is_file() and _is_zip(path)):
        problem = "This is not a folder or a zip file." if path.exists() else "No such bundle."
        raise InputError(Fault(problem, remedy, str(path)))
    if path.is_dir() and not any(os.path.lexists(path / name) for name in _LANDMARKS):
        raise InputError(Fault("This folder is not a bundle.", remedy, str(path)))
    files = FolderFiles(path) if path.is_dir() else ZipFiles(path)
    return Bundle(files, ignored=files.ignored)


_PARSED = (layout.RESULTS, layout.CONFIG, layout.PLAN, layout.LOCK, layout.DATA, layout.PROVENANCE)
_LANDMARKS = (layout.RESULTS, layout.CHECKSUMS, layout.PROVENANCE)


def _is_zip(path: Path) -> bool:
    import zipfile

    return path.suffix.lower() == ".zip" or zipfile.is_zipfile(path)


@contextmanager
def _parsing(path: str, *also: type[Exception]) -> Iterator[None]:
    expected: tuple[type[Exception], ...] = (ValueError, RecursionError, InputError, *also)
    try:
        yield
    except expected as error:
        reason = " ".join(str(error).split())[:300]
        raise UntrustedResultError(f"{path} in the bundle is malformed: {reason}") from error
