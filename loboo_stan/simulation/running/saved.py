"""Finished chunks, kept in the user's cache until their simulation is complete."""

import hashlib
import json
import shutil
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from loboo_stan.baskets import to_csv
from loboo_stan.plan import resolved
from loboo_stan.simulation.chunks import Chunk, Done
from loboo_stan.simulation.design import Design
from loboo_stan.toolchain.cache import CACHE_SETTING, announce, cache_folder


@dataclass
class Saved:
    folder: Path
    writable: bool = True

    @classmethod
    def of(cls, design: Design, software: str) -> "Saved":
        """Any change to the plan, the baskets or the `software` starts afresh."""
        stated = json.dumps([software, resolved(design.plan), design.engines]).encode()
        key = hashlib.sha256(stated + to_csv(design.plan, design.baskets)).hexdigest()[:32]
        return cls(cache_folder() / "simulations" / key)

    def read(self, chunk: Chunk) -> Done | None:
        """None unless the file is, to the digit, what was saved for this chunk."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            saved = json.loads((self.folder / chunk.name).read_bytes())
            if saved["sha256"] == self._checksum(chunk, saved["done"]):
                return _DONE.validate_python(saved["done"])
        return None

    def write(self, chunk: Chunk, done: Done) -> None:
        path = self.folder / chunk.name
        content = asdict(done)
        saved = {"sha256": self._checksum(chunk, content), "done": content}
        partial = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_text(json.dumps(saved))
            partial.replace(path)
        except OSError as error:
            if self.writable:
                announce(
                    f"Finished trials cannot be saved in {self.folder} ({error.strerror}), so an "
                    f"interrupted run would start again. {CACHE_SETTING} names another folder."
                )
            self.writable = False

    def _checksum(self, chunk: Chunk, content: object) -> str:
        """Covers the file's place too, so that it cannot stand in for another."""
        stated = json.dumps([self.folder.name, chunk.name, chunk.calibrated, content])
        return hashlib.sha256(stated.encode()).hexdigest()

    def announce(self) -> None:
        if kept := len(list(self.folder.glob("*/*.json"))):
            announce(f"Resuming. Finished chunks of trials in {self.folder}: {kept}.")

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


_DONE = TypeAdapter(Done)
