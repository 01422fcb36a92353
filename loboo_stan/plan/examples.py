"""The example plans and the templates that ship with the package."""

from pathlib import Path

from loboo_stan.errors import Fault, InputError
from loboo_stan.plan.columns import data_of
from loboo_stan.plan.lock import load_plan
from loboo_stan.plan.mistakes import quoted, refuse, suggestion
from loboo_stan.resources import shipped_folder

_CREDITS = "data/SOURCES.md"


def template_names() -> list[str]:
    paths = (shipped_folder("configs") / "templates").glob("*.yaml")
    return sorted(path.stem for path in paths if path.stem != "common")


def template(endpoint: str) -> str:
    """A commented plan to start from, valid as it stands."""
    if endpoint not in template_names():
        problem = f"{quoted(endpoint)} is not an endpoint."
        raise InputError(Fault(problem, suggestion(endpoint, template_names())))
    folder = shipped_folder("configs") / "templates"
    parts = (folder / f"{endpoint}.yaml", folder / "common.yaml")
    return "\n".join(part.read_text(encoding="utf-8") for part in parts)


def example_names() -> list[str]:
    return sorted(path.stem for path in shipped_folder("configs").glob("*.yaml"))


def example_titles() -> dict[str, str | None]:
    folder = shipped_folder("configs")
    return {name: load_plan(folder / f"{name}.yaml").plan.title for name in example_names()}


def write_example(name: str, folder: Path) -> Path:
    """Copy an example with its files into `folder`, overwriting nothing. Returns its plan."""
    if name not in example_names():
        raise InputError(
            Fault(f"There is no example {quoted(name)}.", suggestion(name, example_names()))
        )
    shipped, config = shipped_folder("configs"), f"{name}.yaml"
    plan = load_plan(shipped / config).plan
    data = data_of(plan)
    sources = (data, data.patients.records if data.patients else None)
    tables = [source.path for source in sources if source and source.path]
    paths = [*tables, _CREDITS, config] if tables else [config]
    paths += [model.program for model in plan.models.values() if model.program]
    write_together({folder / path: (shipped / path).read_bytes() for path in paths}, folder)
    return folder / config


def write_together(files: dict[Path, bytes], folder: Path) -> None:
    """None of them, if another file is in the way of one."""
    try:
        in_the_way = [p for p, content in files.items() if p.exists() and p.read_bytes() != content]
        refuse(
            [
                Fault("exists already.", "Move it, or use another folder.", str(p))
                for p in in_the_way
            ]
        )
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        problem = f"cannot be written: {error.strerror}."
        raise InputError(Fault(problem, "Use another folder.", str(folder))) from None
