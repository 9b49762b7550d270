"""The OpenAPI document, made from the models that are being served."""

import re
from typing import Any
from urllib.parse import quote

import msgspec

from nearkin import __version__
from nearkin.model.card import LIMITS_OF_USE, model_card
from nearkin.model.model import Model
from nearkin.server.api.inference import output_tensors
from nearkin.server.api.operations import (
    FLAG,
    TEXT,
    Schema,
    array,
    fields,
    fixed_schemas,
    record_schema,
    ref,
    tensor_request_schema,
)
from nearkin.server.api.options import NeighbourOptions, PredictOptions
from nearkin.server.responses import JSON
from nearkin.server.security import PROBES
from nearkin.server.service import Service
from nearkin.tables.write.csv_text import csv_text

_ERRORS = {
    400: "The Host name is not allowed.",
    401: "The API key is absent or wrong.",
    404: "The model is not being served.",
    408: "The body was too slow to arrive.",
    413: "The request is larger than a limit.",
    422: "A record or an option was refused.",
    503: "The server is too busy, or has no model.",
}
_SECURITY = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def build_document(service: Service, with_models: bool) -> dict[str, Any]:
    document = _Document(service)
    description = f"k-nearest-neighbour prediction, with the records behind every answer. {LIMITS_OF_USE}"
    if with_models:
        default, models = service.registry.default, service.registry.models
        cards = {name: model_card(model) for name, model in models.items()}
        if default and default.name in cards:
            document.add_native(models[default.name], cards[default.name], "", "Default model")
        for name, model in models.items():
            document.add_model(model, cards[name])
    else:
        description += "\n\n**Authorize with the API key to see each model's routes.**"
    document.add_service()
    keyed = service.settings.api_key is not None
    return {
        "openapi": "3.1.0",
        "info": {"title": "nearkin", "version": __version__, "description": description},
        "paths": document.paths,
        "components": {"schemas": document.schemas} | ({"securitySchemes": _SECURITY} if keyed else {}),
        "security": [{name: []} for name in _SECURITY] if keyed else [],
    }


class _Document:
    def __init__(self, service: Service) -> None:
        self._service = service
        self.paths: dict[str, Any] = {}
        self.schemas = fixed_schemas()

    def add_service(self) -> None:
        for path, summary, schema in [
            ("/models", "List the models", ref("Models")),
            ("/health", "Whether models are being served", fields(status=TEXT)),
            ("/v2", "Open Inference: server metadata", fields(name=TEXT, version=TEXT, extensions=array(TEXT))),
            ("/v2/health/live", "Open Inference: liveness", fields(live=FLAG)),
            ("/v2/health/ready", "Open Inference: readiness", fields(ready=FLAG)),
        ]:
            self._add(path, "Service", summary, _json(schema))
        self._add("/metrics/prometheus", "Service", "Counters for Prometheus", {"text/plain": {"schema": TEXT}})

    def add_model(self, model: Model, card: dict[str, Any]) -> None:
        path, tag = f"/models/{quote(model.name)}", f"Model {model.name}"
        self.add_native(model, card, path, tag)
        self._add(path, tag, "The model card, with its features", _json(ref("Card")))

        names, outputs = [feature.name for feature in model.features], list(output_tensors(model, -1))
        options = {option["name"]: option["schema"] for option in _parameters(PredictOptions)}
        schema = tensor_request_schema(names, outputs, options, self._service.settings.max_batch_rows)
        examples = {name: {"value": _as_tensors(record)} for name, record in card["examples"].items()}
        for prefix in f"/v2{path}", f"/v2{path}/versions/{model.version}":
            self._add(prefix, tag, "Open Inference: model metadata", _json(ref("TensorMetadata")))
            self._add(f"{prefix}/ready", tag, "Open Inference: model readiness", _json(fields(name=TEXT, ready=FLAG)))
            body = _json(schema, examples=examples)
            self._add(f"{prefix}/infer", tag, "Open Inference: predict", _json(ref("TensorReply")), body)

    def add_native(self, model: Model, card: dict[str, Any], prefix: str, tag: str) -> None:
        name = "Record_" + quote(model.name).replace("%", ".")
        self.schemas[name] = record_schema(card)
        task, examples = model.target.task.title(), card["examples"]
        body = _json(ref(name), examples={label: {"value": record} for label, record in examples.items()})
        predicting = _parameters(PredictOptions)
        self._add(f"{prefix}/predict", tag, "Predict for one record", _json(ref(task)), body, predicting)

        listing = _parameters(NeighbourOptions, k={"maximum": self._service.most_neighbours(model)})
        self._add(
            f"{prefix}/neighbors", tag, "The nearest training records", _json(ref("Neighbourhood")), body, listing
        )

        records = list(examples.values())
        row = {"anyOf": [ref(name), {"description": "Any other row gets an error of its own."}]}
        batch = _json(array(row, maxItems=self._service.settings.max_batch_rows), example=records)
        table = csv_text([list(records[0]), *(list(record.values()) for record in records)])
        results = _json(fields(results=array({"anyOf": [ref(task), ref("RefusedRow")]}), model=TEXT, version=TEXT))
        self._add(
            f"{prefix}/predict/batch",
            tag,
            "Predict for many records, as JSON or CSV",
            results | {"text/csv": {"schema": TEXT}},
            batch | {"text/csv": {"schema": TEXT, "example": table}},
            predicting,
        )
        self._add(f"{prefix}/metrics", tag, "Cross-validation and hold-out scores", _json(ref(f"{task}Metrics")))

    def _add(
        self, path: str, tag: str, summary: str, reply: Schema, body: Schema | None = None, parameters: Any = ()
    ) -> None:
        error = _json(ref("TensorError" if path.startswith("/v2") else "Refusal"))
        statuses = _ERRORS if body else (503,) if path in PROBES else (400, 401, 404)
        operation: dict[str, Any] = {
            "operationId": re.sub(r"[/%]", "_", path[1:]),
            "tags": [tag],
            "summary": summary,
            "parameters": list(parameters),
            "responses": {"200": {"description": "The answer.", "content": reply}}
            | {str(status): {"description": _ERRORS[status], "content": error} for status in statuses},
        }
        if body:
            operation["requestBody"] = {"required": True, "content": body}
        if path in PROBES:
            operation["security"] = []
        self.paths[path] = {"post" if body else "get": operation}


def _json(schema: Schema, **more: Any) -> Schema:
    return {JSON: {"schema": schema, **more}}


def _parameters(options: type, **more: Schema) -> list[Schema]:
    parameters = []
    for field in msgspec.structs.fields(options):
        schema = msgspec.json.schema(field.type)
        schema = schema.get("anyOf", [schema])[0] | more.get(field.name, {})
        parameters.append(
            {"name": field.name, "in": "query", "description": schema.pop("description"), "schema": schema}
        )
    return parameters


def _as_tensors(record: dict[str, Any]) -> dict[str, Any]:
    return {
        "inputs": [
            {"name": name, "shape": [1], "datatype": "BYTES" if isinstance(value, str) else "FP64", "data": [value]}
            for name, value in record.items()
        ]
    }
