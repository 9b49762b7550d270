"""Prometheus counters. Labels come from routes and models, never from what a client sent."""

import os
from collections import Counter as Tally
from functools import lru_cache
from itertools import chain

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

from nearkin.errors import Problem
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.model.replies import Notice

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Telemetry:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()

        def counter(name: str, description: str, *labels: str) -> Counter:
            return Counter(f"nearkin_{name}", description, labels, registry=self._registry)

        latency = Histogram(
            "nearkin_request_seconds", "Time to answer.", ["route"], registry=self._registry, buckets=_BUCKETS
        )
        # `labels` takes a lock and checks its arguments, which would cost more than the count.
        self._latency = lru_cache(None)(latency.labels)
        self._requests = lru_cache(None)(counter("requests", "HTTP requests.", "route", "status").labels)
        self._predictions = lru_cache(None)(counter("predictions", "Records answered.", "model", "label").labels)
        self._warnings = counter("warnings", "Warnings given.", "model", "feature", "code")
        self._refusals = counter("refusals", "Reasons for refusing records.", "model", "feature", "code")

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._latency(route).observe(seconds)

    def count_answers(self, model: Model, answers: Answers) -> None:
        labels, winners = answers.labels or ("",), answers.winners
        if answers.notices or answers.problems:
            self.count_doubts(model, answers.notices, answers.problems)
            winners = np.delete(winners, list(answers.problems))
        if len(winners) == 1:
            self._predictions(model.name, labels[winners[0]]).inc()
            return
        for label, count in zip(labels, np.bincount(winners).tolist(), strict=False):
            self._predictions(model.name, label).inc(count)

    def count_doubts(self, model: Model, notices: dict[int, list[Notice]], problems: dict[int, list[Problem]]) -> None:
        for notice, count in Tally(chain.from_iterable(notices.values())).items():
            self._warnings.labels(model.name, notice.feature or "", notice.code).inc(count)
        names = {feature.name for feature in model.features} if problems else ()
        reasons = (
            (problem.loc[0] if problem.loc and problem.loc[0] in names else "", problem.type)
            for problem in chain.from_iterable(problems.values())
        )
        for (feature, code), count in Tally(reasons).items():
            self._refusals.labels(model.name, feature, code).inc(count)

    def exposition(self) -> bytes:
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        of_all_workers = CollectorRegistry()
        multiprocess.MultiProcessCollector(of_all_workers)  # type: ignore[no-untyped-call]
        return generate_latest(of_all_workers)
