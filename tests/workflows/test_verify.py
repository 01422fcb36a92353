"""Each kind of tampering. Unless a test says otherwise, the checksums are redone to hide it."""

import io
import os
import re
import shutil

import h5py
import numpy as np
import pytest

import loboo_stan
from loboo_stan.bundle import open_bundle
from loboo_stan.bundle.checksums import sha256
from loboo_stan.bundle.reviewer import readme
from loboo_stan.engines.stan import stand_in
from loboo_stan.report import render_html
from tests.workflows.helpers import edit_json, program, redo_checksums, replace_in


def problems(bundle):
    redo_checksums(bundle)
    found = loboo_stan.verify(bundle)
    assert not found.ok
    assert found.checks[0].problems == ()
    return "\n".join(found.problems)


def edit_model(bundle, change):
    edit_json(bundle / "results.json", lambda results: change(results["models"]["primary"]))


def nudge(record, key, by):
    record[key] += by


def as_if_by_another_release(bundle):
    edit_json(bundle / "provenance.json", lambda p: p["software"].update(code_sha256="0" * 64))


def render_again(bundle):
    opened = open_bundle(bundle)
    (bundle / "report.html").write_bytes(render_html(opened))
    (bundle / "README.md").write_bytes(readme(opened, opened.files))


@pytest.mark.parametrize("engine", ["stan", "quadrature"])
def test_an_untouched_bundle_passes_in_full_with_the_digest_of_its_checksums(originals, engine):
    found = loboo_stan.verify(originals[engine])
    assert found.problems == ()
    assert [check.caveats for check in found.checks if check.caveats] == []
    assert found.digest == sha256((originals[engine] / "SHA256SUMS").read_bytes())


def test_changed_missing_and_added_files_are_named_together(bundle):
    replace_in(bundle / "report.html", "<h1>", "<h1> ")
    (bundle / "fits/primary/02/draws.nc").unlink()
    (bundle / "fits/notes.txt").write_text("added")
    assert loboo_stan.verify(bundle).checks[0].problems == (
        "fits/notes.txt was added.",
        "fits/primary/02/draws.nc is missing.",
        "report.html has changed.",
    )


def test_a_consistent_forgery_is_caught_by_the_filed_digest(quadrature_bundle):
    digest = loboo_stan.verify(quadrature_bundle).digest
    edit_json(
        quadrature_bundle / "provenance.json", lambda p: p.update(started="2001-01-01T00:00:00Z")
    )
    render_again(quadrature_bundle)
    redo_checksums(quadrature_bundle)
    assert loboo_stan.verify(quadrature_bundle).ok
    assert loboo_stan.verify(quadrature_bundle, digest=digest).problems == (
        f"The digest is not {digest}.",
    )


@pytest.mark.parametrize(
    ("place", "change"),
    [
        ("baskets[Lung].log_score", lambda m: nudge(m["baskets"][0], "log_score", 0.002)),
        ("baskets[=1+1].position", lambda m: m["baskets"][1].update(position="above")),
        ("mcse.p_upper", lambda m: m["baskets"][0]["mcse"].update(p_upper=0.0)),
        ("full_fit.tau.mean", lambda m: m["full_fit"]["tau"].update(mean=0.5)),
        ("rhat", lambda m: m["diagnostics"][0]["tries"][-1].update(rhat=0.99)),
        ("primary.baskets is 3 entries", lambda m: m["baskets"].pop()),
    ],
)  # fmt: skip
def test_an_edited_result(bundle, place, change):
    edit_model(bundle, change)
    assert place in problems(bundle)


def test_an_edited_quadrature_result(quadrature_bundle):
    edit_model(quadrature_bundle, lambda m: nudge(m, "elpd", 1e-3))
    assert "models.primary.elpd" in problems(quadrature_bundle)


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("baskets.csv", ",8,19,", ",7,19,", "baskets.csv does not hold"),
        ("data.csv", "Lung,8", "Lung,7", "input.json"),
        ("plan.json", '"sd": 2.0', '"sd": 3.0', "sd is 2.0 in config.yaml, but 3.0 in plan.json"),
        ("config.yaml", "sd: 2", "sd: 3", "config.yaml is not the plan in config.lock.json"),
        ("config.yaml", "title:", "# A note\ntitle:", "config.yaml does not have the hash"),
        ("config.lock.json", "the committee", "nobody", "history of the lock has been altered"),
        ("provenance.json", '"amended"', '"locked"', "does not give the state and history"),
        ("provenance.json", '"amended"', '"unlocked"', "calls the plan unlocked"),
        ("requirements.txt", "numpy==", "numpy==0", "requirements.txt does not have"),
        ("README.md", "**amended**", "**locked**", "README.md has been edited"),
        ("report.html", "<td>19</td>", "<td>91</td>", "report.html has been edited"),
        ("report.html", "</style>", "td{display:none}</style>", "report.html has been edited"),
        ("report.html", "<path d=\"M ", "<path d=\"M 1", "A figure in report.html"),
        ("results.json", "{", "[", "results.json in the bundle is malformed"),
    ],
)  # fmt: skip
def test_an_edited_file(quadrature_bundle, name, old, new, expected):
    replace_in(quadrature_bundle / name, old, new)
    assert expected in problems(quadrature_bundle)


