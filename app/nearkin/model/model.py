"""The fitted whole: records in, answers and the records behind them out."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

from nearkin.arrays import Floats
from nearkin.errors import Problem, RecordError, SettingsError
from nearkin.model.answers import Answers
from nearkin.model.fitted import Fitted, Provenance, metrics_document
from nearkin.model.predictor import Predictor
from nearkin.model.replies import Neighbour, Neighbourhood, Notice, Refusal, RefusedRow
from nearkin.model.voting import vote_shares
from nearkin.schema.feature import Records
from nearkin.schema.frames import frame_objects, is_frame
from nearkin.schema.parser import RecordParser
from nearkin.schema.ranges import Screen

_FAR = Notice(
    "far_from_training",
    None,
    "Each value is in range, but together they are unlike any training record. Check the record.",
)
_WRITTEN_CELLS = 200_000  # Training records are kept as JSON, up to this many values, for /neighbors.


class Model:
    def __init__(self, fitted: Fitted, provenance: Provenance, name: str, version: str) -> None:
        self.fitted = fitted
        self.provenance = provenance
        self.name = name
        self.version = version
        self.features = fitted.features
        self.target = fitted.target
        self.parser = RecordParser(fitted.features, fitted.missing_tokens)
        self._screen = Screen(fitted.features, fitted.ranges)
        self._predictor = Predictor(
            fitted.encoder, fitted.values, fitted.outcomes, fitted.target.classes, fitted.k, fitted.weights
        )
        self._thresholds = fitted.calibration.thresholds(fitted.calibration.coverage)
        self._training_record = lru_cache(_WRITTEN_CELLS // len(fitted.features))(self._write_training_record)

    def __repr__(self) -> str:
        return f"<nearkin model '{self.name}' {self.version}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.fitted, self.provenance, self.name, self.version)

    def predict(self, records: Any, *, coverage: float | None = None, extrapolate: bool = False) -> Any:
        """The reply of /predict for one record, or a list of them for a list or a data frame.

        One record that cannot be answered raises RecordError. In a list it becomes `{"error": ...}`.
        """
        results = self.answer(self._read(records), coverage, extrapolate).results()
        return self._as_given(records, results)

    def neighbors(self, records: Any, k: int | None = None, *, extrapolate: bool = False) -> Any:
        """The reply of /neighbors, for one record or for many, in the manner of `predict`."""
        return self._as_given(records, self.neighbourhoods(self._read(records), k, extrapolate))

    @property
    def metrics(self) -> dict[str, Any]:
        return metrics_document(self.fitted, self.name, self.version)

    def answer(self, records: Records, coverage: float | None = None, extrapolate: bool = False) -> Answers:
        calibration, thresholds = self.fitted.calibration, self._thresholds
        if coverage is not None:
            if not 0 < coverage < 1:
                raise SettingsError("coverage must be above 0 and below 1, such as 0.95.")
            thresholds = calibration.thresholds(coverage)
        values, notices, problems = self._screen.check(records, extrapolate)
        votes, winners, evidence, remoteness = self._predictor.estimate(values)
        self._note_far(remoteness, notices, problems)
        bounds = calibration.bounds(votes, winners, evidence, thresholds, self.target.labels is not None)
        return Answers(self.target.labels, votes, winners, bounds, notices, problems)

    def neighbourhoods(
        self, records: Records, k: int | None = None, extrapolate: bool = False
    ) -> list[Neighbourhood | RefusedRow]:
        fitted = self.fitted
        k = fitted.k if k is None else k
        if not (isinstance(k, int | np.integer) and 1 <= k <= len(fitted.values)):
            raise SettingsError(f"k must be a whole number from 1 to the {len(fitted.values):,} training rows.")
        values, notices, problems = self._screen.check(records, extrapolate)
        found = self._predictor.neighbours(values, max(k, fitted.k))
        self._note_far(self._predictor.remoteness(values, found), notices, problems)
        shares = vote_shares(found, fitted.k, fitted.weights)
        results: list[Neighbourhood | RefusedRow] = []
        for at in range(len(values)):
            if at in problems:
                results.append(RefusedRow(Refusal(problems[at])))
                continue
            distances = found.distances[at].tolist()
            last = distances[k - 1]
            tied = int(found.last_tie[at, -1]) if last == distances[-1] else distances.count(last)
            names, labels, features = zip(*map(self._training_record, found.rows[at, :k].tolist()), strict=True)
            listed = list(map(Neighbour, names, distances, labels, shares[at].tolist(), features))
            results.append(Neighbourhood(listed, tied - (k - distances.index(last)), notices.get(at, [])))
        return results

    def as_record(self, values: Floats) -> dict[str, float | str | None]:
        """One row of values by feature name, in the user's own terms."""
        record: dict[str, float | str | None] = {}
        for feature, value in zip(self.features, values.tolist(), strict=True):
            if math.isnan(value):
                record[feature.name] = None
            elif feature.categories is not None:
                record[feature.name] = feature.categories[int(value)]
            else:
                record[feature.name] = int(value) if value.is_integer() and abs(value) < 2**53 else value
        return record

    def _write_training_record(self, row: int) -> tuple[str, str | float, msgspec.Raw]:
        fitted, labels = self.fitted, self.target.labels
        number = fitted.row_numbers[row] if fitted.row_numbers else row + 1
        outcome = float(fitted.outcomes[row])
        return (
            fitted.ids[row] if fitted.ids else str(number),
            labels[int(outcome)] if labels else outcome,
            msgspec.Raw(msgspec.json.encode(self.as_record(fitted.values[row]))),
        )

    def _note_far(
        self, remoteness: Floats, notices: dict[int, list[Notice]], problems: dict[int, list[Problem]]
    ) -> None:
        far = self.fitted.calibration.far
        for row, distance in enumerate(remoteness.tolist()):
            if distance > far and row not in problems:
                found = notices.setdefault(row, [])
                if all(notice.code == "imputed" for notice in found):  # Other warnings already give the cause.
                    found.append(_FAR)

    def _read(self, records: Any) -> Records:
        if is_frame(records):
            return self.parser.objects(frame_objects(records, [feature.name for feature in self.features]))
        if _is_many(records):
            return self.parser.objects(records)
        return self.parser.objects([records.to_dict() if hasattr(records, "to_dict") else records])

    def _as_given(self, records: Any, results: list[Any]) -> Any:
        plain = msgspec.json.decode(msgspec.json.encode(results))  # Exactly what a client of the server gets.
        if _is_many(records):
            return plain
        if isinstance(results[0], RefusedRow):
            raise RecordError(results[0].error.detail)
        return plain[0] | {"model": self.name, "version": self.version}


def _is_many(records: Any) -> bool:
    """Anything with keys is one record, such as a dictionary or one row of a data frame."""
    is_sequence = isinstance(records, Iterable) and not isinstance(records, str | bytes)
    return is_frame(records) or (is_sequence and not hasattr(records, "keys"))
