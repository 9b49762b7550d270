"""The training rows of one class, or that share some of a case's values."""

from typing import NamedTuple, Self

import numpy as np

from nearkin.arrays import Floats, Ints
from nearkin.errors import SettingsError, did_you_mean, shorten
from nearkin.model.options import NeighbourOptions
from nearkin.schema.categorical import Categorical
from nearkin.schema.dataset import Dataset


class Cohort(NamedTuple):
    """What the options ask for."""

    outcome: float | None
    same: list[int]  # Features.

    @classmethod
    def of(cls, options: NeighbourOptions, dataset: Dataset) -> Self | None:
        if options.label is None and not options.same:
            return None
        names = dataset.schema.names
        for name in options.same:
            if name not in names:
                hint = did_you_mean(name, names)
                raise SettingsError(f"same names '{shorten(name)}', which is no feature.{hint}")
        return cls(_outcome(options.label, dataset), list(map(names.index, options.same)))

    def rows(self, dataset: Dataset, record: Floats) -> Ints:
        """A gap or an unseen category is shared with no row. Nor is a pool of rare ones."""
        for at in self.same:
            kind = dataset.features[at].kind
            if isinstance(kind, Categorical) and record[at] == kind.pool_code:
                return np.empty(0, np.int64)
        is_member = (dataset.values[:, self.same] == record[self.same]).all(axis=1)
        if self.outcome is not None:
            is_member &= dataset.outcomes == self.outcome
        return np.flatnonzero(is_member)


def _outcome(label: str | None, dataset: Dataset) -> float | None:
    labels = dataset.target.labels
    if label is None:
        return None
    if labels is None:
        raise SettingsError("label names a class, but this model is a regression.")
    outcome = dataset.target.kind.parse(label, dataset.schema.notation)
    if not 0 <= outcome < len(labels):
        raise SettingsError(f"label is none of the model's labels.{did_you_mean(label, labels)}")
    return outcome
