"""The fits, and the numbers that follow from them."""

import csv
import io
import json
import zipfile
from collections.abc import Iterator

import numpy as np

from loboo_stan.bundle import layout
from loboo_stan.bundle.contents import strict_json
from loboo_stan.bundle.tables import as_csv
from loboo_stan.workflows.comparison import WithinError, beyond_rounding
from loboo_stan.workflows.comparison.rounding import ABSOLUTE_ROUNDING, RELATIVE_ROUNDING
from loboo_stan.workflows.derived import contradictions
from loboo_stan.workflows.verify.review import Caveat, Review

_NODES = "/nodes.npz"


def fit_problems(review: Review) -> Iterator[str | Caveat]:
    """The replay itself refuses a wrong input.json; this adds the files beside it."""
    bundle, expected = review.bundle, set()
    for name, content in review.replayed.fit_files():
        expected.add(name)
        if not review.same_code and name.endswith(_NODES):
            continue  # quadrature may now reach a fit that it did not then
        if (stored := bundle.read(name)) == content or not review.same_code:
            continue
        if name.endswith(".json"):
            for difference in beyond_rounding(bundle.document(name), json.loads(content)):
                yield f"{name}: {difference}."
        elif name.endswith(_NODES) and not _same_arrays(stored, content):
            yield f"{name} is not what the plan and the data give."
    yield from review.strangers(expected)
    if not review.same_code:
        yield Caveat("Another release made the bundle, so nodes and diagnostics were not compared.")


def result_problems(review: Review) -> Iterator[str | Caveat]:
    stored, fresh = review.bundle.results_document, json.loads(strict_json(review.replayed.results))
    differences = list(beyond_rounding(stored, fresh))
    if differences and not review.same_code:
        found = WithinError(other_release=True).compare(stored, fresh)
        differences = found.differences
        yield Caveat(
            "Another release made the bundle, so numbers were held only to their numerical errors. "
            "Verify with the release that README.md names to hold them to rounding."
        )
        if found.not_compared:
            yield Caveat(f"These differ, and were not checked: {', '.join(found.not_compared)}.")
    yield from (f"{layout.RESULTS}: {difference}." for difference in differences)


def mark_problems(review: Review) -> Iterator[str]:
    return (f"{layout.RESULTS}: {found}." for found in contradictions(review.bundle))


def table_problems(review: Review) -> Iterator[str | Caveat]:
    bundle, kind = review.bundle, review.kind
    results: object = bundle.record(layout.RESULTS, kind.results_type)
    stored, fresh = bundle.read(layout.BASKETS), as_csv(kind.rows(results, bundle.baskets))
    if stored == fresh:
        return
    old, new = _columns(stored), _columns(fresh)
    shared = old.keys() & new.keys()
    if review.same_code or "basket" not in shared or any(old[key] != new[key] for key in shared):
        yield f"{layout.BASKETS} does not hold the numbers of {layout.RESULTS}."
    elif others := sorted(old.keys() ^ new.keys()):
        yield Caveat(f"Only one release has these columns, so they were not checked: {others}.")


def _columns(table: bytes) -> dict[str, list[str]]:
    rows = csv.reader(io.StringIO(table.decode(), newline=""))
    columns = [(header, cells) for header, *cells in zip(*rows, strict=True)]
    return dict(columns) if len(dict(columns)) == len(columns) else {}


def _same_arrays(stored: bytes, fresh: bytes) -> bool:
    """Sizes are compared first, so that a small stored file cannot unpack to a huge one."""
    try:
        if _unpacked_sizes(stored) != _unpacked_sizes(fresh):
            return False
        old, new = (np.load(io.BytesIO(file), allow_pickle=False) for file in (stored, fresh))
        return all(
            old[name].shape == new[name].shape
            and np.allclose(old[name], new[name], RELATIVE_ROUNDING, ABSOLUTE_ROUNDING, True)
            for name in new.files
        )
    except (ValueError, zipfile.BadZipFile):
        return False


def _unpacked_sizes(file: bytes) -> list[tuple[str, int, int]]:
    members = zipfile.ZipFile(io.BytesIO(file)).infolist()
    return [(member.filename, member.file_size, member.compress_type) for member in members]
