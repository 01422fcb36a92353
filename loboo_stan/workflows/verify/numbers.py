"""The fits, and the numbers that follow from them."""

import io
import json
import zipfile
from collections.abc import Iterator

import numpy as np

from loboo_stan.bundle import layout
from loboo_stan.bundle.contents import strict_json
from loboo_stan.bundle.tables import as_csv
from loboo_stan.workflows.comparison import (
    ABSOLUTE_ROUNDING,
    RELATIVE_ROUNDING,
    beyond_error,
    beyond_rounding,
)
from loboo_stan.workflows.verify.review import Caveat, Review


def fit_problems(review: Review) -> Iterator[str | Caveat]:
    """The replay itself refuses a wrong input.json; this adds the files beside it."""
    bundle = review.bundle
    expected = {*layout.TOP_FILES}
    expected |= {layout.STAN + path for path in bundle.provenance.software.stan_sha256}
    for name, content in review.replayed.fit_files():
        expected.add(name)
        stored = bundle.read(name)
        if stored == content or not review.same_code:
            continue
        if name.endswith(".json"):
            for difference in beyond_rounding(bundle.document(name), json.loads(content)):
                yield f"{name}: {difference}."
        elif name.endswith(".npz") and not _same_arrays(stored, content):
            yield f"{name} is not what the plan and the data give."
    for name in sorted({*bundle.files} - expected):
        yield f"{name} is no part of this analysis."
    if not review.same_code:
        yield Caveat("Another release made the bundle, so nodes and diagnostics were not compared.")


def result_problems(review: Review) -> Iterator[str | Caveat]:
    stored = review.bundle.document(layout.RESULTS)
    fresh = json.loads(strict_json(review.replayed.results))
    differences = list(beyond_rounding(stored, fresh))
    if differences and not review.same_code:
        differences = list(beyond_error(stored, fresh))
        yield Caveat(
            "Another release made the bundle, so numbers were held only to their numerical errors. "
            "Verify with the release that README.md names to hold them to rounding."
        )
    yield from (f"{layout.RESULTS}: {difference}." for difference in differences)


def table_problems(review: Review) -> Iterator[str]:
    bundle, kind = review.bundle, review.kind
    results: object = bundle.record(layout.RESULTS, kind.results_type)
    if bundle.read(layout.BASKETS) != as_csv(kind.rows(results, bundle.baskets)):
        yield f"{layout.BASKETS} does not hold the numbers of {layout.RESULTS}."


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
