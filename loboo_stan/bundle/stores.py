"""The files of a folder or a zip, read on demand. Nothing outside it is ever read."""

import io
import os
import stat
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from loboo_stan.bundle import layout
from loboo_stan.bundle.system_files import is_system_file
from loboo_stan.errors import UntrustedResultError
from loboo_stan.system import is_plain_folder

MAX_FILES = 500_000
MAX_FILE_BYTES = 512 * 2**20
MAX_TOTAL_BYTES = 16 * 2**30
MAX_EXPANSION = 100
"""A zip that would unpack to over `MAX_FILE_BYTES` may grow at most this many times."""


class FolderFiles(Mapping[str, bytes]):
    def __init__(self, root: Path) -> None:
        self._root = root
        self._sizes: dict[str, int] = {}
        folders = [""]
        try:
            while folders and len(self._sizes) <= MAX_FILES:
                folders += self._list(folders.pop())
        except OSError as error:
            raise UntrustedResultError(f"The bundle cannot be read: {error}.") from error
        _refuse_oversize(self._sizes, MAX_TOTAL_BYTES)
        self.ignored = tuple(sorted(filter(is_system_file, self._sizes)))
        for name in self.ignored:
            del self._sizes[name]

    def _list(self, folder: str) -> list[str]:
        """Note the folder's files, and return its subfolders."""
        subfolders = []
        with os.scandir(self._root / folder) as entries:
            for entry in entries:
                name, status = folder + entry.name, entry.stat(follow_symlinks=False)
                if is_plain_folder(status):
                    subfolders.append(f"{name}/")
                elif stat.S_ISREG(status.st_mode):
                    self._sizes[name] = status.st_size
                else:
                    raise _not_a_plain_file(name)
        return subfolders

    def __getitem__(self, name: str) -> bytes:
        if name not in self._sizes:
            raise KeyError(name)
        try:
            return (self._root / name).read_bytes()
        except OSError as error:
            raise UntrustedResultError(f"{name} cannot be read: {error.strerror}.") from error

    def __contains__(self, name: object) -> bool:
        return name in self._sizes

    def __iter__(self) -> Iterator[str]:
        return iter(self._sizes)

    def __len__(self) -> int:
        return len(self._sizes)


class ZipFiles(Mapping[str, bytes]):
    """The bundle may be at the top of the zip, or in the one folder that a file manager adds."""

    def __init__(self, path: Path) -> None:
        try:
            self._zip = zipfile.ZipFile(_OpenedForEachRead(path))
        except _ZIP_ERRORS as error:
            raise UntrustedResultError(f"{path} cannot be read as a zip file: {error}.") from error
        for member in self._zip.infolist():  # Windows PowerShell writes backslashes
            member.filename = member.filename.replace("\\", "/")
        members = [member for member in self._zip.infolist() if not member.is_dir()]
        self.ignored = tuple(sorted(m.filename for m in members if is_system_file(m.filename)))
        members = [member for member in members if not is_system_file(member.filename)]
        for member in members:
            _refuse_unsafe(member)
        for name, count in Counter(member.filename for member in members).items():
            if count > 1:
                raise UntrustedResultError(f"The zip file holds {name!r} {count} times.")
        tops = {member.filename.partition("/")[0] for member in members}
        top = f"{tops.pop()}/" if len(tops) == 1 and layout.RESULTS not in tops else ""
        self._members = {member.filename.removeprefix(top): member for member in members}
        allowed = min(MAX_TOTAL_BYTES, max(MAX_FILE_BYTES, MAX_EXPANSION * path.stat().st_size))
        _refuse_oversize({name: m.file_size for name, m in self._members.items()}, allowed)

    def __getitem__(self, name: str) -> bytes:
        member = self._members[name]
        try:
            with self._zip.open(member) as file:
                # Asking for a size bounds the memory, should the zip understate it.
                return file.read(member.file_size + 1)
        except _ZIP_ERRORS as error:
            raise UntrustedResultError(f"{name} is damaged in the zip file: {error}.") from error

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


class _OpenedForEachRead(io.RawIOBase):
    """A result lives as long as its notebook, and Windows cannot move or delete an open file."""

    def __init__(self, path: Path) -> None:
        self._path, self._size, self._position = path.absolute(), path.stat().st_size, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("it is cut short")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        with self._path.open("rb") as file:
            file.seek(self._position)
            content = file.read(size)
        self._position += len(content)
        return content


_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError)


def _refuse_unsafe(member: zipfile.ZipInfo) -> None:
    name = member.filename
    if {"", ".", ".."} & set(name.split("/")) or ":" in name:
        raise UntrustedResultError(f"The zip file holds {name!r}, a path outside the bundle.")
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
        raise _not_a_plain_file(name)
    # Python unpacks the other methods with no bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UntrustedResultError(f"{name!r} is not stored or deflated. Zip the bundle again.")


def _not_a_plain_file(name: str) -> UntrustedResultError:
    return UntrustedResultError(
        f"{name!r} is a link or a special file, which no bundle holds. It was not followed."
    )


def _refuse_oversize(sizes: Mapping[str, int], total: int) -> None:
    if len(sizes) > MAX_FILES:
        raise UntrustedResultError(f"The bundle has more than the limit of {MAX_FILES:,} files.")
    for name, size in sizes.items():
        if size > MAX_FILE_BYTES:
            raise UntrustedResultError(f"{name!r} is over the limit of {MAX_FILE_BYTES >> 20} MB.")
    if sum(sizes.values()) > total:
        raise UntrustedResultError(f"The bundle unpacks to over the limit of {total >> 20:,} MB.")
