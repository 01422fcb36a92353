"""A user's own Stan program: what stanc says that it declares, and its executable."""

import json
import re
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from loboo_stan.errors import Fault, InputError, ToolchainError
from loboo_stan.plan.programs import archived_sources, file_of
from loboo_stan.plan.schema import Model, Plan
from loboo_stan.toolchain.choice import usable_toolchain
from loboo_stan.toolchain.messages import build_name, compiling_fault
from loboo_stan.toolchain.programs import USERS_FLAGS, Program, compile_sources

_BLOCKS = ("inputs", "parameters", "transformed parameters", "generated quantities")
_IN_ONE_FORM = (
    "--auto-format",
    "--canonicalize=includes,strip-comments",
    "--max-line-length=1000000",
)
_BOUNDS = re.compile(r"<(?:lower|upper|offset|multiplier)=.*>(?=[\[ ])")
_DECLARATION = re.compile(r"  (?:array\[([^][]*)\] )?\w+(?:\[([^][]*)\])? (\w+(?:, \w+)*);?")


@dataclass(frozen=True)
class Declared:
    block: str
    """`inputs` is the data block."""
    type: str
    """`int`, `real`, `complex` or `tuple`."""
    dimensions: int
    sizes: tuple[str, ...] = ()
    """The expression for each dimension's length, where they are plain enough to read."""

    def runs_over(self, count: str) -> bool:
        return any(re.search(rf"\b{count}\b", size) for size in self.sizes)


def declarations(model: Model) -> Mapping[str, Declared]:
    """Raises InputError, at the user's line, if it is not valid Stan. Nothing is compiled."""
    return _declarations(file_of(model), tuple(_to_build(model).items()))


def compiled_own(model: Model) -> Program:
    declarations(model)
    file = file_of(model)
    (program,) = compile_sources({build_name(file): _to_build(model)}, USERS_FLAGS)
    return replace(program, users_file=file)


def archived(plan: Plan, name: str, program: Program) -> Program:
    """With its sources as a bundle holds them."""
    return replace(program, sources=archived_sources(plan, name))


def _to_build(model: Model) -> dict[str, bytes]:
    file, files = file_of(model), {path: t.encode() for path, t in (model.sources or {}).items()}
    return files | {f"{build_name(file)}.stan": files[file]}


@lru_cache(maxsize=64)
def _declarations(file: str, files: tuple[tuple[str, bytes], ...]) -> dict[str, Declared]:
    with tempfile.TemporaryDirectory() as folder:
        for path, text in files:
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(text)
        info = json.loads(_stanc(folder, file, dict(files), "--info"))
        sizes = _sizes(_stanc(folder, file, dict(files), *_IN_ONE_FORM))
    return {
        name: Declared(
            block,
            each["type"] if isinstance(each["type"], str) else "tuple",
            each["dimensions"],
            sizes.get(name, ()),
        )
        for block in _BLOCKS
        for name, each in info[block].items()
    }


def _stanc(folder: str, file: str, files: Mapping[str, bytes], *options: str) -> str:
    stanc = usable_toolchain().stanc
    try:
        done = subprocess.run(
            [stanc, *options, "--include-paths=.", f"{build_name(file)}.stan"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise ToolchainError(f"{stanc} cannot be run: {error.strerror}.") from error
    if done.returncode:
        raise InputError(compiling_fault(done.stderr, file, files))
    return done.stdout


def _sizes(formatted: str) -> dict[str, tuple[str, ...]]:
    """`--info` gives no lengths. Once formatted, a block's own declarations are a line each."""
    found: dict[str, tuple[str, ...]] = {}
    for line in re.sub(r"(?ms)^(functions|model) {$.*?^}$", "", formatted).splitlines():
        if match := _DECLARATION.fullmatch(_BOUNDS.sub("", line.split(" = ")[0])):
            sizes = (size for part in match.groups()[:2] if part for size in part.split(", "))
            found |= dict.fromkeys(match[3].split(", "), tuple(sizes))
    return found


def fault_at(model: Model, name: str, problem: str, remedy: str) -> Fault:
    """At the line that declares `name`, if the program has one."""
    declaring = re.compile(rf"^(?![ \t]*//)[^\n/=]*(<[^\n]*>[^\n/=]*)?\b{name}\s*[;,=]", re.M)
    sources = model.sources or {}
    for path in dict.fromkeys([file_of(model), *sources]):
        if found := declaring.search(sources[path]):
            return Fault(problem, remedy, path, sources[path].count("\n", 0, found.start()) + 1)
    return Fault(problem, remedy, file_of(model))
