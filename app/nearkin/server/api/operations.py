"""The parts of the OpenAPI document that differ from model to model."""

from functools import cached_property
from typing import Any
from urllib.parse import quote

import msgspec

from nearkin.model.card import examples
from nearkin.model.metrics import ClassificationMetrics, RegressionMetrics
from nearkin.model.model import Model
from nearkin.model.options import NeighbourOptions
from nearkin.model.replies import (
    Classification,
    ExplainedClassification,
    ExplainedRegression,
    Neighbourhood,
    RefusedRow,
    Regression,
)
from nearkin.schema.kind import JsonSchema, JsonValue
from nearkin.server.access import Access
from nearkin.server.api.batch import BatchReply
from nearkin.server.api.inference_types import InferReply
from nearkin.server.api.json_schemas import (
    Components,
    array,
    infer_request_schema,
    option_schemas,
    record_schema,
    reference,
)
from nearkin.server.api.media import CSV, JSON, PARQUET, XLSX
from nearkin.server.request_options import BatchOptions, ServedOptions
from nearkin.server.service import Service
from nearkin.tables.write.csv_text import csv_text

Operation = dict[str, Any]
Content = dict[str, Any]  # By media type.

_FILE = {"schema": {"type": "string", "format": "binary"}}


class ModelOperations:
    """What one model adds to each operation that FastAPI found."""

    def __init__(
        self, model: Model, service: Service, components: Components, access: Access
    ) -> None:
        self._model = model
        self._service = service
        self._components = components
        self._examples = examples(model, may_show_records=access is Access.FULL)
        self._signature: dict[str, Any] = {"model": model.name, "version": model.version}
        self._answer_type = Classification if model.target.labels else Regression

    def describe(self, path: str) -> Operation:
        """For a route's pattern, with or without a model's name. Most routes need nothing."""
        describers = {
            "/predict": self._predict,
            "/neighbors": self._neighbors,
            "/explain": self._explain,
            "/predict/batch": self._batch,
            "/metrics": self._metrics,
            "/infer": self._infer,
        }
        describer = describers.get(path.rpartition("}")[2])
        return describer() if describer else {}

    def _predict(self) -> Operation:
        reply = json_content(self._components.of(self._answer_type))
        if self._examples:
            first, *_ = self._examples.values()
            (answer,) = self._model.predict([first])
            reply[JSON]["example"] = answer | self._signature
        return _post(self._record_body(), reply, option_schemas(ServedOptions))

    def _neighbors(self) -> Operation:
        options = option_schemas(NeighbourOptions)
        options["k"]["maximum"] = self._service.most_neighbours(self._model)
        options["same"]["items"] = {"enum": self._model.schema.names}
        options["same"].pop("default", None)
        options["label"]["enum"] = list(self._model.target.labels or ())
        if not self._model.target.labels:
            del options["label"]
        reply = json_content(self._components.of(Neighbourhood))
        return _post(self._record_body(), reply, options)

    def _explain(self) -> Operation:
        explained = ExplainedClassification if self._model.target.labels else ExplainedRegression
        reply = json_content(self._components.of(explained))
        return _post(self._record_body(), reply, option_schemas(ServedOptions))

    def _batch(self) -> Operation:
        records = list(self._examples.values())
        row = {"anyOf": [self._record, {"description": "Any other row gets an error of its own."}]}
        rows = array(row, maxItems=self._service.settings.max_batch_rows)
        table = csv_text([self._model.schema.names, *(list(each.values()) for each in records)])
        text = {"type": "string"}
        body = json_content(rows, example=records)
        body[CSV] = {"schema": text, "example": table}
        body[XLSX] = body[PARQUET] = _FILE

        answers = {"results": self._model.predict(records)} | self._signature
        reply = json_content(self._batch_reply(), example=answers)
        reply[CSV] = {"schema": text}
        reply[XLSX] = _FILE
        return _post(body, reply, option_schemas(BatchOptions))

    def _batch_reply(self) -> JsonSchema:
        """msgspec cannot describe a union of two structs, so the items are put in here."""
        (general,) = msgspec.json.schema_components([BatchReply])[1].values()
        results = {"anyOf": list(map(self._components.of, (self._answer_type, RefusedRow)))}
        name = f"{self._answer_type.__name__}Batch"
        properties = general["properties"] | {"results": array(results)}
        return self._components.add(name, general | {"title": name, "properties": properties})

    def _metrics(self) -> Operation:
        document = ClassificationMetrics if self._model.target.labels else RegressionMetrics
        return _replying(json_content(reference(document.__name__)))

    def _infer(self) -> Operation:
        schema = infer_request_schema(self._model, self._service.settings.max_batch_rows)
        named = {name: {"value": self._tensors(each)} for name, each in self._examples.items()}
        reply = json_content(self._components.of(InferReply))
        return _post(json_content(schema, examples=named), reply, options={})

    @cached_property
    def _record(self) -> JsonSchema:
        name = "Record_" + quote(self._model.name).replace("%", ".")
        return self._components.add(name, record_schema(self._model))

    def _record_body(self) -> Content:
        named = {name: {"value": record} for name, record in self._examples.items()}
        return json_content(self._record, examples=named)

    def _tensors(self, record: dict[str, JsonValue]) -> dict[str, Any]:
        inputs = [
            {
                "name": feature.name,
                "shape": [1],
                "datatype": feature.kind.tensor_datatype,
                "data": [record[feature.name]],
            }
            for feature in self._model.features
        ]
        return {"inputs": inputs}


def json_content(schema: JsonSchema, **keywords: Any) -> Content:
    return {"application/json": {"schema": schema, **keywords}}


def _replying(reply: Content) -> Operation:
    return {"responses": {"200": {"description": "The answer.", "content": reply}}}


def _post(body: Content, reply: Content, options: dict[str, JsonSchema]) -> Operation:
    parameters = [
        {"name": name, "in": "query", "description": schema.pop("description"), "schema": schema}
        for name, schema in options.items()
    ]
    request = {"parameters": parameters, "requestBody": {"required": True, "content": body}}
    return request | _replying(reply)
