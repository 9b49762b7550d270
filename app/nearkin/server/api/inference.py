"""The Open Inference Protocol over REST, as a thin adapter over the same checks and answers."""

from functools import partial
from itertools import islice
from typing import Any

import msgspec
import numpy as np
from fastapi import APIRouter, Request, Response
from starlette.types import Scope

from nearkin import __version__
from nearkin.errors import RecordError, RecordWarning
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.model.options import PredictOptions
from nearkin.server.api.dependencies import ServedModel, TheService, service_and_model
from nearkin.server.api.inference_types import (
    InferReply,
    InferRequest,
    ModelMetadata,
    ModelReady,
    OutputTensor,
    ReplyParameters,
    ServerLive,
    ServerMetadata,
    ServerReady,
    TensorMetadata,
)
from nearkin.server.api.lean import LeanRoute, StructResponse, encode
from nearkin.server.api.options import read_options
from nearkin.server.api.tensors import read_request
from nearkin.server.audit import audit_entries
from nearkin.server.errors import Refused
from nearkin.server.service import Service, is_quick

_PROBLEMS_SHOWN = 5
_MODEL = "/v2/models/{name}"
_VERSION = "/v2/models/{name}/versions/{version}"

router = APIRouter()
lean_router = APIRouter(route_class=LeanRoute)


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
    header_length = request.headers.get("inference-header-content-length")
    work = partial(_infer, service, model, request.scope, header_length)

    async def at_once(body: bytes) -> Response:
        return work(body)

    return await service.admission.run(request, work, if_small=at_once if is_quick(model) else None)


def output_tensors(model: Model, rows: int) -> dict[str, TensorMetadata]:
    """By name."""
    labels = model.target.labels
    if labels is None:
        tensors = [
            TensorMetadata("predict", "FP64", [rows]),
            TensorMetadata("interval", "FP64", [rows, 2]),
        ]
    else:
        columns = {"labels": encode(labels).decode()}
        tensors = [
            TensorMetadata("predict", "BYTES", [rows]),
            TensorMetadata("predict_proba", "FP64", [rows, len(labels)], columns),
            TensorMetadata("prediction_set", "BOOL", [rows, len(labels)], columns),
        ]
    tensors.append(TensorMetadata("warnings", "BYTES", [rows]))
    return {tensor.name: tensor for tensor in tensors}


def _infer(
    service: Service, model: Model, scope: Scope, header_length: str | None, body: bytes
) -> Response:
    max_rows = service.settings.max_batch_rows
    request, records = read_request(body, header_length, model.schema, max_rows)
    options = _options(request)
    outputs = _requested_outputs(request, output_tensors(model, len(records)))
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
    reply = InferReply(
        model_name=model.name,
        model_version=model.version,
        parameters=ReplyParameters(rows_with_warnings=len(answers.warnings)),
        outputs=[OutputTensor(**vars(each), data=_data(each.name, answers)) for each in outputs],
        id=request.id,
    )
    return StructResponse(reply)


def _options(request: InferRequest) -> PredictOptions:
    parameters = msgspec.structs.asdict(request.parameters) if request.parameters else {}
    given = {name: value for name, value in parameters.items() if value is not None}
    return read_options(given, PredictOptions, place="parameters")


def _requested_outputs(
    request: InferRequest, offered: dict[str, TensorMetadata]
) -> list[TensorMetadata]:
    names = dict.fromkeys(output.name for output in request.outputs or ()) or offered
    if names.keys() - offered.keys():
        raise Refused(422, f"The model's outputs are {', '.join(offered)}.", loc=("outputs",))
    return [offered[name] for name in names]


def _data(output: str, answers: Answers) -> list[Any]:
    votes, winners, bounds = answers.predictions
    if output == "warnings":
        codes = [""] * len(answers)
        for row, warnings in answers.warnings.items():
            codes[row] = ";".join(map(_code, warnings))
        return codes
    if output == "predict" and answers.labels:
        data = np.array(answers.labels, object)[winners]
    else:
        data = bounds if output in ("interval", "prediction_set") else votes
    flat: list[Any] = data.ravel().tolist()
    return flat


def _code(warning: RecordWarning) -> str:
    return f"{warning.code}:{warning.feature}" if warning.feature else warning.code
