"""What all routes share: the models, their counted answers, and the scheduling of work."""

from collections.abc import Sequence

from nearkin.arrays import Ints
from nearkin.model.answers import Answer, Answers
from nearkin.model.model import Model
from nearkin.model.options import NeighbourOptions
from nearkin.model.replies import Explained, Neighbourhood, RefusedRow
from nearkin.schema.records import Records
from nearkin.server.audit import AuditLog
from nearkin.server.errors import Refused
from nearkin.server.live_drift import LiveDrift
from nearkin.server.request_options import ServedOptions
from nearkin.server.runtime.admission import AdmissionControl
from nearkin.server.runtime.micro_batcher import MicroBatcher
from nearkin.server.runtime.registry import Registry
from nearkin.server.settings import Settings
from nearkin.server.telemetry import Telemetry

_QUICK_CELLS = 5_000_000  # One record against a model this large takes a millisecond at worst.


class Service:
    """One for each worker. A route finds it in `app.state.service`."""

    def __init__(self, settings: Settings, registry: Registry) -> None:
        self.settings = settings
        self.registry = registry
        self.telemetry = Telemetry(registry.shared)
        self.drift = LiveDrift(settings, registry)
        self.audit: AuditLog | None = None
        if settings.audit_log:
            self.audit = AuditLog(settings.audit_log, has_keys=settings.has_keys)
        self.admission = AdmissionControl(settings)
        self.predictions = MicroBatcher(self._predictions)
        self.neighbourhoods = MicroBatcher(self._neighbourhoods)
        self.explanations = MicroBatcher(self._explanations)

    def model(self, name: str | None = None, version: str | None = None) -> Model:
        """The named model, else the default. A request keeps it even if it is then replaced."""
        model = self.registry.default if name is None else self.registry.models.get(name)
        if model is None and name is None:
            advice = "Use /models/{name}/..., or start the server with --default."
            raise Refused(404, f"There is no default model. {advice}")
        if model is None:
            message = "There is no such model. GET /models lists them."
            raise Refused(404, message, loc=("path", "name"))
        if version is not None and version != model.version:
            message = f"That version is not being served. The current one is {model.version}."
            raise Refused(404, message)
        return model

    def tidy(self) -> None:
        """Forget the models that are gone, and mend the shared folder if it was cleaned."""
        self.drift.tidy()
        self.telemetry.counters.share()

    def check_ready(self) -> None:
        if not self.registry.models:
            raise Refused(503, "No model is being served.")

    def most_neighbours(self, model: Model) -> int:
        return min(self.settings.max_neighbors, len(model.fitted.dataset))

    def answer(
        self, model: Model, records: Records, options: ServedOptions, counts: Ints | None = None
    ) -> Answers:
        """A request of several blocks counts them all in one slot of `drift`."""
        answers = model.answer(records, options)
        if options.monitor:
            counts = self.drift.slot(model) if counts is None else counts
            model.drift_meter.count(records, answers, counts)
        self.telemetry.count_answers(model, answers)
        return answers

    def _predictions(
        self, model: Model, bodies: list[bytes], options: ServedOptions
    ) -> Sequence[Answer | RefusedRow]:
        return self.answer(model, model.parser.parse_json(bodies), options).replies()

    def _explanations(
        self, model: Model, bodies: list[bytes], options: ServedOptions
    ) -> Sequence[Explained | RefusedRow]:
        return model.explanations(self.answer(model, model.parser.parse_json(bodies), options))

    def _neighbourhoods(
        self, model: Model, bodies: list[bytes], options: NeighbourOptions
    ) -> Sequence[Neighbourhood | RefusedRow]:
        replies = model.neighbourhoods(model.parser.parse_json(bodies), options)
        for reply in replies:
            if isinstance(reply, RefusedRow):
                self.telemetry.count_problems(model, reply.error.detail)
            elif reply.warnings:
                self.telemetry.count_warnings(model, reply.warnings)
        return replies


def is_quick(model: Model) -> bool:
    """Whether one record can be answered on the event loop without holding up others."""
    return model.fitted.dataset.values.size <= _QUICK_CELLS
