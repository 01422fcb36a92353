"""A model's own Stan program: its files, which become part of the plan, and the names it reads."""

import os
import posixpath
import re
from collections.abc import Callable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from loboo_stan import limits
from loboo_stan.plan.building import REFUSED
from loboo_stan.plan.mistakes import Mistake, quoted
from loboo_stan.plan.scalars import WrongValueError, is_null, to_text
from loboo_stan.plan.schema import Model, Plan

NEW = "_new"
"""Ends the name of what a program knows of the baskets that it predicts."""
CONTROL_PRIOR = ("control_mean", "control_sd")
IDENTIFIER = re.compile(r"[A-Za-z]\w*", re.A)
_LEXEME = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|"[^"\n]*"|#include\s+("[^"\n]*"|<[^<>\n]*>|\S+)', re.S
)
"""A comment, a string, or an include with its file."""
_INSIDE = re.compile(r"(\w([\w .+()-]*[\w)])?/)*\w([\w .+()-]*[\w)])?")

SourcesOf = Callable[[str, str], Any]
"""From a model's name and its `program`, the text of each file."""


def programs_of(plan: Plan) -> dict[str, Model]:
    return {name: model for name, model in plan.models.items() if model.program is not None}


def file_of(model: Model) -> str:
    return PureWindowsPath(model.program or "").name  # splits at / and \


def archive_folder(plan: Plan, name: str) -> str:
    """Of a model's sources, under a bundle's stan/."""
    return f"program.{list(plan.models).index(name) + 1}"


def archived_sources(plan: Plan, name: str) -> dict[str, bytes]:
    sources, folder = plan.models[name].sources or {}, archive_folder(plan, name)
    return {f"{folder}/{path}": text.encode() for path, text in sources.items()}


def all_archived_sources(plan: Plan) -> dict[str, bytes]:
    each = (archived_sources(plan, name) for name in programs_of(plan))
    return {path: text for sources in each for path, text in sources.items()}


def names_in(model: Model) -> set[str]:
    """Every word of the program, outside its comments and strings."""
    texts = (_LEXEME.sub(" ", str(text)) for text in (model.sources or {}).values())
    return {name for text in texts for name in IDENTIFIER.findall(text)}


def included(text: str) -> list[str]:
    """As Stan finds them: from the program's own folder, whichever file names them."""
    return [posixpath.normpath(name.strip('"<>')) for name in _LEXEME.findall(str(text)) if name]


def check_path(path: str) -> None:
    """A bundle holds each file under the same path."""
    if not _INSIDE.fullmatch(path):
        raise WrongValueError(
            f"the file {quoted(path)} is outside the program's folder, or has an unusual name.",
            "Keep the program and its includes in one folder or below it, with / in their paths "
            "and letters, digits, spaces, '.', '_' and '-' in their names.",
        )


def read_sources(folder: Path, program: str) -> dict[str, str]:
    """With line ends as \\n, so that a checkout on another system keeps the plan's hash."""
    root = (folder / Path(program.replace("\\", "/")).expanduser()).parent
    sources: dict[str, str] = {}
    waiting, room = [PureWindowsPath(program).name], limits.PROGRAM_CHARACTERS
    while waiting:
        if (path := waiting.pop()) in sources:
            continue
        check_path(path)
        try:
            with (root / path).open(encoding="utf-8-sig") as file:
                sources[path] = file.read(room + 1)
        except OSError as error:
            start = "the program's" if sources else "the plan's"
            problem = f"{quoted(path if sources else program)} cannot be read: {error.strerror}."
            raise WrongValueError(problem, f"Its path starts in {start} folder.") from None
        except UnicodeError:
            raise WrongValueError(f"{quoted(path)} is not UTF-8.", "Save it as UTF-8.") from None
        if (room := room - len(sources[path])) < 0:
            problem = f"the program is above the limit of {limits.PROGRAM_CHARACTERS:,} characters."
            raise WrongValueError(problem, "Give its numbers as `constants` or kept columns.")
        waiting += included(sources[path])
    return dict(sorted(sources.items()))


def with_sources(content: Mapping[str, Any], read: SourcesOf) -> tuple[Any, list[Mistake]]:
    """A plan as written, with the `sources` of each model that only names its program."""
    if not isinstance(models := content.get("models"), Mapping):
        return content, []
    models, mistakes = dict(models), []
    for name, model in models.items():
        if not isinstance(model, Mapping) or isinstance(model.get("sources"), Mapping):
            continue
        if isinstance(path := model.get("program"), str | os.PathLike) and not is_null(path):
            try:
                models[name] = {**model, "sources": read(str(name), to_text(path))}
            except WrongValueError as error:
                models[name] = {**model, "sources": REFUSED}
                mistakes.append(Mistake(("models", str(name), "program"), *error.args))
    return {**content, "models": models}, mistakes
