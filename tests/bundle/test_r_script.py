"""The bundle's recompute.R, in real R, against the reported numbers."""

import os
import re
import subprocess

import pandas as pd
import pytest

import loboo_stan
from loboo_stan.bundle.checksums import with_checksums
from loboo_stan.bundle.r_script import _literal
from loboo_stan.bundle.stores import FolderFiles
from loboo_stan.toolchain import compiled

MU = {"dist": "normal", "mean": -1, "sd": 2}
HALF_NORMAL = {"dist": "half_normal", "scale": 1}
BERRY = {"dist": "inverse_gamma", "shape": 0.0005, "scale": 0.000005}
QUANTITIES = {"mean", "lower", "upper", "tail_probability", "log_score", "decision_probability"}
COLUMNS = {
    "binomial": ("events", "n"),
    "poisson": ("events", "exposure"),
    "normal": ("estimate", "se"),
    "time_to_event": ("time", "events"),
}


def exchangeable(mu=MU, **spread):
    return {"structure": "exchangeable", "priors": {"mu": mu, **(spread or {"tau": HALF_NORMAL})}}


def exnex(weight):
    priors = {"mu": MU, "tau": HALF_NORMAL, "nonexchangeable": MU}
    return {"structure": "exnex", "exchangeable_weight": weight, "priors": priors}


POOLED = {"structure": "pooled", "priors": {"mu": MU}}
INDEPENDENT = {"structure": "independent", "priors": {"nonexchangeable": MU}}


def bundle_of(folder, endpoint, outcome, size, models, /, columns=None, **plan):
    table = dict(zip(COLUMNS[endpoint], (outcome, size), strict=True))
    table = {"basket": list("ABCDEFGH")[: len(size)]} | table | (columns or {})
    plan = {
        "endpoint": {"type": endpoint},
        "models": models
        if isinstance(models, dict)
        else {f"m{k}": m for k, m in enumerate(models)},
        "decision": {"threshold": 0.2, "probability": 0.9},
    } | plan
    return loboo_stan.run(plan, pd.DataFrame(table), out=folder / "b", engine="quadrature").path


