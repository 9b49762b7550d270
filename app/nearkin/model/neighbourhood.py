"""Listing the training records behind an answer."""

from functools import lru_cache, partial

import msgspec

from nearkin.arrays import Floats
from nearkin.errors import RecordWarning
from nearkin.model.replies import Neighbour, Neighbourhood
from nearkin.schema.dataset import Dataset
from nearkin.search.exact import Neighbours

_CACHED_VALUES = 200_000  # Training records are kept as JSON, up to this many values.


class NeighbourLister:
    """Turns the rows that a search found into a reply."""

    def __init__(self, dataset: Dataset) -> None:
        # Not a cached method: that would be a reference cycle, which keeps a replaced model alive.
        cached_rows = _CACHED_VALUES // len(dataset.schema.features)
        self._describe = lru_cache(cached_rows)(partial(_describe, dataset))

    def neighbourhood(
        self, found: Neighbours, query: int, k: int, shares: Floats, warnings: list[RecordWarning]
    ) -> Neighbourhood:
        """The first k rows that were found for one query. `shares` are their shares of the vote."""
        distances = found.distances[query].tolist()
        described = map(self._describe, found.rows[query, :k].tolist())
        ids, labels, features = zip(*described, strict=True)
        listed = list(map(Neighbour, ids, distances, labels, shares.tolist(), features))

        last = distances[k - 1]
        tied = int(found.last_tie[query, -1]) if last == distances[-1] else distances.count(last)
        tied_and_listed = k - distances.index(last)
        return Neighbourhood(listed, tied - tied_and_listed, warnings)


def _describe(dataset: Dataset, row: int) -> tuple[str, str | float, msgspec.Raw]:
    outcome = float(dataset.outcomes[row])
    labels = dataset.target.labels
    label = labels[int(outcome)] if labels else outcome
    features = msgspec.json.encode(dataset.schema.format(dataset.values[row]))
    return dataset.id_of(row), label, msgspec.Raw(features)
