import re
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import get_args, get_type_hints

from loboo_stan.bundle import Provenance, layout
from loboo_stan.records.analysis import Results

PAGE = (Path(__file__).parents[2] / "docs/bundle.md").read_text("utf-8")


def keys(shape):
    if is_dataclass(shape):
        yield from (field.name for field in fields(shape))
    for part in get_type_hints(shape).values() if is_dataclass(shape) else get_args(shape):
        yield from keys(part)


def test_every_key_and_file_is_explained():
    explained = set(re.findall(r"`([\w.]+)`", PAGE))
    assert {*keys(Results), *keys(Provenance), *layout.TOP_FILES} - explained == set()
