"""The JSON Schemas in `schemas/`."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from hetero_iac.plan.document import PlanDocument
from hetero_iac.spec.assembly import IGNORED_KEYS
from hetero_iac.spec.estate import Catalog, Spec

_DIALECT = {"$schema": GenerateJsonSchema.schema_dialect}


class AsTyped(GenerateJsonSchema):
    """Describes what users type, where Pydantic would describe what it becomes."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])  # defaults are in bytes, fractions and ranges

    def nullable_schema(self, schema: core_schema.NullableSchema) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])


def spec_schema() -> dict[str, Any]:
    """This fits any file of a spec. Variants and includes are partial, so keys are required only
    of a root file that extends nothing.
    """
    schema = Spec.model_json_schema(schema_generator=AsTyped)
    definitions = schema.pop("$defs")
    for name in Catalog.model_fields:
        entry = definitions["Catalog"]["properties"][name]["additionalProperties"]["$ref"]
        # An entry's name is its key, and it may inherit the rest.
        del definitions[entry.rpartition("/")[2]]["properties"]["name"]
        del definitions[entry.rpartition("/")[2]]["required"]
    whole = {"if": {"required": ["version"], "not": {"required": ["extends"]}}}
    required = _requirements(schema, definitions)
    for definition in (schema, *definitions.values()):
        _loosen(definition)
    schema["patternProperties"] = {IGNORED_KEYS: {}}
    return _DIALECT | schema | whole | {"then": required, "$defs": definitions}


def plan_schema() -> dict[str, Any]:
    return _DIALECT | TypeAdapter(PlanDocument).json_schema()


def _requirements(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Only the `required` keywords of a schema, each at its place."""
    if "$ref" in schema:
        return _requirements(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    found: dict[str, Any] = {"required": schema["required"]} if "required" in schema else {}
    for option in schema.get("anyOf", ()):
        found |= _requirements(option, definitions)
    for keyword in ("items", "additionalProperties"):
        if isinstance(inner := schema.get(keyword), dict):
            found[keyword] = _requirements(inner, definitions)
    properties = {k: _requirements(v, definitions) for k, v in schema.get("properties", {}).items()}
    found["properties"] = {key: inner for key, inner in properties.items() if inner}
    return {keyword: value for keyword, value in found.items() if value}


def _loosen(definition: dict[str, Any]) -> None:
    """Require nothing, and allow null, with which a variant deletes."""
    definition.pop("required", None)
    definition["type"] = ["object", "null"]
    for key, inner in definition["properties"].items():
        description = {"description": inner.pop("description")} if "description" in inner else {}
        options = inner["anyOf"] if list(inner) == ["anyOf"] else [inner]
        definition["properties"][key] = description | {"anyOf": [*options, {"type": "null"}]}
