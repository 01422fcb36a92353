"""What software is running, for provenance.json and requirements.txt."""

import hashlib
import platform
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from loboo_stan.bundle.checksums import sha256
from loboo_stan.bundle.provenance import Software
from loboo_stan.resources import shipped_folder
from loboo_stan.toolchain import program_sources
from loboo_stan.version import __version__

if TYPE_CHECKING:
    from loboo_stan.toolchain import Program

_VERSION = re.compile(r"^Version: (\S+)", re.MULTILINE)
_REQUIREMENT = re.compile(r"^Requires-Dist: ([\w.-]+) *(?:\[([^]]*)\])?(.*)", re.MULTILINE)
_EXTRA = re.compile(r"extra *== *['\"]([^'\"]+)")


def running_software(programs: Iterable["Program"] = (), endpoint: str | None = None) -> Software:
    programs = list(programs)
    sources = stan_sources(programs, endpoint)
    return Software(
        loboo_stan=__version__,
        code_sha256=code_sha256(),
        python=platform.python_version(),
        platform=f"{platform.system()} {platform.release()} {platform.machine()}",
        packages=_dependency_versions(),
        cmdstan=programs[0].cmdstan_version if programs else None,
        compiler=programs[0].compiler if programs else None,
        stan_sha256={path: sha256(text) for path, text in sources.items()},
    )


def stan_sources(programs: Iterable["Program"], endpoint: str | None) -> dict[str, bytes]:
    """Those that ran or else the endpoint's, so that a reviewer can sample any bundle's model."""
    ran = dict(sorted(source for program in programs for source in program.sources.items()))
    return ran if ran or endpoint is None else program_sources(endpoint)


@cache
def code_sha256() -> str:
    """The same for a wheel and for a checkout, whatever its line ends."""
    digest = hashlib.sha256()
    package = Path(__file__).parents[1]
    shipped = [
        (package, (".py", ".css", ".R")),
        (shipped_folder("stan_models"), (".stan", ".stanfunctions")),
    ]
    for root, suffixes in shipped:
        paths = (path for path in root.rglob("*") if path.suffix in suffixes)
        for name in sorted(path.relative_to(root).as_posix() for path in paths):
            digest.update(name.encode() + (root / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def requirements_text(software: Software) -> bytes:
    lines = [
        f"# Python {software.python}. Install loboo_stan {software.loboo_stan} from its own wheel",
        "# or source, with these versions of what it needs.",
        *(f"{name}=={version}" for name, version in software.packages.items()),
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def software_differences(then: Software, now: Software) -> Iterator[str]:
    before, after = flat_software(then), flat_software(now)
    for name in before | after:
        if before.get(name) != after.get(name):
            yield f"{name}: {before.get(name, 'none')} then, {after.get(name, 'none')} now"


def flat_software(software: Software) -> dict[str, str]:
    fields = {name: value for name, value in vars(software).items() if isinstance(value, str)}
    sources = {f"stan/{path}": value for path, value in software.stan_sha256.items()}
    return fields | sources | software.packages


@cache
def _dependency_versions() -> dict[str, str]:
    """Reads the headers directly: parsing each as an email takes ten times as long."""
    versions, seen = {}, set()
    waiting = [("loboo-stan", "")]
    while waiting:
        name, extra = wanted = waiting.pop()
        if wanted in seen:
            continue
        seen.add(wanted)
        with suppress(metadata.PackageNotFoundError):  # needed only on another platform
            text = metadata.distribution(name).read_text("METADATA") or ""
            if version := _VERSION.search(text):
                versions[name] = version[1]
            for needed, extras, marker in _REQUIREMENT.findall(text):
                if extra in (_EXTRA.findall(marker) or [""]):
                    needed = re.sub(r"[-_.]+", "-", needed).lower()
                    waiting += [(needed, part.strip()) for part in {"", *extras.split(",")}]
    versions.pop("loboo-stan", None)
    return dict(sorted(versions.items()))
