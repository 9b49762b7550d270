"""JSON Schemas for the OpenAPI document: those of a model's records, and the fixed ones."""

from typing import Any

import msgspec

from nearkin.model import replies
from nearkin.server.api.tensors import DATATYPES

Schema = dict[str, Any]

TEXT, NUMBER, WHOLE, FLAG = ({"type": name} for name in ("string", "number", "integer", "boolean"))
_SCORE = {"type": ["number", "null"]}


def ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def array(items: Schema, **more: Any) -> Schema:
    return {"type": "array", "items": items, **more}


def fields(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def record_schema(card: dict[str, Any]) -> Schema:
    properties = {feature["name"]: _feature_schema(feature) for feature in card["features"]}
    return {
        "type": "object",
        "description": "One value for each feature. null means not measured; at least one must be measured.",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
        "not": {"properties": {name: {"type": "null"} for name in properties}},
    }


def _feature_schema(feature: dict[str, Any]) -> Schema:
    description = feature["description"]
    if feature["type"] == "category":
        return {
            "type": ["string", "number", "boolean", "null"],
            "description": f"{description} A category. One that is not listed is answered with a warning.".strip(),
            "examples": list(feature["categories"]),
        }
    if not feature["declared_range"]:
        description += " The training data runs from {:.6g} to {:.6g}.".format(*feature["training_range"])
    ends = zip(("minimum", "maximum"), feature["plausible_range"], strict=True)
    return {"type": ["number", "null"], "description": description.strip()} | {k: v for k, v in ends if v is not None}


def tensor_request_schema(names: list[str], outputs: list[str], options: Schema, max_rows: int) -> Schema:
    """JSON Schema cannot tie `data` to `shape`, or a place in `data` to a feature; the server checks those."""
    rows, width = WHOLE | {"minimum": 1, "maximum": max_rows}, WHOLE | {"const": len(names)}
    cell = {"type": ["number", "string", "boolean", "null"]}

    def tensors(count: int, name: Schema, *shapes: list[Schema]) -> Schema:
        tensor = fields(
            name=name,
            shape={"anyOf": [_sequence(shape) for shape in shapes]},
            datatype={"enum": list(DATATYPES)},
            data={"anyOf": [array(cell, minItems=1), array(array(cell, minItems=1), minItems=1)]},
        )
        return array(tensor, minItems=count, maxItems=count)

    table = tensors(1, TEXT, [rows, width], [width if len(names) > 1 else rows])
    columns = tensors(len(names), {"enum": names}, [rows], [rows, WHOLE | {"const": 1}])
    return {
        "type": "object",
        "description": f"One [rows, {len(names)}] tensor in the order of the model's metadata, or one per feature "
        "by name. `data` is row-major and fills `shape`. In BYTES, numbers may be text.",
        "properties": {
            "inputs": {"anyOf": [table, columns]},
            "id": or_null(TEXT),
            "parameters": or_null({"type": "object", "properties": {k: or_null(v) for k, v in options.items()}}),
            "outputs": or_null(array(fields(name={"enum": outputs}))),
        },
        "required": ["inputs"],
    }


def _sequence(items: list[Schema]) -> Schema:
    return {"type": "array", "prefixItems": items, "minItems": len(items), "maxItems": len(items)}


def fixed_schemas() -> dict[str, Schema]:
    kinds = replies.Classification, replies.Regression, replies.Neighbourhood, replies.RefusedRow
    _, schemas = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    schemas["Neighbour"]["properties"]["features"] = {
        "type": "object",
        "additionalProperties": {"type": ["number", "string", "null"]},
    }
    summary = {
        "name": TEXT,
        "version": TEXT,
        "task": TEXT,
        "target": TEXT,
        "labels": or_null(array(TEXT)),
        "rows": WHOLE,
    }
    chosen = {"k": WHOLE, "distance": TEXT, "weights": TEXT}
    tensor = {"name": TEXT, "datatype": TEXT, "shape": array(WHOLE)}
    cv = fields(score=TEXT, scores=array(NUMBER), mean=NUMBER, std=NUMBER, by_k=array(fields(k=WHOLE)))
    feature = fields(name=TEXT, type={"enum": ["number", "category"]}, description=TEXT, importance=NUMBER)

    def metrics(holdout: Schema) -> Schema:
        return fields(model=TEXT, version=TEXT, task=TEXT, **chosen, cv=or_null(cv), holdout=or_null(holdout))

    def by_label(schema: Schema) -> Schema:
        return {"type": "object", "additionalProperties": schema}

    return schemas | {
        "Models": fields(models=array(fields(**summary)), default=or_null(TEXT)),
        "Card": fields(**summary, **chosen, source=TEXT, credit=TEXT, trained=TEXT, features=array(feature)),
        "ClassificationMetrics": metrics(
            fields(
                rows=WHOLE,
                **dict.fromkeys(("accuracy", "train_accuracy", "null_accuracy", "brier"), NUMBER),
                **dict.fromkeys(("roc_auc", "sensitivity", "specificity"), _SCORE),
                accuracy_interval=array(NUMBER),
                roc_curve=or_null(fields(fpr=array(NUMBER), tpr=array(NUMBER))),
                labels=array(TEXT),
                confusion_matrix=array(array(WHOLE)),
                per_class=by_label(fields(precision=_SCORE, recall=_SCORE, f1=_SCORE, support=WHOLE)),
                coverage=fields(target=NUMBER, per_class=by_label(_SCORE), single_label=NUMBER),
            )
        ),
        "RegressionMetrics": metrics(
            fields(
                rows=WHOLE,
                **dict.fromkeys(("r2", "mae", "rmse", "null_r2", "null_mae", "null_rmse"), _SCORE),
                coverage=fields(target=NUMBER, measured=NUMBER, mean_width=_SCORE),
            )
        ),
        "TensorMetadata": fields(
            name=TEXT,
            versions=array(TEXT),
            platform=TEXT,
            inputs=array(fields(**tensor)),
            outputs=array(fields(**tensor)),
        ),
        "TensorReply": fields(model_name=TEXT, model_version=TEXT, outputs=array(fields(**tensor, data=array({})))),
        "TensorError": fields(error=TEXT),
    }
