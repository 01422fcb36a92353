"""Which toolchain to use: the user's own if it will do, else a pinned one in the cache."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from loboo_stan.errors import ToolchainError
from loboo_stan.toolchain.cache import announce, cache_folder, exclusively
from loboo_stan.toolchain.discovery import Toolchain, conda_cmdstan, toolchain_at, users_homes

PINNED_CMDSTAN = "2.39.0"
NO_DOWNLOAD_SETTING = "LOBOO_STAN_NO_DOWNLOAD"


def usable_toolchain() -> Toolchain:
    reasons = []
    for home in users_homes():
        try:
            return toolchain_at(home)
        except ToolchainError as error:
            reasons.append(str(error))
    if not _is_installed():
        why = " ".join(reasons) or "CmdStan was not found."
        _refuse_if_forbidden(why)
        with exclusively("installing"):
            if not _is_installed():
                _fetch_and_install(why)
    return _cached_toolchain()


def fetched_packages() -> Iterator[tuple[str, bytes]]:
    """The pinned toolchain's package files, to carry to a machine with no network."""
    _refuse_if_forbidden("The packages must be fetched.")
    from loboo_stan.toolchain import conda

    with tempfile.TemporaryDirectory() as packages:
        conda.download_packages(PINNED_CMDSTAN, Path(packages))
        for path in sorted(Path(packages).iterdir()):
            yield path.name, path.read_bytes()


def install_saved_packages(folder: Path) -> None:
    with exclusively("installing"):
        if not _is_installed():
            announce(f"Installing CmdStan {PINNED_CMDSTAN} from {folder} into {_prefix()}.")
            _install(folder.resolve())


def _prefix() -> Path:
    return cache_folder() / f"cmdstan-{PINNED_CMDSTAN}"


def _marker() -> Path:
    return _prefix() / "installed-at"


def _is_installed() -> bool:
    """An environment has its own path built in, so one that was moved must be made again."""
    return _marker().is_file() and _marker().read_bytes() == os.fsencode(_prefix())


def _cached_toolchain() -> Toolchain:
    try:
        return toolchain_at(conda_cmdstan(_prefix()))
    except ToolchainError as error:
        raise ToolchainError(f"{error} Delete {_prefix()} and run `loboo-stan setup`.") from error


def _refuse_if_forbidden(why: str) -> None:
    if os.environ.get(NO_DOWNLOAD_SETTING, "0") not in ("", "0"):
        raise ToolchainError(
            f"{why} Downloads are forbidden by {NO_DOWNLOAD_SETTING}. Unset it and run "
            "`loboo-stan setup`, set CMDSTAN to a built CmdStan 2.37 or later, install from files "
            "with `loboo-stan setup --from FOLDER`, or use `--engine quadrature`."
        )


def _fetch_and_install(why: str) -> None:
    announce(
        f"{why}\nInstalling CmdStan {PINNED_CMDSTAN}, a C++ compiler and make from conda-forge "
        f"(about 200 MB to fetch, 0.9 GB on disk) into {_prefix()}.\n"
        f"This happens once. Set {NO_DOWNLOAD_SETTING}=1 to forbid it."
    )
    from loboo_stan.toolchain import conda

    with tempfile.TemporaryDirectory(dir=cache_folder()) as packages:
        conda.download_packages(PINNED_CMDSTAN, Path(packages))
        _install(Path(packages))


def _install(packages: Path) -> None:
    from loboo_stan.toolchain import conda

    conda.install_packages(PINNED_CMDSTAN, packages, _prefix())
    _marker().write_bytes(os.fsencode(_prefix()))
