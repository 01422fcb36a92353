import json
import shutil
from pathlib import Path

import pytest
from pydantic import create_model

from loboo_stan.plan import json_schema, load_plan, plan_from_mapping
from loboo_stan.plan.lock import Change, lock_path, lock_status, plan_hash, read_lock, write_lock
from loboo_stan.plan.schema import Checks
from tests.plan.helpers import MU, PLAIN, faults, mapping, only_fault, parse

FORMAT_1 = Path(__file__).with_name("format_1")
SECOND = "  second: {structure: pooled, priors: {mu: {dist: normal, mean: 0, sd: 2}}}\n"


def saved(folder, text):
    (folder / "trial.yaml").write_text(text, encoding="utf-8")
    return load_plan(folder / "trial.yaml")


@pytest.fixture
def amended(tmp_path):
    write_lock(saved(tmp_path, PLAIN), None)
    return write_lock(saved(tmp_path, PLAIN + "checks: {tail: lower}"), "Asked for by the board")


@pytest.mark.parametrize(
    "text",
    [
        "# A comment\n" + PLAIN,
        PLAIN.replace("mean: 0, sd: 2", "sd: 2.0e0, mean: -0.0"),
        "checks: {interval: 0.95}\ncomputation: {engine: stan}\n" + PLAIN,
        PLAIN + "data: {path: /elsewhere/final.xlsx, sheet: S, encoding: cp1252, decimal: ','}",
        PLAIN + "data: {rows: [{basket: A, events: 1, n: 5}], columns: {n: n}}",
    ],
)
def test_what_does_not_change_the_hash(text):
    assert plan_hash(parse(text).plan) == plan_hash(parse(PLAIN).plan)


def test_what_does_change_the_hash():
    texts = [
        PLAIN,
        PLAIN + SECOND,
        PLAIN.replace("models:\n", "models:\n" + SECOND),
        PLAIN.replace("sd: 2", "sd: 2.0000000001"),
        PLAIN.replace("tau:", "tau_squared:"),
        PLAIN + "computation: {seed: 2}",
        PLAIN + "data: {columns: {n: enrolled}}",
        PLAIN + "data: {skip: [Lung]}",
        PLAIN + "data: {patients: {responders: [CR]}}",
        PLAIN + "data: {patients: {responders: [CR, PR]}}",
    ]
    assert len({plan_hash(parse(text).plan) for text in texts}) == len(texts)


DESIGN = "simulation: {sizes: [5, 5], scenarios: {s: [0.1, 0.2]}}\n"
THIRD = SECOND.replace("second", "third")


def with_covariates(*names):
    each = ", ".join(f"{name}: {{prior: {{dist: normal, mean: 0, sd: 1}}}}" for name in names)
    return PLAIN + f"    covariates: {{{each}}}\nholdout: {{keep: [x, z]}}"


@pytest.mark.parametrize(
    ("before", "after", "key"),
    [
        (PLAIN + DESIGN, PLAIN + DESIGN + "computation: {engine: stan}", "engine of simulate"),
        (PLAIN + "baskets: [A, B]", PLAIN + "baskets: [B, A]", "order of baskets"),
        (PLAIN + SECOND + THIRD, PLAIN + THIRD + SECOND, "order of the other models"),
        (with_covariates(*"xz"), with_covariates(*"zx"), "order of the covariates of primary"),
    ],
    ids=range(4),
)
def test_an_order_or_a_named_engine_that_changes_results_is_locked(tmp_path, before, after, key):
    for first, second in ((before, after), (after, before)):
        lock_path(tmp_path / "trial.yaml").unlink(missing_ok=True)
        assert write_lock(saved(tmp_path, first)).uncovered == ()
        assert lock_status(saved(tmp_path, first)).state == "locked"
        assert f"{key}: was" in only_fault(lock_status, saved(tmp_path, second))


def test_a_defaulted_key_from_a_later_release_keeps_the_hash():
    plan = parse(PLAIN + "checks: {tail: lower}").plan
    later = create_model("Checks", __base__=Checks, new_key=(int, 3))(tail="lower")
    assert plan_hash(plan.model_copy(update={"checks": later})) == plan_hash(plan)


def test_no_default_has_changed_since_format_1():
    """A hash leaves defaults out, so a changed default would alter a locked analysis unseen."""
    sections = json_schema()["$defs"]
    for name, default in json.loads((FORMAT_1 / "defaults.json").read_text()).items():
        section, key = name.split(".")
        assert sections[section]["properties"][key]["default"] == default, name


