"""The plan's keys as a JSON Schema, for editors."""

from typing import Any

from loboo_stan.endpoints import ENDPOINTS
from loboo_stan.plan.rules.endpoint import SCALES
from loboo_stan.plan.schema import Plan


def json_schema() -> dict[str, Any]:
    schema = Plan.model_json_schema()
    endpoint = schema["$defs"]["EndpointChoice"]["properties"]
    endpoint["type"]["enum"] = list(ENDPOINTS)
    endpoint["scale"]["enum"] = [*SCALES, None]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
