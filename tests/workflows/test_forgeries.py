"""Every kind of leaf of results.json is edited in turn, so a new field is tried as it is added."""

import json
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

import loboo_stan
from loboo_stan.bundle import Bundle, open_bundle
from loboo_stan.errors import LobooError
from loboo_stan.workflows.verify import format_1, numbers
from loboo_stan.workflows.verify.review import Caveat, Review
from tests.results import trials
from tests.simulation.helpers import EXNEX
from tests.stopping.trial import write_bundles
from tests.workflows.helpers import edit_json, program, redo_checksums, write_trial

KEPT = Path(__file__).parent / "format_1"
OTHER_WORD = {"inside": "above", "above": "inside", "below": "inside"}
OTHER_WORD |= {"refitted": "approximated", "approximated": "refitted"}
OF_THE_COMPUTATION = {"mcse", "diagnostics", "cross_check", "pareto_k", "settings", "audit"}
OF_THE_COMPUTATION |= {"failures", "tau_curves"}
"""Under another release, only these may be named as unchecked instead of failing."""
OF_THE_METHOD = {"psis", "distribution", "fit", "engines"}
"""And under format 1 these, and the calibrated cut-off, for which quadrature has no counterpart."""
CUT_OFF = ("calibration", 0, "probability")


@pytest.fixture(scope="module")
def bundles(originals, tmp_path_factory):
    """Between them, they have every section of results.json."""
    folder = tmp_path_factory.mktemp("forgeries")
    found = {"stan": originals["stan"], "stan, format 1": KEPT / "bundle.zip"}
    for name in ("sensitivity", "calibration"):
        found[f"{name}, format 1"] = KEPT / f"{name}.zip"
        found[name] = loboo_stan.reproduce(KEPT / f"{name}.zip", out=folder / name).path
    groups = write_trial(folder, "holdout: {scheme: kfold, folds: 2, repeats: 2}")
    found["groups"] = loboo_stan.run(groups, engine="quadrature", out=folder / "groups").path
    exnex = trials.mapping("normal", [(0.2, 0.5), (-0.1, 0.4), (3.0, 0.5)], EXNEX, "quadrature")
    found["exnex"] = loboo_stan.run(exnex, out=folder / "exnex").path
    return found | write_bundles(folder)


def leaves(value, path=()):
    if not isinstance(value, dict | list) or not value:
        yield path, value
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))


def edited(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + 1
    if isinstance(value, float):
        return (value + 0.5) % 1 if 0 <= value < 1 else 2 * value + 3 * (1 if value > 0 else -1)
    if isinstance(value, str):
        return OTHER_WORD.get(value, f"{value}x")
    return ["x"] if value == [] else 0.5


def forgeries(text):
    """The first leaf of each kind: list positions aside, its path and its type."""
    kinds = {}
    for path, value in leaves(json.loads(text)):
        kinds.setdefault((*(key for key in path if isinstance(key, str)), type(value)), path)
    for path in kinds.values():
        document = json.loads(text)
        record = reduce(getitem, path[:-1], document)
        record[path[-1]] = edited(record[path[-1]])
        yield path, json.dumps(document).encode()


@pytest.mark.parametrize(
    ("name", "same_release"),
    [(name, same) for name in ("stan", "sensitivity", "groups", "calibration") for same in (1, 0)]
    + [(name, same) for name in ("stopping", "interim", "exnex") for same in (1, 0)]
    + [(f"{name}, format 1", 0) for name in ("stan", "sensitivity", "calibration")],
)
def test_no_edited_leaf_passes(bundles, name, same_release, monkeypatch):
    """The numbers are worked out once. Each edit then meets only the checks of results.json."""
    original = open_bundle(bundles[name])
    files, first = dict(original.files), Review(original)
    parsed = {part: getattr(original, part) for part in ("plan", "baskets", "provenance")}
    if original.format == 1:
        fresh = format_1._by_quadrature(first, list(original.plan.models))
        monkeypatch.setattr(format_1, "_by_quadrature", lambda *_: fresh)
        may_be_unchecked = OF_THE_COMPUTATION | OF_THE_METHOD
    else:
        monkeypatch.setattr(Review, "replayed", first.replayed)
        may_be_unchecked = set() if same_release else OF_THE_COMPUTATION

    def findings(results):
        review = Review(Bundle(files | {"results.json": results}, **parsed))
        review.same_code = same_release
        fits = format_1 if original.format == 1 else numbers
        return [*numbers.mark_problems(review), *fits.result_problems(review)]

    assert all(isinstance(found, Caveat) for found in findings(files["results.json"]))
    tried, passed = 0, []
    for path, forged in forgeries(files["results.json"]):
        tried += 1
        try:
            found = findings(forged)
        except LobooError:
            continue
        if all(isinstance(each, Caveat) for each in found):
            named = "".join(each.text for each in found if "not checked" in each.text)
            excused = {"calibration"} if original.format == 1 and path == CUT_OFF else set()
            if not any(key in named for key in excused | may_be_unchecked.intersection(path)):
                passed.append(path)
    assert tried > 100
    assert not passed, "\n".join(map(str, passed))


@pytest.mark.parametrize(
    ("place", "key"),
    [
        (("full_fit", "decisions", 1), "met"),
        (("baskets", 0), "position"),
        (("coverage",), "outside"),
    ],
)
def test_a_forged_mark_fails_both_commands_under_another_release(quadrature_bundle, place, key):
    def forge(results):
        record = reduce(getitem, place, results["models"]["primary"])
        record[key] = edited(record[key])

    edit_json(quadrature_bundle / "results.json", forge)
    edit_json(
        quadrature_bundle / "provenance.json", lambda p: p["software"].update(code_sha256="0" * 64)
    )
    redo_checksums(quadrature_bundle)
    assert f".{key} is" in program("verify", quadrature_bundle, status=1).stderr
    assert f".{key} is" in "\n".join(loboo_stan.reproduce(quadrature_bundle).differences)
