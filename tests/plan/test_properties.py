"""Any plan gives either a valid plan or a clear error."""

import copy
import json
from pathlib import Path

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from loboo_stan.errors import InputError
from loboo_stan.plan import Plan, from_resolved, plan_from_mapping, resolved
from loboo_stan.plan.fingerprint import changes, locked_part, plan_hash
from loboo_stan.resources import shipped_folder
from tests.plan.helpers import parse

PATHS = [
    *sorted(shipped_folder("configs").glob("*.yaml")),
    Path(__file__).with_name("format_1") / "trial.yaml",
]
TEXTS = [path.read_text(encoding="utf-8") for path in PATHS]
PLANS = [parse(text, shipped_folder("configs")).plan for text in TEXTS]
CONTENTS = [resolved(plan) for plan in PLANS]


def places(value):
    """Every (container, key) within nested mappings and lists."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


PARTS = [
    part[key] for content in CONTENTS for part, key in places(content) if part[key] is not None
]
WORDS = sorted({key for content in CONTENTS for _, key in places(content) if isinstance(key, str)})
VALUES = st.one_of(
    st.integers(0, len(PARTS) - 1).map(lambda index: copy.deepcopy(PARTS[index])),
    st.sampled_from([*WORDS, "psis", "groups", "kfold", "exclude", "null", "1e3", None, True]),
    st.floats(),
    st.integers(-1, 200),
    st.text(max_size=4),
    st.builds(list),
    st.builds(dict),
)


def assert_sound_or_explained(read, given):
    try:
        plan_file = read(given)
    except InputError as error:
        assert error.faults and all(fault.problem and fault.remedy for fault in error.faults)
        return None
    content = resolved(plan_file.plan)
    assert resolved(Plan.model_validate(content)) == content
    assert resolved(from_resolved(json.loads(json.dumps(content, allow_nan=False)))) == content
    assert resolved(parse(plan_file.text).plan) == content
    assert plan_hash(from_resolved(resolved(locked_part(plan_file.plan)))) == plan_hash(
        plan_file.plan
    )
    return plan_file.plan


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.integers(0, len(PLANS) - 1), st.data())
def test_any_change_of_values_and_the_hash_moves_with_the_listed_changes(index, data):
    content = copy.deepcopy(CONTENTS[index])
    for _ in range(data.draw(st.integers(1, 3))):
        found = list(places(content))
        part, key = found[data.draw(st.integers(0, len(found) - 1))]
        if data.draw(st.integers(0, 4)):
            part[key] = data.draw(VALUES)
        else:
            del part[key]
    if plan := assert_sound_or_explained(plan_from_mapping, content):
        assert (plan_hash(plan) != plan_hash(PLANS[index])) == any(changes(PLANS[index], plan))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.sampled_from(TEXTS),
    st.floats(0, 1),
    st.integers(0, 12),
    st.text(" \n\t:,-[]{}&*!|>'\"#?<%0.e\\é\x00", max_size=4),
)
def test_any_change_of_text(text, where, removed, added):
    start = int(where * len(text))
    assert_sound_or_explained(parse, text[:start] + added + text[start + removed :])


def test_the_order_of_other_keys_never_changes_the_hash():
    for plan, content in zip(PLANS, CONTENTS, strict=True):
        ordered = yaml.safe_load(yaml.safe_dump(content, sort_keys=True))
        ordered["models"] = {name: ordered["models"][name] for name in plan.models}
        ordered["baskets"] = content["baskets"]
        for name, model in ordered["models"].items():
            model["covariates"] = content["models"][name]["covariates"]
        assert plan_hash(parse(ordered).plan) == plan_hash(plan)