def rscript(*arguments, cwd=None, locale="C.UTF-8"):
    environment = os.environ | {"LC_ALL": locale}
    done = subprocess.run(["Rscript", *arguments], cwd=cwd, env=environment, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return done.stdout.decode()


def compared(output):
    """Each printed quantity, with R's value, the reported one and R's error."""
    rows = re.findall(r"^    ([a-z_]+) +(\S+) +(\S+) +\S+ +(\S+)$", output, re.MULTILINE)
    return [(name, *(float(x.replace("NA", "nan")) for x in rest)) for name, *rest in rows]


def assert_agreement(bundle, **options):
    output = rscript("recompute.R", cwd=bundle, **options)
    rows, table = compared(output), pd.read_csv(bundle / "baskets.csv")
    for name in QUANTITIES:
        printed = [there for each, _, there, _ in rows if each == name]
        assert printed == pytest.approx(table[name].dropna().tolist(), rel=1e-5)
    for name, here, there, _ in rows:
        floor = 0 if name == "tail_probability" else 5e-4
        assert here == pytest.approx(there, rel=3e-3, abs=floor), name
    met = re.findall(r"decision_met +(\w+) +(\w+)", output)
    assert len(met) == len(table)
    assert all(here == there for here, there in met)
    return output


CASES = {
    "every structure": (
        "binomial",
        [8, 0, 1, 6, 0],
        [19, 10, 26, 14, 0],
        [exnex({"B": 0.9, "A": 0.5, "C": 0, "D": 1, "E": 0.3}), POOLED, INDEPENDENT],
    ),
    "an outlier": ("binomial", [30, 0, 0, 0, 0], [30] * 5, [exchangeable(), POOLED]),
    "large baskets": ("binomial", [1000, 1100, 950, 1500], [5000] * 4, [exchangeable(), POOLED]),
    "no events": (
        "poisson",
        [0, 0, 0],
        [5, 12, 8],
        [exchangeable(tau={"dist": "half_normal", "scale": 0.7})],
    ),
    "zeros, Berry's prior": ("binomial", [0, 0, 0], [20] * 3, [exchangeable(tau_squared=BERRY)]),
    "counts": (
        "poisson",
        [0, 12, 40],
        [10.5, 31, 55],
        [exchangeable(tau={"dist": "uniform", "lower": 0, "upper": 1.5}), INDEPENDENT],
    ),
    "estimates": (
        "normal",
        [28, 8, -3, 7],
        [15, 10, 16, 11],
        [
            exchangeable(
                {"dist": "student_t", "df": 3, "location": 0, "scale": 5},
                tau={"dist": "half_cauchy", "scale": 5},
            )
        ],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_its_sums_give_the_reported_numbers(tmp_path, case):
    assert_agreement(bundle_of(tmp_path, *CASES[case]))


def with_control(model, mean, sd):
    control = {"dist": "normal", "mean": mean, "sd": sd}
    return model | {"priors": model["priors"] | {"control": control}}


TIGHT = {"dist": "half_normal", "scale": 0.5}
RATIO_DECISION = {"threshold": 0.8, "probability": 0.7, "better": "lower"}
RANDOMISED_AND_SURVIVAL = {
    "binomial arms": (
        ("binomial", [3, 0, 2], [15, 12, 8], [with_control(exnex(0.5), -1, 3)]),
        {"columns": {"control_events": [0, 4, 0], "control_n": [15, 13, 0]}},
    ),
    "large arms": (
        (
            "binomial",
            [102, 0, 330],
            [1533, 50, 1000],
            [with_control(model, 0, 10) for model in (exchangeable(), POOLED, INDEPENDENT)],
        ),
        {"columns": {"control_events": [127, 0, 20], "control_n": [1520, 34, 40]}},
    ),
    "poisson arms": (
        ("poisson", [4, 11, 0], [41.5, 80, 12], [with_control(exchangeable(tau=TIGHT), -1, 2)]),
        {"columns": {"control_events": [9, 0, 3], "control_exposure": [40, 39.5, 13]}},
    ),
    "ratios": (
        ("normal", [0.62, 0.71, 1.08], [0.17, 0.2, 0.3], [POOLED | {"reference": 0.9}]),
        {"endpoint": {"type": "normal", "scale": "ratio"}},
    ),
    "times": (
        ("time_to_event", [18.5, 2.5, 31], [13, 0, 9], [POOLED | {"reference": 1.5}, INDEPENDENT]),
        {},
    ),
}


@pytest.mark.parametrize("case", RANDOMISED_AND_SURVIVAL)
def test_its_sums_for_randomised_and_survival_trials(tmp_path, case):
    trial, keys = RANDOMISED_AND_SURVIVAL[case]
    bundle = bundle_of(tmp_path, *trial, decision=RATIO_DECISION, **keys)
    assert_agreement(bundle)
    script = (bundle / "recompute.R").read_text("utf-8")
    assert ("control_arm" in script) == ("arms" in case)
    assert "with_looks" not in script and "#if" not in script


def test_its_stated_error_covers_a_conflict_with_a_tight_prior(tmp_path):
    model = exchangeable(tau={"dist": "half_normal", "scale": 0.05})
    bundle = bundle_of(tmp_path, "binomial", [5, 160, 150], [200] * 3, [model])
    rows = compared(rscript("recompute.R", cwd=bundle))
    scores = [
        (abs(here - there), error) for name, here, there, error in rows if name == "log_score"
    ]
    assert len(scores) == 3
    assert all(difference < min(error + 1e-3, 0.05) for difference, error in scores)


def test_it_gives_no_number_where_its_sums_underflow(tmp_path):
    nearly_pooled = exchangeable(tau={"dist": "fixed", "value": 0.001})
    bundle = bundle_of(tmp_path, "binomial", [500, 2500, 2600], [5000] * 3, [POOLED, nearly_pooled])
    output = rscript("recompute.R", cwd=bundle)
    scores = [here - there for name, here, there, _ in compared(output) if name == "log_score"]
    assert scores == pytest.approx([0, 0], abs=0.01)
    assert output.count("was not worked out") == 4


def test_a_design_with_every_kind_of_rule(tmp_path):
    rules = {"futility": {"probability": 0.2}, "efficacy": {"probability": 0.98}, "observed": "at"}
    design = {
        "size": 16,
        "looks": [{"size": 5, "futility": {"responders": 0}}, {"size": 10} | rules],
    }
    data = [5, 0, 7, 3, 0, 3], [16, 5, 10, 18, 16, 8], {"a b": POOLED, "c": INDEPENDENT}
    decision = {"threshold": 0.2, "probability": {"a b": 0.7, "c": 0.95}}
    columns = {"at": [3, None, 7, 2, 0, None]}
    bundle = bundle_of(tmp_path, "binomial", *data, columns, design=design, decision=decision)
    output = assert_agreement(bundle)
    assert "upper_size" in output and "Not checked" in output
    assert "shares are not the reported" in (bundle / "README.md").read_text("utf-8")


@pytest.mark.parametrize("look", [None, 1])
def test_rules_by_count_at_the_end_and_at_a_look(tmp_path, look):
    plan = {
        "endpoint": {"type": "binomial"},
        "models": {"m": POOLED},
        "design": {"size": 29, "looks": [{"size": 10, "futility": {"responders": 1}}]},
        "decision": {"responders": 6},
    }
    table = pd.DataFrame({"basket": list("ABC"), "events": [1, 5, 6], "n": [10, 29, 29]})
    found = loboo_stan.run(plan, table, out=tmp_path / "b", engine="quadrature", look=look)
    output = rscript("recompute.R", cwd=found.path)
    assert len(rows := compared(output)) >= 17
    assert [row[1] for row in rows] == pytest.approx([row[2] for row in rows], rel=3e-3)
    met = re.findall(r"decision_met +(\w+) +(\w+)", output)
    assert met == ([] if look else [("FALSE", "FALSE")] * 2 + [("TRUE", "TRUE")])
    assert ("predictive probabilities" in output) == bool(look)


def test_the_other_priors_on_tau(tmp_path):
    models = [
        exchangeable(tau={"dist": "exponential", "rate": 2}),
        exchangeable(tau={"dist": "half_student_t", "df": 4, "scale": 0.5}),
        exchangeable(tau_squared={"dist": "lognormal", "meanlog": -1, "sdlog": 0.5}),
        exchangeable(tau_squared={"dist": "gamma", "shape": 2, "rate": 3}),
        exchangeable(tau_squared={"dist": "fixed", "value": 0.25})
        | {"effects": {"dist": "student_t", "df": 4}},
    ]
    assert_agreement(bundle_of(tmp_path, "binomial", [1, 7], [12, 15], models))


AWKWARD = ['say "no"', "back\\slash\\", "=1+1", "Größe, 肺 🫁", "'); stop('run", "NA"]


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_groups_references_and_awkward_text(tmp_path, locale):
    rate, bar, site = 'null "rate" \\ é', "-bar", "site"
    model = exchangeable(tau={"dist": "fixed", "value": 0.7}) | {"reference": rate}
    bundle = bundle_of(
        tmp_path,
        "binomial",
        [8, 0, 1, 6, 2, 3],
        [19, 10, 26, 14, 7, 9],
        {'"); stop("run") # \\ 肺': model},
        {
            "basket": AWKWARD,
            rate: [0.1, 0.2, 0.1, 0.3, 0.15, 0.2],
            bar: [0.3, 0.2, 0.1, 0.3, 0.2, 0.5],
            site: list("xyxzyx"),
        },
        holdout={"scheme": "groups", "by": site, "keep": [rate, bar, site]},
        checks={"interval": 0.8, "tail": "upper"},
        decision={"threshold": bar, "probability": 0.6, "better": "lower"},
    )
    output = assert_agreement(bundle, locale=locale)
    assert '"=1+1"' in output
    assert locale == "C" or "Größe, 肺" in output


def test_any_text_is_written_as_that_text(tmp_path):
    texts = [
        *AWKWARD,
        "two\nlines\t",
        "\\U{41}`%s",
        "\u202e\u2028",
        "".join(map(chr, range(14, 300))),
    ]
    script = f'for (text in {_literal(tuple(texts))}) cat(utf8ToInt(text), "\\n")'
    (tmp_path / "text.R").write_text(script, "ascii")
    lines = rscript(tmp_path / "text.R", locale="C").splitlines()
    assert ["".join(chr(int(code)) for code in line.split()) for line in lines] == texts


@pytest.mark.posix("a POSIX shell")
def test_covariates_by_the_readmes_steps_from_a_quadrature_bundle(tmp_path):
    model = exchangeable() | {"covariates": {"age": {"prior": MU, "center": 60, "scale": 10}}}
    bundle = bundle_of(
        tmp_path,
        "binomial",
        [8, 2, 3, 6],
        [19, 10, 26, 14],
        [model],
        {"age": [55, 62, 70, 58]},
        holdout={"scheme": "kfold", "folds": [["A", "C"], ["D", "B"]], "keep": ["age"]},
    )
    assert "needs CmdStan's draws" in rscript("recompute.R", cwd=bundle)

    readme, program = (bundle / "README.md").read_text("utf-8"), compiled("binomial")
    assert {path: (bundle / "stan" / path).read_bytes() for path in program.sources} == (
        program.sources
    )
    steps = re.findall(r"^    (.*)", readme.partition("## Rerun one fit")[2], re.MULTILINE)
    # Compiling is slow, and the whole-path test does it.
    steps = ['cp "$BUILT" "$work"' if step.startswith("make") else step for step in steps]
    environment = os.environ | {"BUILT": str(program.executable), "TMPDIR": str(tmp_path)}
    output = subprocess.check_output(
        ["sh", "-ec", "\n".join(steps)], cwd=bundle, env=environment, text=True
    )

    tails = re.search(r"^\[1\] (\S+) (\S+)$", output, re.MULTILINE).groups()
    quoted = re.search(r"`p_lower` = (\S+) and `p_upper` = (\S+)\.", readme).groups()
    assert list(map(float, tails)) == pytest.approx(list(map(float, quoted)), abs=0.03)
    rows = compared(output)
    assert len(rows) == 4 * len(QUANTITIES)
    for name, here, there, error in rows:
        assert abs(here - there) <= (1 if name in ("lower", "upper") else 5 * error + 1e-3), name
    assert loboo_stan.verify(bundle).ok


def test_scores_by_psis_stand_beside_its_exact_ones(tmp_path):
    plan = {
        "endpoint": {"type": "binomial"},
        "models": {"m": POOLED},
        "holdout": {"method": "psis"},
    }
    table = pd.DataFrame({"basket": list("ABC"), "events": [3, 4, 6], "n": [12, 15, 20]})
    output = rscript("recompute.R", cwd=loboo_stan.run(plan, table, out=tmp_path / "b").path)
    differences = [here - there for name, here, there, _ in compared(output) if name == "log_score"]
    assert differences == pytest.approx([0, 0, 0], abs=0.05)


@pytest.mark.parametrize("edit", ["changed", "removed"])
def test_verify_checks_the_script(tmp_path, edit):
    bundle = bundle_of(tmp_path, "binomial", [1, 7], [12, 15], [POOLED])
    script = bundle / "recompute.R"
    script.write_bytes(script.read_bytes().replace(b"sd = 2.0", b"sd = 3.0"))
    if edit == "removed":
        script.unlink()
    (bundle / "SHA256SUMS").unlink()
    (bundle / "SHA256SUMS").write_bytes(
        dict(with_checksums(FolderFiles(bundle).items()))["SHA256SUMS"]
    )
    (problem,) = loboo_stan.verify(bundle).problems
    assert problem.startswith("recompute.R")
