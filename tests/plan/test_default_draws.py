import shutil
from pathlib import Path

import pytest

from loboo_stan.plan import load_plan, plan_from_mapping
from loboo_stan.plan.lock import lock_status, write_lock
from tests.plan.helpers import PLAIN
from tests.plan.test_lock import saved
from tests.results import trials

FORMAT_2 = Path(__file__).parents[1] / "workflows" / "format_2"


@pytest.mark.parametrize(
    ("model", "keys", "draws"),
    [
        (trials.exchangeable(), {}, 500),
        (trials.pooled(), {}, 500),
        (trials.exnex(), {}, 1000),
        (trials.exchangeable() | {"effects": {"dist": "student_t", "df": 4}}, {}, 1000),
        (trials.exchangeable(), {"holdout": {"method": "psis"}}, 1000),
        (trials.exchangeable(), {"computation": {"chains": 2}}, 1000),
        (trials.exchangeable(), {"computation": {"draws": 1000}}, 1000),
    ],
)
def test_fewer_draws_only_where_they_are_enough(model, keys, draws):
    plan = {"endpoint": {"type": "binomial"}, "models": {"primary": model}, **keys}
    assert plan_from_mapping(plan).plan.computation.draws == draws


def test_a_plan_locked_by_an_earlier_release_keeps_its_draws_even_when_amended(tmp_path):
    for name in ("stages.yaml", "stages.lock.json"):
        shutil.copy(FORMAT_2 / name, tmp_path)
    path = tmp_path / "stages.yaml"
    assert "draws" not in path.read_text()
    assert load_plan(path).plan.computation.draws == 1000
    state = lock_status(load_plan(path)).state
    assert state != "unlocked"
    path.write_text(path.read_text() + "\nestimand: The response rate.\n")
    changes = write_lock(load_plan(path), "Asked for").history[-1].changes
    assert [change.key for change in changes] == ["estimand"]
    (tmp_path / "stages.lock.json").unlink()
    assert load_plan(path).plan.computation.draws == 500


def test_a_new_lock_holds_the_number(tmp_path):
    status = write_lock(saved(tmp_path, PLAIN))
    assert lock_status(saved(tmp_path, PLAIN + "computation: {draws: 500}")).hash == status.hash
    assert b'"draws": 500' in status.text
