"""The installed Stan programs, each with the files that it includes."""

import re

from loboo_stan.resources import shipped_folder

_INCLUDE = re.compile(rb'^\s*#include\s+["<]?([^\s">]+)', re.MULTILINE)


def program_names() -> list[str]:
    return sorted(path.stem for path in shipped_folder("stan_models").glob("*.stan"))


def program_sources(name: str) -> dict[str, bytes]:
    """By path relative to stan_models/, which is where includes are looked up."""
    folder = shipped_folder("stan_models")
    sources: dict[str, bytes] = {}
    waiting = [f"{name}.stan"]
    while waiting:
        path = waiting.pop()
        if path not in sources:
            sources[path] = (folder / path).read_bytes()
            waiting += [included.decode() for included in _INCLUDE.findall(sources[path])]
    return dict(sorted(sources.items()))