def test_an_edited_stan_program(bundle):
    program = bundle / "stan/binomial.stan"
    program.write_bytes(program.read_bytes() + b"// edited")
    assert "stan/binomial.stan does not have the hash" in problems(bundle)
    recorded = {"binomial.stan": sha256(program.read_bytes())}
    edit_json(bundle / "provenance.json", lambda p: p["software"]["stan_sha256"].update(recorded))
    assert "stan/binomial.stan differs from the installed" in problems(bundle)


def test_a_hidden_override(quadrature_bundle):
    edit_json(quadrature_bundle / "provenance.json", lambda p: p.update(overrides=[]))
    render_again(quadrature_bundle)
    assert "computation.engine" in problems(quadrature_bundle)


@pytest.mark.parametrize("name", ["config.lock.json", "fits/primary/03/draws.nc", "report.html"])
def test_a_removed_file(bundle, name):
    (bundle / name).unlink()
    assert name in problems(bundle)


def test_an_added_file(quadrature_bundle):
    shutil.copytree(quadrature_bundle / "fits/primary/01", quadrature_bundle / "fits/primary/99")
    assert "fits/primary/99/input.json is no part" in problems(quadrature_bundle)


def test_a_fold_that_was_given_its_held_out_basket(bundle):
    shutil.copy(bundle / "fits/primary/full/input.json", bundle / "fits/primary/01")
    assert "fits/primary/01/input.json" in problems(bundle)


def test_edited_draws(bundle):
    with h5py.File(bundle / "fits/primary/01/draws.nc", "r+") as file:
        file["posterior/mu"][...] += 0.05
    assert "baskets[Lung]" in problems(bundle)


def test_unreadable_draws(bundle):
    (bundle / "fits/primary/01/draws.nc").write_bytes(b"not netCDF")
    assert "fits/primary/01/draws.nc" in problems(bundle)


@pytest.mark.parametrize(("factor", "ok"), [(1 + 1e-12, True), (1.01, False)])
def test_nodes_may_differ_only_by_rounding(quadrature_bundle, factor, ok):
    path = quadrature_bundle / "fits/primary/01/nodes.npz"
    arrays = dict(np.load(io.BytesIO(path.read_bytes())))
    np.savez(path, **{name: array * factor for name, array in arrays.items()})
    redo_checksums(quadrature_bundle)
    assert loboo_stan.verify(quadrature_bundle).ok == ok


def test_another_releases_wording_is_named_as_unchecked_but_its_numbers_fail(bundle):
    as_if_by_another_release(bundle)
    replace_in(bundle / "report.html", "Assumptions and limits", "Limitations")
    redo_checksums(bundle)
    found = loboo_stan.verify(bundle)
    assert (found.problems, found.ok, found.exit_status) == ((), False, 4)
    assert "its words, marks and figures were not checked" in found.unchecked[-1]
    assert loboo_stan.verify(bundle, digest=found.digest).ok

    replace_in(bundle / "report.html", "<td>19</td>", "<td>91</td>")
    edit_model(bundle, lambda m: m["baskets"][0].update(log_score=-1.0))
    found = problems(bundle)
    assert re.search(r"report.html has 91 for .* Lung", found)
    assert "baskets[Lung].log_score" in found


def test_a_path_in_the_checksums_is_never_opened(quadrature_bundle):
    (quadrature_bundle.parent / "outside.txt").write_bytes(b"outside")
    with (quadrature_bundle / "SHA256SUMS").open("a") as listing:
        listing.write(f"{sha256(b'outside')}  ../outside.txt\n")
    assert loboo_stan.verify(quadrature_bundle).problems == ("../outside.txt is missing.",)


@pytest.mark.parametrize("job", [loboo_stan.verify, loboo_stan.reproduce, loboo_stan.load])
def test_a_newer_format_is_refused_by_name(quadrature_bundle, job):
    edit_json(quadrature_bundle / "results.json", lambda results: results.update(format=99))
    with pytest.raises(loboo_stan.InputError, match="format 99"):
        job(quadrature_bundle)


def test_the_command_leaves_nothing_behind(bundle, tmp_path):
    empty = tmp_path / "home"
    empty.mkdir()
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "TMPDIR"), str(empty))
    before = sorted(tmp_path.rglob("*"))
    assert "partly" not in program("verify", bundle, env=os.environ | places, cwd=empty).stdout
    assert sorted(tmp_path.rglob("*")) == before


def test_what_finder_and_explorer_leave_is_named_and_ignored(quadrature_bundle, tmp_path):
    digest = loboo_stan.verify(quadrature_bundle).digest
    left = (".DS_Store", "desktop.ini", "fits/primary/._01", "fits/primary/01/Thumbs.db")
    for name in left:
        (quadrature_bundle / name).write_bytes(b"\0")
    zipped = shutil.make_archive(tmp_path / "by hand", "zip", quadrature_bundle)
    for form in (quadrature_bundle, zipped):
        found = loboo_stan.verify(form)
        assert (found.ok, found.digest, found.ignored) == (True, digest, left)
    assert "  .DS_Store" in program("verify", quadrature_bundle).stdout

    (tmp_path / "shown").mkdir()
    (tmp_path / "shown/.DS_Store").touch()
    assert loboo_stan.load(quadrature_bundle).save(tmp_path / "shown") == tmp_path / "shown"


def test_another_releases_choice_of_which_fits_to_sample_stands(bundle, monkeypatch):
    monkeypatch.setattr(stand_in, "out_of_reach", lambda _: "a rule that is new")
    assert "fitted_by is 'stan' in the bundle" in problems(bundle)
    as_if_by_another_release(bundle)
    redo_checksums(bundle)
    assert loboo_stan.verify(bundle).problems == ()
