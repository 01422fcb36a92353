"""Ways to get a valid plan: from YAML, from a mapping, or from a bundle's plan.json."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from loboo_stan import limits
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan.building import Builder
from loboo_stan.plan.columns import headers_by_role
from loboo_stan.plan.constants import typed_baskets
from loboo_stan.plan.default_draws import Settled, with_default_draws
from loboo_stan.plan.document import Document, to_yaml
from loboo_stan.plan.mistakes import KeyPath, dotted, refuse
from loboo_stan.plan.new_baskets import typed_new_baskets
from loboo_stan.plan.programs import SourcesOf, read_sources, with_sources
from loboo_stan.plan.rules import broken_rules
from loboo_stan.plan.schema import Plan

_PYTHON_PLAN = "plan.yaml"


@dataclass(frozen=True)
class PlanFile:
    """A valid plan, with the text that it came from and the folder that its paths start in."""

    plan: Plan
    text: bytes
    name: str
    folder: Path
    lines: Mapping[KeyPath, int] = field(default_factory=dict, repr=False, compare=False)
    archived: bool = False
    """From a bundle. Its inline table was accepted then, and is not screened as new input is."""

    def fault(self, key_path: KeyPath, problem: str, remedy: str) -> Fault:
        """A fault at a key, or at the nearest key above it that the file has."""
        return _locate(self.name, self.lines, key_path, problem, remedy)


def _locate(
    name: str, lines: Mapping[KeyPath, int], path: KeyPath, problem: str, remedy: str
) -> Fault:
    line = next((lines[path[:n]] for n in range(len(path), -1, -1) if path[:n] in lines), None)
    problem = f"{dotted(path)}: {problem}" if path else problem
    return Fault(problem, remedy, name if lines else None, line)


def _validated(document: Document, sources: SourcesOf = lambda *_: None) -> Plan:
    if not isinstance(document.content, Mapping):
        raise InputError(Fault("A plan must be a mapping.", "Give its sections by name."))
    builder, (content, unread) = Builder(), with_sources(document.content, sources)
    plan: Plan = builder.section(Plan, content, ())
    mistakes = unread + builder.mistakes + broken_rules(plan)
    refuse(document.faults + [_locate(document.name, document.lines, *m) for m in mistakes])
    if plan.baskets is not None:
        plan = plan.model_copy(update={"baskets": typed_baskets(plan)})
    if plan.new_baskets:
        plan = plan.model_copy(update={"new_baskets": typed_new_baskets(plan)})
    if plan.data is None:
        return plan
    patients = plan.data.patients
    if patients and patients.landmark and "missing" not in patients.model_fields_set:
        # As a value of its own, so that a lock tells it from `keep` spelt out.
        patients = patients.model_copy(update={"missing": "refuse"})
    counting = {"patients": patients} if patients else {}
    data = plan.data.model_copy(update={"columns": headers_by_role(plan), **counting})
    return plan.model_copy(update={"data": data})


def read_plan(path: Path, settled: Settled) -> PlanFile:
    try:
        with path.open("rb") as file:
            text = file.read(limits.PLAN_BYTES + 1)
    except OSError as error:
        remedy = "Name a YAML plan; `loboo-stan init` writes one to start from."
        raise InputError(Fault(f"cannot be read: {error.strerror}.", remedy, str(path))) from None
    return parse_plan(text, path.name, path.absolute().parent, settled=settled)


def parse_plan(
    text: bytes,
    name: str,
    folder: Path,
    *,
    archived: SourcesOf | None = None,
    settled: Settled = None,
) -> PlanFile:
    """The programs of a plan from a bundle are those that `archived` gives: no file is opened."""
    document = Document(name)
    document.read(text)
    plan = _validated(document, archived or (lambda _, path: read_sources(folder, path)))
    plan = with_default_draws(plan, settled)
    return PlanFile(plan, text, name, folder, document.lines, archived is not None)


def plan_from_mapping(mapping: Mapping[str, Any]) -> PlanFile:
    """A plan written in Python. Its paths start in the working folder, and its text is YAML."""
    plan = _validated(Document(_PYTHON_PLAN, mapping), lambda _, path: read_sources(Path(), path))
    text = to_yaml(_without_folders(plan.model_dump(exclude_unset=True)))
    return PlanFile(with_default_draws(plan), text, _PYTHON_PLAN, Path.cwd())


def _without_folders(content: dict[str, Any]) -> dict[str, Any]:
    data = content.get("data") or {}
    for source in (data, (data.get("patients") or {}).get("records") or {}):
        if source.get("path"):
            source["path"] = PureWindowsPath(source["path"]).name or "."  # splits at / and \
    for model in content["models"].values():
        if model.get("program"):
            model["program"] = PureWindowsPath(model["program"]).name
    return content


def leaves_engine_open(plan: Plan) -> bool:
    """`simulate` then chooses one for each model, which differs from naming the default."""
    return plan.simulation is not None and "engine" not in plan.computation.model_fields_set


def resolved(plan: Plan) -> dict[str, Any]:
    """The plan with every default filled in, and files named without their folders."""
    unstated = {"computation": {"engine"}} if leaves_engine_open(plan) else None
    return _without_folders(plan.model_dump(exclude=unstated))


def from_resolved(content: Mapping[str, Any]) -> Plan:
    return _validated(Document("plan.json", content))


def with_engine(plan: Plan, engine: str) -> Plan:
    """The plan with this engine named, if its other keys allow that."""
    content = plan.model_dump(exclude_unset=True)
    content["computation"] = content.get("computation", {}) | {"engine": engine}
    return from_resolved(content)
