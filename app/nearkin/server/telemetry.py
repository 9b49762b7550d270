"""Prometheus counters. Labels come from routes and models, never from what a client sent.

Prometheus sees no rise in a series that it has not seen before. So all that a served model or a
prediction route can give are shown from the start, as zero.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily

from nearkin.errors import Problem, RecordWarning
from nearkin.model.answers import Answers
from nearkin.model.model import Model
from nearkin.server.counters import Counters, Name

NO_ROUTE = "other"

_BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)
_BUCKETS = (*map(str, _BOUNDS), "+Inf")
_COUNTERS = {  # A count's name is one of these, and then its labels.
    "requests": ("HTTP requests.", ["route", "status"]),
    "predictions": ("Records answered.", ["model", "label"]),
    "warnings": ("Warnings given.", ["model", "feature", "code"]),
    "refusals": ("Reasons for refusing records.", ["model", "feature", "code"]),
}
_ROUTE_STATUSES = ("200", "404", "408", "413", "415", "422", "499", "500", "503")
_NO_ROUTE_STATUSES = ("400", "401", "403", "404")
# The codes that can come up, by counter.
_OF_RECORDS = {
    "warnings": ["far_from_training", "level_vote"],
    "refusals": [
        *("all_missing", "dict_type", "extra_forbidden", "json_invalid", "repeated_key"),
        *("not_a_record", "ragged_row"),
    ],
}
_OF_NUMBERS = {
    "warnings": ["imputed", "outside_training_range", "extrapolated"],
    "refusals": ["missing", "finite_number", "not_a_number", "implausible", "out_of_range"],
}
_OF_CATEGORIES = {
    "warnings": ["imputed", "unseen_category"],
    "refusals": ["missing", "category_type", "not_a_number"],
}


class _Collected(NamedTuple):
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


class Telemetry:
    """One for each worker. `shared` is the folder in which they find each other's counts."""

    def __init__(self, shared: Path | None) -> None:
        self.counters = Counters(shared)
        self._add = self.counters.add

    def expect_requests(self, routes: Iterable[str]) -> None:
        expected = *product(routes, _ROUTE_STATUSES), *product([NO_ROUTE], _NO_ROUTE_STATUSES)
        for route, status in expected:
            self._add(("requests", route, status), 0)
            self._add(("seconds", route), 0)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        request = "requests", route, str(status)
        bucket = "bucket", route, _BUCKETS[bisect_left(_BOUNDS, seconds)]
        self.counters.add_each([(request, 1), (bucket, 1), (("seconds", route), seconds)])

    def count_answers(self, model: Model, answers: Answers) -> None:
        labels = answers.labels or ("",)
        winners = answers.predictions.winners
        if answers.warnings:
            self.count_warnings(model, chain.from_iterable(answers.warnings.values()))
        if answers.problems:
            self.count_problems(model, chain.from_iterable(answers.problems.values()))
            winners = np.delete(winners, list(answers.problems))
        if len(winners) == 1:
            self._add(("predictions", model.name, labels[winners[0]]))
            return
        for label, count in zip(labels, np.bincount(winners).tolist(), strict=False):
            self._add(("predictions", model.name, label), count)

    def count_warnings(self, model: Model, warnings: Iterable[RecordWarning]) -> None:
        for warning, count in Counter(warnings).items():
            self._add(("warnings", model.name, warning.feature or "", warning.code), count)

    def count_problems(self, model: Model, problems: Iterable[Problem]) -> None:
        causes = Counter((problem.loc[:1], problem.type) for problem in problems)
        for (place, code), count in causes.items():
            is_of_feature = place and place[0] in model.schema.kinds
            feature = str(place[0]) if is_of_feature and code not in _OF_RECORDS["refusals"] else ""
            self._add(("refusals", model.name, feature, code), count)

    def exposition(self, models: Iterable[Model], more: Iterable[Metric]) -> bytes:
        """The counts of all workers, as Prometheus reads them."""
        totals = self.counters.totals()
        totals.update(dict.fromkeys(chain.from_iterable(map(_possible_names, models)), 0))
        families = {
            name: CounterMetricFamily(f"nearkin_{name}", description, labels=labels)
            for name, (description, labels) in _COUNTERS.items()
        }
        latency = HistogramMetricFamily(
            "nearkin_request_seconds", "Time to answer.", labels=["route"]
        )
        for (name, *labels), total in totals.items():
            if name in families:
                families[name].add_metric(labels, total)
            elif name == "seconds":
                counts = accumulate(totals["bucket", *labels, bucket] for bucket in _BUCKETS)
                latency.add_metric(labels, list(zip(_BUCKETS, counts, strict=True)), total)
        return generate_latest(_Collected([*families.values(), latency, *more]))


def _possible_names(model: Model) -> Iterator[Name]:
    for label in model.target.labels or ("",):
        yield "predictions", model.name, label
    by_feature = {
        each.name: _OF_CATEGORIES if each.categories else _OF_NUMBERS for each in model.features
    }
    for feature, by_counter in ({"": _OF_RECORDS} | by_feature).items():
        for counter, codes in by_counter.items():
            yield from ((counter, model.name, feature, code) for code in codes)
