"""Prometheus counters. Labels come from routes and models, never from what a client sent."""

import collections
import os
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    generate_latest,
    multiprocess,
)
from prometheus_client.registry import Collector

from nearkin.errors import Problem, RecordWarning
from nearkin.model.answers import Answers
from nearkin.model.model import Model

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class _Collected(NamedTuple):
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


class Telemetry:
    """One worker's counts."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        latency = Histogram(
            "nearkin_request_seconds",
            "Time to answer.",
            ["route"],
            registry=self._registry,
            buckets=_BUCKETS,
        )
        requests = self._counter("requests", "HTTP requests.", "route", "status")
        predictions = self._counter("predictions", "Records answered.", "model", "label")
        # `labels` takes a lock and checks its arguments, which would cost more than the count.
        self._latency = cache(latency.labels)
        self._requests = cache(requests.labels)
        self._predictions = cache(predictions.labels)
        by_cause = "model", "feature", "code"
        self._warnings = self._counter("warnings", "Warnings given.", *by_cause)
        self._refusals = self._counter("refusals", "Reasons for refusing records.", *by_cause)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._latency(route).observe(seconds)

    def count_answers(self, model: Model, answers: Answers) -> None:
        labels = answers.labels or ("",)
        winners = answers.predictions.winners
        if answers.warnings:
            self.count_warnings(model, chain.from_iterable(answers.warnings.values()))
        if answers.problems:
            self.count_problems(model, chain.from_iterable(answers.problems.values()))
            winners = np.delete(winners, list(answers.problems))
        if len(winners) == 1:
            self._predictions(model.name, labels[winners[0]]).inc()
            return
        for label, count in zip(labels, np.bincount(winners).tolist(), strict=False):
            self._predictions(model.name, label).inc(count)

    def count_warnings(self, model: Model, warnings: Iterable[RecordWarning]) -> None:
        for warning, count in collections.Counter(warnings).items():
            self._warnings.labels(model.name, warning.feature or "", warning.code).inc(count)

    def count_problems(self, model: Model, problems: Iterable[Problem]) -> None:
        names = set(model.schema.names)
        causes: collections.Counter[tuple[object, str]] = collections.Counter()
        for problem in problems:
            key = problem.loc[0] if problem.loc else ""
            causes[key if key in names else "", problem.type] += 1
        for (feature, code), count in causes.items():
            self._refusals.labels(model.name, feature, code).inc(count)

    def exposition(self, more: Iterable[Metric]) -> bytes:
        """The counts of all workers, as Prometheus reads them."""
        counts: Collector = self._registry
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            counts = multiprocess.MultiProcessCollector(None)  # type: ignore[no-untyped-call]
        return generate_latest(_Collected([*counts.collect(), *more]))

    def _counter(self, name: str, description: str, *labels: str) -> Counter:
        return Counter(f"nearkin_{name}", description, labels, registry=self._registry)
