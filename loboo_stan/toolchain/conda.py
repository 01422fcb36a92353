"""Fetching CmdStan and its compiler from conda-forge, and installing them from those files."""

import asyncio
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import rattler
from rattler.package_streaming import download_to_path

from loboo_stan.errors import ToolchainError
from loboo_stan.system import staging_folder
from loboo_stan.toolchain.cache import announce

CHANNEL_SETTING = "LOBOO_STAN_CHANNEL"
GCC_MAJOR = 14

_PASSWORD = re.compile(r"(?<=://)\S+@")
_TOKEN = re.compile(r"(https?://\S*?/t/)[^/\s]+")


def download_packages(version: str, folder: Path) -> None:
    """Save every package that CmdStan `version` needs on this platform."""
    channel = os.environ.get(CHANNEL_SETTING) or "conda-forge"
    remedy = (
        f"Check the network, set {CHANNEL_SETTING} to a mirror of conda-forge, or install from "
        "files prepared elsewhere with `loboo-stan setup --from FOLDER`."
    )
    _complete(_download(channel, version, folder), f"Could not fetch from {channel}", remedy)


def install_packages(version: str, folder: Path, prefix: Path) -> None:
    """Install what `download_packages` saved, with no network."""
    shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted install left
    remedy = "Check that the disk has 1.5 GB free, and that the files were saved for this platform."
    _complete(_install(version, folder, prefix), f"Could not install from {folder}", remedy)
    _quote_prefix_for_gcc(prefix)


async def _download(channel: str, version: str, folder: Path) -> None:
    client = rattler.Client.default_client()  # which sends any stored credentials
    # The gateway may still have the index open, and Windows deletes no open file.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as index_cache:
        records = await rattler.solve(
            [channel],
            [f"cmdstan =={version}"],
            constraints=[f"gxx_impl_{rattler.Subdir.current()} {GCC_MAJOR}.*"],
            virtual_packages=rattler.VirtualPackage.detect(),
            gateway=rattler.Gateway(cache_dir=Path(index_cache), client=client),
        )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    announce(f"Fetching {len(records)} packages, {megabytes:.0f} MB, from {_shown(channel)}.")

    async def fetch(record: rattler.RepoDataRecord) -> None:
        path = folder / record.file_name
        if (address := urlsplit(record.url)).scheme == "file":
            share = f"//{address.netloc}" if address.netloc else ""
            shutil.copyfile(url2pathname(share + address.path), path)
        else:
            await download_to_path(client, record.url, path)
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").digest() != record.sha256:
                raise ValueError(f"{record.file_name} does not match its published checksum")

    await asyncio.gather(*map(fetch, records))


async def _install(version: str, folder: Path, prefix: Path) -> None:
    archives = sorted([*folder.glob("*.conda"), *folder.glob("*.tar.bz2")])
    records = [await rattler.RepoDataRecord.from_package_archive(path) for path in archives]
    held = {record.name.normalized: record for record in records}
    if "cmdstan" not in held or str(held["cmdstan"].version) != version:
        raise ValueError(f"it has no package of CmdStan {version}")
    if held["cmdstan"].subdir != str(rattler.Subdir.current()):
        raise ValueError(f"its packages are for {held['cmdstan'].subdir}")
    needed = {need.split()[0] for record in records for need in record.depends}
    if missing := sorted(name for name in needed - set(held) if not name.startswith("__")):
        raise ValueError(f"it lacks {', '.join(missing)}")
    # Beside the prefix, so that files are hard-linked rather than copied.
    with staging_folder(prefix.parent) as unpacked:
        await rattler.install(records, prefix, cache_dir=unpacked, show_progress=False)


def _complete(work: Coroutine[Any, Any, None], failure: str, remedy: str) -> None:
    try:
        if _loop_is_running():  # as in a notebook
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, work).result()
        else:
            asyncio.run(work)
    except Exception as error:  # rattler's errors share no narrower base
        raise ToolchainError(_shown(f"{failure}: {str(error).strip()}. {remedy}")) from None


def _shown(text: str) -> str:
    """Without the password or the token that an address in it may hold."""
    return _TOKEN.sub(r"\1***", _PASSWORD.sub("***@", text))


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _quote_prefix_for_gcc(prefix: Path) -> None:
    """conda writes the prefix into gcc's link settings as it is, where a space would split it."""
    quoted = re.sub(r"([^\w/.-])", r"\\\1", str(prefix))
    for specs in prefix.glob("lib/gcc/*/*/specs"):
        specs.write_bytes(specs.read_bytes().replace(os.fsencode(prefix), os.fsencode(quoted)))