def test_a_changed_plan_lists_each_key_with_both_values(tmp_path):
    assert lock_status(saved(tmp_path, PLAIN + SECOND)).state == "unlocked"
    locked = write_lock(saved(tmp_path, PLAIN + SECOND), None)
    assert (locked.state, locked.text) == (
        "locked",
        lock_path(tmp_path / "trial.yaml").read_bytes(),
    )
    changed = saved(
        tmp_path, PLAIN.replace("scale: 1", "scale: 0.5").replace("models:\n", "models:\n" + SECOND)
    )
    found = faults(lock_status, changed)
    assert [(fault.line, fault.problem) for fault in found] == [
        (8, "models.primary.priors.tau.scale: was 1.0 when locked, and is now 0.5."),
        (1, 'primary model: was "primary" when locked, and is now "second".'),
    ]
    assert faults(write_lock, changed, " ") == found
    assert lock_path(tmp_path / "trial.yaml").read_bytes() == locked.text


def test_an_amendment_adds_to_the_history(tmp_path, amended):
    assert amended.state == "amended"
    assert amended.history[1].changes == (Change("checks.tail", '"two_sided"', '"lower"'),)
    assert write_lock(load_plan(tmp_path / "trial.yaml"), "Nothing changed") == amended
    undone = write_lock(saved(tmp_path, PLAIN), "Back again")
    assert (undone.state, undone.history[:2]) == ("amended", amended.history)
    assert undone.hash == undone.history[0].hash
    assert {path.name for path in tmp_path.iterdir()} == {"trial.yaml", "trial.lock.json"}


EDITS = [
    (lambda lock: lock["history"].pop(0), "history of the lock has been altered"),
    (lambda lock: lock["history"].pop(), "does not have the hash"),
    (lambda lock: lock["history"].clear(), "not a lock file"),
    (lambda lock: lock["history"][0].update(time="2001-01-01"), "has been altered"),
    (lambda lock: lock["history"][1].update(reason="Another"), "has been altered"),
    (lambda lock: lock["plan"]["checks"].update(interval=0.5), "does not have the hash"),
    (lambda lock: lock["plan"].update(newer_key=1), "cannot read the locked plan"),
    (lambda lock: lock.update(format=99), "has format 99"),
    (lambda lock: lock.pop("plan"), "not a lock file"),
]


@pytest.mark.parametrize(("edit", "words"), EDITS)
def test_an_edited_lock_is_refused(amended, edit, words):
    lock = json.loads(amended.text)
    edit(lock)
    assert words in only_fault(read_lock, json.dumps(lock).encode())


@pytest.mark.parametrize("text", [b"", b"[]", b"\xff", b"[" * 100_000], ids=range(4))
def test_other_files_are_not_locks(text):
    assert "not a lock file" in only_fault(read_lock, text)


def test_a_design_that_names_its_tables_baskets_can_be_locked(tmp_path):
    curve = "{scenario: s, basket: Lung, values: [0.2]}"
    design = f"{{sizes: [5, 5], scenarios: {{s: [0.1, 0.1]}}, curve: {curve}}}"
    plan_file = saved(tmp_path, PLAIN + f"data: {{path: later.csv}}\nsimulation: {design}")
    assert write_lock(plan_file, None).state == "locked"


def test_a_python_plan_ignores_a_lock_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan_file = plan_from_mapping(mapping(model={"structure": "pooled", "priors": {"mu": MU}}))
    shutil.copy(FORMAT_1 / "trial.lock.json", lock_path(Path(plan_file.name)))
    assert lock_status(plan_file).state == "unlocked"
    assert "Only a plan in a file" in only_fault(write_lock, plan_file, None)


def test_the_lock_of_format_1_still_matches_its_plan():
    status = lock_status(load_plan(FORMAT_1 / "trial.yaml"))
    assert (status.state, len(status.history)) == ("amended", 2)
    assert status.hash == "af45b15a6c21326d439195df643b62dc70bf5ead02263a2ff5cf50d1483ac155"
    assert status.uncovered == (
        "models.primary.reference, which comes from the data column 'NULLRATE'",
    )


def test_a_lock_of_format_1_says_that_it_does_not_cover_the_engine_until_amended(tmp_path):
    shutil.copy(FORMAT_1 / "trial.lock.json", tmp_path)
    text = (FORMAT_1 / "trial.yaml").read_text("utf-8") + "computation: {engine: stan}"
    old = lock_status(saved(tmp_path, text))
    assert old.uncovered[-1] == "the engine of simulate"
    new = write_lock(saved(tmp_path, text), "To cover the engine")
    assert new == lock_status(saved(tmp_path, text))
    assert (new.history[:2], new.uncovered) == (old.history, old.uncovered[:-1])
    assert new.history[2].changes == (Change("engine of simulate", "not set", '"stan"'),)
