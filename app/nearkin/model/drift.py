"""A model's new records against its training records."""

import threading

import numpy as np

from nearkin.arrays import Ints
from nearkin.evaluation.drift import Drift, DriftReference
from nearkin.model.answers import Answers
from nearkin.model.fitted import Fitted
from nearkin.model.predictor import take
from nearkin.schema.records import Records


class DriftMeter:
    """It holds no counts. Those of several files, times or workers simply add up."""

    def __init__(self, fitted: Fitted, name: str, version: str) -> None:
        dataset = fitted.dataset
        self._schema = dataset.schema
        self._name = name
        self._version = version
        self._reference = DriftReference(
            dataset.values,
            dataset.schema.levels,
            dataset.id_groups if dataset.groups is None else dataset.groups,
            dataset.target.classes,
            fitted.predicted,
        )
        self._adding = threading.Lock()
        self.size = self._reference.bins.size

    def no_counts(self) -> Ints:
        """The last is the number of rows."""
        return np.zeros(self.size, np.int64)

    def count(self, records: Records, answers: Answers, counts: Ints) -> None:
        """Implausible records count too, or a change of unit would go unseen."""
        values = records.values
        predictions = answers.predictions
        if answers.problems:
            rows = np.arange(len(values))
            values = np.delete(values, list(records.problems), axis=0)
            predictions = take(predictions, np.delete(rows, list(answers.problems)))
        if answers.warnings or answers.problems:
            values = self._schema.unseen_as_gaps(values)  # Or an unknown stage would be the lowest.
        new_counts = self._reference.bins.tally(values, predictions)
        with self._adding:
            counts += new_counts

    def judge(self, counts: Ints) -> Drift:
        return self._reference.compare(counts, self._schema.names, self._name, self._version)
