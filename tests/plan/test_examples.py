"""The shipped plans, the JSON Schema and the manual's list of keys."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from loboo_stan.baskets import design_baskets, read_baskets
from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.plan import json_schema, load_plan, template
from loboo_stan.plan.endpoint import endpoint_of
from loboo_stan.plan.examples import example_names, template_names, write_example
from tests.plan.helpers import mapping, only_fault, parse

DOCS = Path(__file__).parents[2] / "docs"
BASKETS = {
    "bcg": 13,
    "cox": 4,
    "design": 6,
    "hazard_ratios": 5,
    "survival": 4,
    "two_arms": 6,
    "two_arm_design": 4,
    "eight_schools": 8,
    "exnex_components": 6,
    "nested_classes": 24,
    "imatinib_sarcoma": 10,
    "larotrectinib": 15,
    "model_comparison": 6,
    "patient_level": 5,
    "roar": 7,
    "stroke": 6,
    "vemurafenib": 6,
    "two_stage": 5,
    "worked_example": 4,
}


@pytest.mark.parametrize("name", example_names())
def test_a_copied_example_reads_and_fits_the_json_schema(name, tmp_path):
    plan_file = load_plan(write_example(name, tmp_path / "Study 01 (final)"))
    read = read_baskets if plan_file.plan.data else design_baskets
    assert len(read(plan_file).labels) == BASKETS[name]
    jsonschema.validate(yaml.safe_load(plan_file.text), json_schema())


def test_examples_share_a_folder_but_overwrite_nothing(tmp_path):
    write_example("vemurafenib", tmp_path)
    write_example("model_comparison", tmp_path)
    (tmp_path / "bcg.yaml").write_text("mine")
    assert "exists already" in only_fault(write_example, "bcg", tmp_path)
    assert (tmp_path / "bcg.yaml").read_text() == "mine"
    assert not (tmp_path / "data" / "bcg.csv").exists()
    assert "Did you mean 'bcg'" in only_fault(write_example, "bgc", tmp_path)


@pytest.mark.parametrize("endpoint", sorted({*ENDPOINTS, *template_names()}))
def test_a_template_is_valid_as_written_and_with_its_options_on(endpoint):
    program = "normal" if endpoint in ("ratio", "cox") else endpoint
    assert endpoint_of(parse(template(endpoint)).plan).program == program
    switched_on = re.sub(r"^( *)# (?= *\w+:)", r"\1", template(endpoint), flags=re.MULTILINE)
    assert parse(switched_on).plan.decision.probability == 0.9


def test_the_published_json_schema_is_current():
    """docs/architecture.md says how to write it again."""
    assert json.loads((DOCS / "plan.schema.json").read_text(encoding="utf-8")) == json_schema()


@pytest.mark.parametrize(
    "content", [mapping("survival"), mapping(check={}), mapping(checks={"interval": 95})]
)
def test_the_json_schema_refuses_mistakes(content):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(content, json_schema())


def test_the_manual_names_every_key():
    manual = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("plan.md", "data.md"))
    in_code = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", manual))))
    schema = json_schema()
    keys = {key for section in [schema, *schema["$defs"].values()] for key in section["properties"]}
    assert keys <= in_code
