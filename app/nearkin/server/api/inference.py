"""The Open Inference Protocol over REST, as a thin adapter over the same checks and answers."""

from functools import partial
from itertools import islice
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.types import Scope

from nearkin import __version__
from nearkin.errors import RecordError
from nearkin.model.model import Model
from nearkin.schema.json_text import Shape, load_json
from nearkin.server.api.dependencies import ServedModel, TheService, service_and_model
from nearkin.server.api.inference_types import (
    PROTOCOL_PARAMETERS,
    InferReply,
    InferRequest,
    ModelMetadata,
    ModelReady,
    ReplyParameters,
    ServerLive,
    ServerMetadata,
    ServerReady,
    TensorMetadata,
)
from nearkin.server.api.lean import StructResponse
from nearkin.server.api.options import check_option_names, read_options
from nearkin.server.api.output_tensors import as_columns, filled, output_tensors
from nearkin.server.api.tensors import read_request
from nearkin.server.audit import audit_entries
from nearkin.server.errors import Refused
from nearkin.server.observer import HEADERS
from nearkin.server.request_options import ServedOptions
from nearkin.server.service import Service, is_quick

_PROBLEMS_SHOWN = 5
_LONGEST_PARAMETER = 1000
_MODEL = "/v2/models/{name}"
_VERSION = "/v2/models/{name}/versions/{version}"

router = APIRouter()
lean_router = APIRouter()


@router.get("/v2")
async def server_metadata() -> ServerMetadata:
    """Open Inference: server metadata."""
    return ServerMetadata(name="nearkin", version=__version__, extensions=[])


@router.get("/v2/health/live")
async def live() -> ServerLive:
    """Open Inference: liveness."""
    return ServerLive(True)


@router.get("/v2/health/ready")
async def ready(service: TheService) -> ServerReady:
    """Open Inference: readiness."""
    service.check_ready()
    return ServerReady(True)


@router.get(_VERSION, response_model_exclude_none=True)
@router.get(_MODEL, response_model_exclude_none=True)
async def model_metadata(model: ServedModel) -> ModelMetadata:
    """Open Inference: model metadata."""
    inputs = [TensorMetadata(each.name, each.kind.tensor_datatype, [-1]) for each in model.features]
    return ModelMetadata(
        name=model.name,
        versions=[model.version],
        platform="nearkin",
        inputs=inputs,
        outputs=list(output_tensors(model, rows=-1).values()),
    )


@router.get(f"{_VERSION}/ready")
@router.get(f"{_MODEL}/ready")
async def model_ready(model: ServedModel) -> ModelReady:
    """Open Inference: model readiness."""
    return ModelReady(model.name, True)


@lean_router.post(f"{_VERSION}/infer")
@lean_router.post(f"{_MODEL}/infer")
async def infer(request: Request) -> Response:
    """Open Inference: predict."""
    service, model = service_and_model(request)
    header_length = request.scope[HEADERS].get(b"inference-header-content-length")
    work = partial(_infer, service, model, request.scope, header_length)

    async def at_once(body: bytes) -> Response:
        return work(body)

    return await service.admission.run(request, work, if_small=at_once if is_quick(model) else None)


def _infer(
    service: Service, model: Model, scope: Scope, header_length: bytes | None, body: bytes
) -> Response:
    max_rows = service.settings.max_batch_rows
    request, records = read_request(body, header_length, model.schema, max_rows)
    parameters = _parameters(request)
    options = read_options(parameters, ServedOptions, place="parameters")
    wanted = _requested_outputs(request, output_tensors(model, len(records)))
    answers = service.answer(model, records, options)
    if answers.problems:  # The protocol has no errors by row.
        problems = (
            problem.under(f"row {row}")
            for row in sorted(answers.problems)
            for problem in answers.problems[row]
        )
        raise RecordError(list(islice(problems, _PROBLEMS_SHOWN)))
    if service.audit:
        service.audit.write(scope, model, [audit_entries(answers.replies())])
    outputs = [filled(tensor, answers) for tensor in wanted]
    if parameters.get("content_type") == "pd" and not request.outputs:  # MLServer's pandas codec.
        outputs = [column for each in outputs for column in as_columns(each, answers.labels)]
    reply = InferReply(
        model_name=model.name,
        model_version=model.version,
        parameters=ReplyParameters(rows_with_warnings=len(answers.warnings)),
        outputs=outputs,
        id=request.id,
    )
    return StructResponse(reply)


def _parameters(request: InferRequest) -> dict[str, Any]:
    """Those that are not null. A value is decoded only if it is short enough to be an option's."""
    given = request.parameters or {}
    known = *ServedOptions.__struct_fields__, *PROTOCOL_PARAMETERS
    check_option_names([name for name in given if name not in known], ServedOptions, "parameters")
    values = {
        name: load_json(bytes(text), Shape(1, 1)) if len(text) < _LONGEST_PARAMETER else text
        for name, text in given.items()
    }
    return {name: value for name, value in values.items() if value is not None}


def _requested_outputs(
    request: InferRequest, offered: dict[str, TensorMetadata]
) -> list[TensorMetadata]:
    names = dict.fromkeys(output.name for output in request.outputs or ()) or offered
    if names.keys() - offered.keys():
        raise Refused(422, f"The model's outputs are {', '.join(offered)}.", loc=("outputs",))
    return [offered[name] for name in names]
