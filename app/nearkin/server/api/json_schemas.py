"""JSON Schemas: derived from the msgspec types, or made from a model's features."""

from typing import Any

import msgspec

from nearkin.model.model import Model
from nearkin.schema.kind import JsonSchema
from nearkin.server.api.inference_types import PROTOCOL_PARAMETERS
from nearkin.server.api.output_tensors import output_tensors
from nearkin.server.api.tensor_data import DATATYPES
from nearkin.server.request_options import ServedOptions

_REFERENCE = "#/components/schemas/{name}"
_TEXT = {"type": "string"}
_OF_PROTOCOL = {"description": "Some clients of the protocol send it."}


class Components:
    """The named schemas that a document refers to."""

    def __init__(self) -> None:
        self.schemas: dict[str, JsonSchema] = {}
        self._references: dict[Any, JsonSchema] = {}

    def add(self, name: str, schema: JsonSchema) -> JsonSchema:
        """Returns a reference to it."""
        self.schemas[name] = schema
        return reference(name)

    def of(self, struct: Any) -> JsonSchema:
        """A reference to the schema of a msgspec type."""
        if struct not in self._references:
            (self._references[struct],), named = msgspec.json.schema_components(
                [struct], ref_template=_REFERENCE
            )
            self.schemas |= named
        return self._references[struct]


def reference(name: str) -> JsonSchema:
    return {"$ref": _REFERENCE.format(name=name)}


def array(items: JsonSchema, **keywords: Any) -> JsonSchema:
    return {"type": "array", "items": items, **keywords}


def option_schemas(options_type: Any) -> dict[str, JsonSchema]:
    """By name, as an option is when it is given, and so without null."""
    schemas = {}
    for field in msgspec.structs.fields(options_type):
        schema = msgspec.json.schema(field.type)
        schemas[field.name] = schema.get("anyOf", [schema])[0]
    return schemas


def record_schema(model: Model) -> JsonSchema:
    ranges = model.fitted.ranges
    properties = {
        feature.name: feature.kind.json_schema(feature.description, ranges.of(at))
        for at, feature in enumerate(model.features)
    }
    description = (
        "One value for each feature. null means not measured; at least one must be measured."
    )
    ignored = {"description": "A column of the training table that is no feature. It is ignored."}
    return _object(properties) | {
        "properties": properties | dict.fromkeys(model.parser.ignored, ignored),
        "description": description,
        "additionalProperties": False,
        "not": {"properties": {name: {"type": "null"} for name in properties}},
    }


def infer_request_schema(model: Model, max_rows: int) -> JsonSchema:
    """JSON Schema cannot tie `data` to `shape`, or a place in it to a feature. The server does."""
    names = model.schema.names
    rows = {"type": "integer", "minimum": 1, "maximum": max_rows}
    width = {"type": "integer", "const": len(names)}
    one = {"type": "integer", "const": 1}
    table = _tensors(1, _TEXT, shapes=[[rows, width], [width if len(names) > 1 else rows]])
    columns = _tensors(len(names), {"enum": names}, shapes=[[rows], [rows, one]])
    options = {name: _or_null(each) for name, each in option_schemas(ServedOptions).items()}
    of_protocol = dict.fromkeys(PROTOCOL_PARAMETERS, _OF_PROTOCOL)
    parameters = {
        "type": "object",
        "properties": options | of_protocol,
        "additionalProperties": False,
    }
    output = _object({"name": {"enum": list(output_tensors(model, rows=-1))}})
    return {
        "type": "object",
        "description": (
            f"One [rows, {len(names)}] tensor in the order of the model's metadata, or one per "
            "feature by name. `data` is row-major and fills `shape`. In BYTES, numbers may be text."
        ),
        "properties": {
            "inputs": {"anyOf": [table, columns]},
            "id": _or_null(_TEXT),
            "parameters": _or_null(parameters),
            "outputs": _or_null(array(output)),
        },
        "required": ["inputs"],
    }


def _tensors(count: int, name: JsonSchema, shapes: list[list[JsonSchema]]) -> JsonSchema:
    flat = array({"type": ["number", "string", "boolean", "null"]}, minItems=1)
    tensor = {
        "name": name,
        "shape": {"anyOf": list(map(_tuple, shapes))},
        "datatype": {"enum": list(DATATYPES)},
        "data": {"anyOf": [flat, array(flat, minItems=1)]},
    }
    return array(_object(tensor), minItems=count, maxItems=count)


def _object(properties: dict[str, JsonSchema]) -> JsonSchema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _tuple(items: list[JsonSchema]) -> JsonSchema:
    return {"type": "array", "prefixItems": items, "minItems": len(items), "maxItems": len(items)}


def _or_null(schema: JsonSchema) -> JsonSchema:
    return {"anyOf": [schema, {"type": "null"}]}
