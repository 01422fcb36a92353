"""What is refused before anything is compiled, and what the lock covers."""

import pytest

import loboo_stan
from loboo_stan.cli import execute
from loboo_stan.plan import load_plan
from loboo_stan.plan.examples import template_names
from loboo_stan.plan.fingerprint import plan_hash
from loboo_stan.toolchain import building
from tests.programs.trial import CONSTANTS, EXCHANGEABLE, NESTED, ROWS, line_of, plan, write
from tests.workflows.helpers import replace_in


@pytest.fixture(autouse=True)
def no_compiler(monkeypatch):
    monkeypatch.setattr(building, "built", None)


def refusal(path, job=loboo_stan.check):
    with pytest.raises(loboo_stan.InputError) as refused:
        job(path)
    return str(refused.value)


def with_data(line):
    return NESTED.replace("  real mu_mean;", f"  {line}\n  real mu_mean;")


@pytest.mark.parametrize("endpoint", template_names())
def test_init_writes_a_program_that_fits_its_plan(endpoint, tmp_path):
    arguments = ["init", str(tmp_path / "my trial.yaml"), "--endpoint", endpoint, "--program"]
    assert execute(arguments) == 0
    model = loboo_stan.check(tmp_path / "my trial.yaml").plan.models["primary"]
    assert model.sources == {"my_trial.stan": (tmp_path / "my_trial.stan").read_text()}
    (tmp_path / "my trial.yaml").unlink()
    (tmp_path / "my_trial.stan").write_text("mine")
    assert execute(arguments) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("array[H] int events_new;", "would be a held-out outcome"),
        ("array[J] real dose;", "declares `dose`, which the plan does not give"),
        ("array[H] int n_nwe;", "Did you mean `n_new`"),
        ("int n_new;", "has 0 dimensions, but model 'nested' gives a list of length H"),
        ("array[J] int n_new;", "has the size [J], but model 'nested' gives [H]"),
        ("array[J + H] int<lower=0, upper=max(n)> n_new;", "has the size [J + H]"),
        ("tuple(int, int) n_new;", "is a tuple"),
        ("real mu_sd = 1;", "Correct the program"),
    ],
)
def test_a_declaration_that_the_plan_cannot_fill_is_named_at_its_line(line, said, tmp_path):
    found = refusal(write(tmp_path, source=with_data(line)))
    assert found.startswith(f"nested_classes.stan:{line_of('real mu_mean')}: ") and said in found


@pytest.mark.parametrize(
    ("line", "constants", "said"),
    [
        ("int C; simplex[C + 1] w;", {"C": 2, "w": [0.5, 0.5]}, "size [C + 1], but"),
        ("matrix[2, 3] w;", {"w": [[1, 2], [3, 4], [5, 6]]}, "gives [3, 2]"),
        ("matrix[2, 2] w;", {"w": [[1, 2], [3]]}, "rows of unequal length"),
        ("vector[J] w;", {"w": [1, 2, 3, 4]}, "size [J], but model 'nested' gives [4]"),
        ("int C;", {"C": 2.5}, "`C` is an int, but model 'nested' gives 2.5"),
        ("real spread;", {"sprad": 1}, "Did you mean 'spread'"),
        ("array[4] int all;", {"all": [8, 2, 5, 6]}, "these are the baskets' outcomes"),
        ("array[H] int events_new;", {"events_new": [8]}, "the baskets' own values come"),
        ("real w;", {"w": "high"}, "'high' is not a number"),
    ],
)
def test_constants_must_be_as_declared(line, constants, said, tmp_path):
    assert said in refusal(write(tmp_path, plan(constants=constants), with_data(line)))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("real theta_new =", "real next =", "does not give `theta_new`"),
        ("array[H] real theta_new", "array[J] real theta_new", "`theta_new` is not H real"),
        ("theta_new_sd", "spread", "`theta_new_sd` is missing"),
        ("events", "responders", "lacks `events`"),
    ],
)
def test_what_a_program_must_read_and_give(old, new, said, tmp_path):
    assert said in refusal(write(tmp_path, source=NESTED.replace(old, new)))


def test_a_column_must_be_kept_known_in_advance_and_of_one_kind(tmp_path):
    assert "`disease_class`, which the plan does not" in refusal(write(tmp_path, plan(holdout={})))
    copied = [(*row[:3], row[1]) for row in ROWS]
    assert "equals the outcome" in refusal(write(tmp_path, plan(copied)))
    for last, said in (("NA", "missing"), ("two", "'two'")):
        numbered = [(*row[:3], code) for row, code in zip(ROWS, [1, 1, 2, last], strict=True)]
        assert said in refusal(write(tmp_path, plan(numbered)))
    for last, said in (("blood", "only in case"), ("NA", "missing")):
        assert said in refusal(write(tmp_path, plan([*ROWS, ("E", 1, 9, last)])))


