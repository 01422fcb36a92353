"""Putting files on disk whole or not at all, and never over anything."""

import itertools
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from loboo_stan.bundle.system_files import is_system_file
from loboo_stan.errors import Fault, InputError, LobooError
from loboo_stan.system import patiently, staging_folder

Files = Iterable[tuple[str, bytes]]
PathLike = str | os.PathLike[str]

_ALREADY_COMPRESSED = (".npz", ".docx")
_ZIP_DATE = (1980, 1, 1, 0, 0, 0)  # so that the same bundle gives the same zip
_UNIX = 3  # on every system
_STAGE = ".loboo-partial"


@dataclass(frozen=True)
class Destination:
    """A place for a new folder or zip file, found usable before the work that fills it."""

    path: Path
    numbered: bool = False
    """The name is ours, so a number may be added if another run takes it first."""

    @classmethod
    def named(cls, path: PathLike) -> "Destination":
        destination = cls(Path(path))
        refuse_unusable(destination.path, may_be_empty_folder=not destination.is_zip)
        return destination

    @classmethod
    def chosen(cls, out: PathLike | None, stem: str) -> "Destination":
        """`out`, or else a new folder under results/."""
        if out is not None:
            return cls.named(out)
        path = Path("results", f"{stem[:80]}-{datetime.now():%Y%m%d-%H%M%S}")
        _refuse_unwritable(path.parent, path)
        return cls(path, numbered=True)

    def refuse_zip(self) -> None:
        if self.is_zip:
            raise InputError(Fault("These files go in a folder.", "Name one.", str(self.path)))

    @property
    def is_zip(self) -> bool:
        return self.path.suffix.lower() == ".zip"

    def write(self, files: Files) -> Path:
        """Returns where the files now are."""
        if not self.is_zip and not self.numbered and self.path.is_dir():
            _fill(self.path, files)
            return self.path
        with _staged(self.path) as staged:
            if self.is_zip:
                _write_zip(staged, files)
                return _publish_file(staged, self.path)
            _write_folder(staged, files)
            return self._publish_folder(staged)

    def _publish_folder(self, staged: Path) -> Path:
        path, numbers = self.path, itertools.count(2)
        while True:
            try:
                return patiently(staged.rename, path)  # which fails if `path` holds anything
            except OSError:
                if not os.path.lexists(path):
                    raise
            if not self.numbered:
                raise _taken(path)
            path = self.path.with_name(f"{self.path.name}-{next(numbers)}")


def write_new_file(path: Path, content: bytes) -> Path:
    refuse_unusable(path)
    with _staged(path) as staged:
        staged.write_bytes(content)
        return _publish_file(staged, path)


def refuse_unusable(path: Path, *, may_be_empty_folder: bool = False) -> None:
    with _refusing(path):
        empty = may_be_empty_folder and path.is_dir() and not _entries(path)
        if not empty and (path.exists() or path.is_symlink()):
            raise _taken(path)
    _refuse_unwritable(path, path)


def _entries(folder: Path) -> list[Path]:
    return [entry for entry in folder.iterdir() if not is_system_file(entry.name)]


def _refuse_unwritable(below: Path, path: Path) -> None:
    with _refusing(path):
        above = (below, *below.absolute().parents)
        nearest = next(filter(os.path.lexists, above), above[-1])  # a drive may be missing too
        if not nearest.is_dir():
            problem = f"{nearest} is not a folder."
            raise InputError(Fault(problem, "Choose another place to write.", str(path)))
        with staging_folder(nearest, _STAGE) as trial:
            (trial / (path.name or "bundle")).touch()


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"Nothing can be written here: {error.strerror}."
        raise InputError(Fault(problem, "Choose another place to write.", str(path))) from error


def _taken(path: Path) -> InputError:
    problem = "This folder is not empty," if path.is_dir() else "This already exists,"
    return InputError(
        Fault(f"{problem} and nothing is ever overwritten.", "Choose a new name.", str(path))
    )


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LobooError(
            f"{path} could not be written: {error.strerror}. Nothing was left behind. "
            "Free some space or choose another place, and try again."
        ) from error


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`, from which a rename is atomic."""
    new_parents = [folder for folder in path.parents if not os.path.lexists(folder)]
    try:
        with _reporting(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with staging_folder(path.parent, _STAGE) as stage:
                yield stage / "whole"
    except BaseException:
        for folder in new_parents:
            with suppress(OSError):
                folder.rmdir()
        raise


def _publish_file(staged: Path, path: Path) -> Path:
    try:
        path.touch(exist_ok=False)  # claims the name, which a rename alone would overwrite
    except FileExistsError:
        raise _taken(path) from None
    try:
        return patiently(staged.replace, path)
    except BaseException:
        path.unlink()
        raise


def _fill(folder: Path, files: Files) -> None:
    """The user's own empty folder stays in place: it may be a mount point, or the current one."""
    stage, moved = folder / _STAGE, list[Path]()
    with _reporting(folder):
        try:
            stage.mkdir()
        except FileExistsError:
            raise _taken(folder) from None
        try:
            if _entries(folder) != [stage]:
                raise _taken(folder)
            _write_folder(stage, files)
            for entry in list(stage.iterdir()):
                moved.append(folder / entry.name)
                patiently(entry.rename, moved[-1])
        except BaseException:
            for entry in moved:
                with suppress(OSError):
                    entry.rename(stage / entry.name)
            raise
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def _write_folder(folder: Path, files: Files) -> None:
    for name, content in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("xb") as file:
            file.write(content)


def _write_zip(path: Path, files: Files) -> None:
    import zipfile

    with zipfile.ZipFile(path, "x") as archive:
        for name, content in files:
            member = zipfile.ZipInfo(name, _ZIP_DATE)
            member.create_system, member.external_attr = _UNIX, 0o100644 << 16
            packed = name.endswith(_ALREADY_COMPRESSED)
            archive.writestr(
                member, content, zipfile.ZIP_STORED if packed else zipfile.ZIP_DEFLATED
            )
