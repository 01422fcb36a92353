"""What stanc and CmdStan say of a user's program, as a fault at the user's own file and line."""

import re
from collections.abc import Iterable

from loboo_stan.errors import Fault
from loboo_stan.plan.mistakes import UNPRINTABLE
from loboo_stan.toolchain.programs import Program

_PLACE = re.compile(r"\(?in\s+'([^']*)',\s+line (\d+),[^)\n]*\)?")
_EXCERPT = re.compile(r"^ *-{20,}\n(.*?)^ *-{20,}\n", re.M | re.S)


def build_name(file: str) -> str:
    """Of a user's program, in the letters that make and C++ can take."""
    return re.sub(r"[^A-Za-z0-9_]+", "_", file.removesuffix(".stan"))[:60]


def compiling_fault(message: str, file: str, files: Iterable[str]) -> Fault:
    """With stanc's excerpt, which points at the place."""
    message = UNPRINTABLE.sub("?", message)
    before, excerpt, after = [*_EXCERPT.split(message, maxsplit=1), "", message][:3]
    problem = " ".join(after.split())[:1500]
    return Fault(problem, f"Correct the program.\n{excerpt[:1500]}", *_place(before, file, files))


def running_fault(message: str, program: Program) -> Fault:
    assert program.users_file is not None
    said = _PLACE.split(UNPRINTABLE.sub("?", message))[0].replace("Exception: ", "")
    problem = f"Stan stopped: {re.sub(r'^[a-zA-Z0-9_]+_namespace::[^ ]+ ', '', said).strip(' .')}."
    remedy = "Correct the program, or the `constants` that it is given."
    return Fault(problem, remedy, *_place(message, program.users_file, program.sources))


def _place(message: str, file: str, files: Iterable[str]) -> tuple[str, int | None]:
    """The innermost place, where a file is included or a function called."""
    if (found := _PLACE.search(message)) is None:
        return file, None
    named = (name for name in files if f"/{found[1]}".endswith(f"/{name}"))
    name = max(named, key=len, default=file)
    return file if name == f"{build_name(file)}.stan" else name, int(found[2])