@pytest.mark.parametrize(
    ("codes", "given", "said"),
    [
        ("aabb", {}, "has no value for 'disease_class'"),
        ("aabb", {"disease_class": "A"}, "only in case"),
        ("1122", {"disease_class": "a"}, "is not a number"),
        ("1122", {"disease_class": 1.5}, "is not a whole number"),
    ],
)
def test_a_new_basket_must_have_what_the_program_reads(codes, given, said, tmp_path):
    rows = [(*row[:3], code) for row, code in zip(ROWS, codes, strict=True)]
    assert said in refusal(write(tmp_path, plan(rows, new_baskets={"Next": given})))


def test_an_error_in_an_include_is_shown_there_and_run_exits_2(tmp_path, capsys):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/more.stan").write_text("// more\nreal a;\nvector[nothing] b;\n")
    path = write(tmp_path, source=with_data("#include parts/more.stan"))
    assert execute(["run", str(path), "--out", str(tmp_path / "out")]) == 2
    said = capsys.readouterr().err
    assert 'parts/more.stan:3: Identifier "nothing" not in scope' in said
    assert "vector[nothing] b;" in said
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("line", "said"),
    [("#include ../up.stan", "outside the program's folder"), ("#include no.stan", "be read")],
)
def test_an_include_must_be_in_the_programs_folder(line, said, tmp_path):
    assert said in refusal(write(tmp_path, source=with_data(line)))
    assert loboo_stan.check(write(tmp_path, source=with_data(f"/* {line} */"))).data


LOOKS = {"size": 26, "looks": [{"size": 10, "futility": {"probability": 0.1, "threshold": 0.2}}]}
WIDER = {"priors": {"wide": {"tau": {"dist": "half_normal", "scale": 2}}}}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"computation": {"engine": "quadrature"}}, "quadrature cannot fit a Stan program"),
        ({"holdout": {"keep": ["disease_class"], "method": "psis"}}, "holdout.method: exact"),
        ({"simulation": {"scenarios": {"a": 0.2}}}, "`simulate` cannot fit a Stan program"),
        ({"sensitivity": WIDER}, "the priors of 'nested' are in its program"),
        ({"design": LOOKS}, "primary model, which is a program"),
        ({"models": {"m": {"program": "nested_classes.stan"} | EXCHANGEABLE}}, "does not go with"),
        ({"models": {"m": {"constants": CONSTANTS} | EXCHANGEABLE}}, "goes only with `program`"),
        ({"models": {"m": {"priors": EXCHANGEABLE["priors"]}}}, "structure: is missing"),
    ],
)
def test_what_a_program_cannot_do_is_refused_with_the_plan(keys, said, tmp_path):
    assert said in refusal(write(tmp_path, plan(**keys)), load_plan)


def test_the_built_in_models_of_the_plan_can_still_do_it(tmp_path):
    models = {"first": EXCHANGEABLE} | plan()["models"]
    path = write(tmp_path, plan(models=models, sensitivity=WIDER, design=LOOKS))
    assert list(loboo_stan.check(path).plan.models) == ["first", "nested"]
    assert "quadrature cannot" in refusal(path, lambda p: loboo_stan.run(p, engine="quadrature"))


def test_the_lock_covers_each_file_but_not_its_folder_or_line_ends(tmp_path):
    (tmp_path / "part.stan").write_text("// nothing yet\n")
    path = write(tmp_path, source=with_data("#include part.stan"))
    locked = loboo_stan.write_plan(path, tmp_path / "text", lock=True).lock.hash

    (moved := tmp_path / "Stan code").mkdir()
    for name in ("part.stan", "nested_classes.stan"):
        text = (tmp_path / name).read_bytes().replace(b"\n", b"\r\n")
        (moved / name).write_bytes(b"\xef\xbb\xbf" + text)
    replace_in(path, "nested_classes.stan", "Stan code/nested_classes.stan")
    assert plan_hash(load_plan(path).plan) == loboo_stan.check(path).lock.hash == locked

    (moved / "part.stan").write_text("// something\n")
    assert 'models.nested.sources.part.stan: was "SHA-256 ' in refusal(path)
    amended = loboo_stan.write_plan(path, tmp_path / "again", amend="A comment").lock
    assert [change.key for change in amended.history[1].changes] == [
        "models.nested.sources.part.stan"
    ]
