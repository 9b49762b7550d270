"""The Open Inference Protocol over REST, as a thin adapter over the same checks and answers."""

from functools import partial
from itertools import islice
from typing import Any

import msgspec
import numpy as np
from starlette.requests import Request
from starlette.responses import Response

from nearkin import __version__
from nearkin.errors import Problem, RecordError
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.server.api.lean import Route
from nearkin.server.api.options import PredictOptions, read_options
from nearkin.server.api.tensors import read_request
from nearkin.server.responses import Refused, encode, json_response
from nearkin.server.service import Service, is_quick

_PROBLEMS_SHOWN = 5


class InferenceRoutes:
    def __init__(self, service: Service) -> None:
        self._service = service

    def routes(self) -> list[Route]:
        models = "/v2/models/{name}", "/v2/models/{name}/versions/{version}"
        return [
            *(Route(f"{path}/infer", self.infer, methods=["POST"]) for path in models),
            *(Route(f"{path}/ready", self.model_ready) for path in models),
            *(Route(path, self.metadata) for path in models),
            Route("/v2", self.server),
            Route("/v2/health/live", self.live),
            Route("/v2/health/ready", self.ready),
        ]

    async def server(self, _: Request) -> Response:
        return json_response({"name": "nearkin", "version": __version__, "extensions": []})

    async def live(self, _: Request) -> Response:
        return json_response({"live": True})

    async def ready(self, _: Request) -> Response:
        self._service.check_ready()
        return json_response({"ready": True})

    async def model_ready(self, request: Request) -> Response:
        return json_response({"name": self._model(request).name, "ready": True})

    async def metadata(self, request: Request) -> Response:
        model = self._model(request)
        inputs = [
            {"name": feature.name, "datatype": "BYTES" if feature.categories else "FP64", "shape": [-1]}
            for feature in model.features
        ]
        outputs = list(output_tensors(model, -1).values())
        return json_response(
            {
                "name": model.name,
                "versions": [model.version],
                "platform": "nearkin",
                "inputs": inputs,
                "outputs": outputs,
            }
        )

    async def infer(self, request: Request) -> Response:
        model = self._model(request)
        work = partial(self._infer, model, request.headers.get("inference-header-content-length"))
        return await self._service.intake.run(request, work, is_quick(model))

    def _model(self, request: Request) -> Model:
        model = self._service.model(request)
        if request.path_params.get("version", model.version) != model.version:
            raise Refused(404, f"That version is not being served. The current one is {model.version}.")
        return model

    def _infer(self, model: Model, header_length: str | None, body: bytes) -> Response:
        request, records = read_request(body, header_length, model, self._service.settings.max_batch_rows)
        given = msgspec.structs.asdict(request.parameters) if request.parameters else {}
        options = read_options(PredictOptions, {k: v for k, v in given.items() if v is not None}, "parameters")
        offered = output_tensors(model, len(records.values))
        wanted = dict.fromkeys(output.name for output in request.outputs) if request.outputs else offered
        if wanted.keys() - offered.keys():
            raise Refused(422, f"The model's outputs are {', '.join(offered)}.", ("outputs",))

        answers = self._service.answer(model, records, options)
        if answers.problems:  # The protocol has no errors by row.
            problems = (
                Problem((f"row {row}", *problem.loc), problem.msg, problem.type)
                for row in sorted(answers.problems)
                for problem in answers.problems[row]
            )
            raise RecordError(list(islice(problems, _PROBLEMS_SHOWN)))
        reply = {
            "model_name": model.name,
            "model_version": model.version,
            "parameters": {"rows_with_warnings": len(answers.notices)},
            "outputs": [offered[name] | {"data": _data(name, answers)} for name in wanted],
        }
        return json_response(reply if request.id is None else reply | {"id": request.id})


def output_tensors(model: Model, rows: int) -> dict[str, dict[str, Any]]:
    def tensor(name: str, datatype: str, *width: int) -> dict[str, Any]:
        return {"name": name, "datatype": datatype, "shape": [rows, *width]}

    labels = model.target.labels
    if labels is None:
        tensors = [tensor("predict", "FP64"), tensor("interval", "FP64", 2)]
    else:
        columns = {"parameters": {"labels": encode(labels).decode()}}
        tensors = [
            tensor("predict", "BYTES"),
            tensor("predict_proba", "FP64", len(labels)) | columns,
            tensor("prediction_set", "BOOL", len(labels)) | columns,
        ]
    return {each["name"]: each for each in [*tensors, tensor("warnings", "BYTES")]}


def _data(name: str, answers: Answers) -> Any:
    if name == "warnings":
        codes = [""] * len(answers.votes)
        for row, notices in answers.notices.items():
            codes[row] = ";".join(f"{each.code}:{each.feature}" if each.feature else each.code for each in notices)
        return codes
    if name == "predict" and answers.labels:
        return np.array(answers.labels, object)[answers.winners].tolist()
    return (answers.bounds if name in ("interval", "prediction_set") else answers.votes).ravel().tolist()
