"""What every group of routes shares."""

from dataclasses import dataclass

from starlette.requests import Request

from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.model.replies import Neighbourhood, RefusedRow
from nearkin.schema.feature import Records
from nearkin.server.api.options import PredictOptions
from nearkin.server.responses import Refused
from nearkin.server.runtime.admission import Intake
from nearkin.server.runtime.registry import Registry
from nearkin.server.settings import Settings
from nearkin.server.telemetry import Telemetry

_QUICK_CELLS = 5_000_000  # One record against a model this large takes about a millisecond at worst.


@dataclass(frozen=True)
class Service:
    settings: Settings
    registry: Registry
    telemetry: Telemetry
    intake: Intake

    def model(self, request: Request) -> Model:
        """The model that the path names, else the default. A request keeps it even if it is then replaced."""
        name = request.scope["path_params"].get("name")
        model = self.registry.default if name is None else self.registry.models.get(name)
        if model is not None:
            return model
        if name is not None:
            raise Refused(404, "There is no such model. GET /models lists them.", ("path", "name"))
        raise Refused(404, "There is no default model. Use /models/{name}/..., or start the server with --default.")

    def check_ready(self) -> None:
        if not self.registry.models:
            raise Refused(503, "No model is being served.")

    def most_neighbours(self, model: Model) -> int:
        return min(self.settings.max_neighbors, len(model.fitted.values))

    def answer(self, model: Model, records: Records, options: PredictOptions) -> Answers:
        answers = model.answer(records, options.coverage, options.extrapolate)
        self.telemetry.count_answers(model, answers)
        return answers

    def neighbours(self, model: Model, records: Records, k: int, extrapolate: bool) -> list[Neighbourhood | RefusedRow]:
        results = model.neighbourhoods(records, k, extrapolate)
        for result in results:
            if isinstance(result, RefusedRow):
                self.telemetry.count_doubts(model, {}, {0: result.error.detail})
            elif result.warnings:
                self.telemetry.count_doubts(model, {0: result.warnings}, {})
        return results


def is_quick(model: Model) -> bool:
    return model.fitted.values.size <= _QUICK_CELLS
