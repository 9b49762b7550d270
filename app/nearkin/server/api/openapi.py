"""The OpenAPI document: FastAPI's own, with each route about a model repeated for every model."""

import re
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, FastAPI, Request, Response
from msgspec import Raw

from nearkin.model.card import LIMITS_OF_USE
from nearkin.model.model import Model
from nearkin.model.replies import Refusal
from nearkin.server.access import PROBES, Access, access_needed
from nearkin.server.api.dependencies import TheService
from nearkin.server.api.json_schemas import Components
from nearkin.server.api.lean import StructResponse
from nearkin.server.api.operations import ModelOperations, Operation, json_content
from nearkin.server.errors import InferenceError, Refused, error_response, is_inference_path
from nearkin.server.prefix import forwarded_prefix
from nearkin.server.security import ACCESS
from nearkin.server.service import Service

_NAMED_MODEL = "/models/{name}"
_DESCRIPTION = (
    f"k-nearest-neighbour prediction, with the records behind every answer. {LIMITS_OF_USE}"
)
_ASK_FOR_KEY = "\n\n**Authorize with the API key to see each model's routes.**"
_ERRORS = {
    400: "The Host name is not allowed.",
    401: "The API key is absent or wrong.",
    403: "The key may only predict.",
    404: "The model is not being served.",
    408: "The body was too slow to arrive.",
    413: "The request is larger than a limit.",
    415: "The body's compression, charset or format cannot be read.",
    422: "A record or an option was refused.",
    503: "The server is too busy, has no model, or cannot write its audit log.",
}
_SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}

Paths = dict[str, dict[str, Operation]]  # By path, then by method.

router = APIRouter(include_in_schema=False)


@router.get("/openapi.json")
def openapi(request: Request, service: TheService) -> Response:
    document = build_document(request.app, service, request.scope[ACCESS])
    if prefix := service.settings.root_path or forwarded_prefix(request):
        document["servers"] = [{"url": prefix}]
    return StructResponse(document)


def build_document(app: FastAPI, service: Service, access: Access) -> dict[str, Any]:
    """Without a key it names no model, and with one only the routes that it opens."""
    general = app.openapi()
    builder = _PathBuilder(general["paths"], service, access)
    if access:
        builder.add_models()
    builder.add_service()

    components = {"schemas": general["components"]["schemas"] | builder.components.schemas}
    security: list[dict[str, list[str]]] = []
    if service.settings.has_keys:
        components["securitySchemes"] = _SECURITY_SCHEMES
        security = [{name: []} for name in _SECURITY_SCHEMES]
    description = _DESCRIPTION if access else _DESCRIPTION + _ASK_FOR_KEY
    return general | {
        "info": general["info"] | {"description": description},
        "tags": builder.tags,
        "paths": builder.paths,
        "components": components,
        "security": security,
    }


def _version_parameter(model: Model) -> dict[str, Any]:
    return {
        "name": "version",
        "in": "path",
        "required": True,
        "description": "Only the current one is served.",
        "schema": {"type": "string"},
        "example": model.version,
    }


class _PathBuilder:
    def __init__(self, patterns: Paths, service: Service, access: Access) -> None:
        self.paths: Paths = {}
        self.tags: list[dict[str, str]] = []
        self.components = Components()
        self._patterns = patterns
        self._service = service
        self._access = access
        self._of_named_model = [path for path in patterns if _NAMED_MODEL in path]
        # These are the default model's, because they also exist under a model's name.
        self._of_default_model = [path for path in patterns if _NAMED_MODEL + path in patterns]

    def add_models(self) -> None:
        registry = self._service.registry
        if default := registry.default:
            self._add_model(default, self._of_default_model, "Default model")
        for name, model in registry.models.items():
            self._add_model(model, self._of_named_model, f"Model {name}")

    def add_service(self) -> None:
        self.tags.append({"name": "Service", "description": "The list of models, and monitoring."})
        for pattern, operations in self._patterns.items():
            if pattern not in self._of_named_model and pattern not in self._of_default_model:
                for method, operation in operations.items():
                    self._add(pattern, method, {"tags": ["Service"]} | operation)

    def _add_model(self, model: Model, patterns: list[str], tag: str) -> None:
        # Only the name, which is safe: Swagger UI reads a description as Markdown.
        about = f"`{model.name}`: {model.target.task}, from {len(model.fitted.dataset):,} records."
        self.tags.append({"name": tag, "description": about})
        describer = ModelOperations(model, self._service, self.components, self._access)
        for pattern in patterns:
            path = pattern.replace("{name}", quote(model.name))
            for method, operation in self._patterns[pattern].items():
                described = operation | describer.describe(pattern) | {"tags": [tag]}
                if "{version}" in path:  # Spelled out, it would rename a generated client's calls.
                    described["parameters"] = [_version_parameter(model)]
                self._add(path, method, described)

    def _add(self, path: str, method: str, operation: Operation) -> None:
        """A route's docstring becomes its summary."""
        needed = access_needed(method.upper(), path)
        if self._access and self._access < needed:
            return
        responses = operation["responses"] | self._errors(path, operation, needed)
        operation = operation | {"responses": responses}
        if parameters := operation.get("parameters"):  # Those now spelled out in the path are gone.
            operation["parameters"] = [
                each
                for each in parameters
                if each.get("in") != "path" or f"{{{each['name']}}}" in path
            ]
        summary, _, details = operation.pop("description", "").partition("\n\n")
        if summary:
            operation["summary"] = summary.removesuffix(".")
        if details:
            operation["description"] = details
        name = re.sub(r"[/%{}]", "_", path[1:])
        operations = self.paths.setdefault(path, {})
        operation["operationId"] = f"{name}_{method}" if operations else name
        if path in PROBES:
            operation["security"] = []
        operations[method] = operation

    def _errors(self, path: str, operation: Operation, needed: Access) -> dict[str, Any]:
        if "requestBody" in operation:
            statuses = [each for each in _ERRORS if each != 403]
        elif path in PROBES:
            statuses = [503]
        else:
            statuses = [400, 401, 404, 422] if operation.get("parameters") else [400, 401, 404]
        if needed is Access.FULL:
            statuses = sorted([*statuses, 403])
        return {str(status): self._error(path, status) for status in statuses}

    def _error(self, path: str, status: int) -> dict[str, Any]:
        schema = self.components.of(InferenceError if is_inference_path(path) else Refusal)
        example = Raw(error_response(path, Refused(status, _ERRORS[status])).body)
        return {"description": _ERRORS[status], "content": json_content(schema, example=example)}
