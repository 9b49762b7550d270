"""Listing the training records behind an answer."""

from functools import lru_cache, partial
from itertools import repeat

import msgspec
from msgspec import UNSET

from nearkin.errors import RecordWarning
from nearkin.model.predictor import Account
from nearkin.model.replies import Neighbour, Neighbourhood, Prior
from nearkin.schema.dataset import Dataset

_CACHED_VALUES = 200_000  # Training records are kept as JSON, up to this many values.


class NeighbourLister:
    """Turns the rows that a search found into a reply."""

    def __init__(self, dataset: Dataset, prior_share: float) -> None:
        self._labels = dataset.target.labels or ()
        self._prior_share = prior_share
        # Not a cached method: that would be a reference cycle, which keeps a replaced model alive.
        cached_rows = _CACHED_VALUES // len(dataset.schema.features)
        self._describe = lru_cache(cached_rows)(partial(_describe, dataset))

    def neighbourhood(
        self, account: Account, query: int, k: int, warnings: list[RecordWarning]
    ) -> Neighbourhood:
        """The first k rows that were found for one query."""
        found = account.found
        distances = found.distances[query].tolist()
        described = map(self._describe, found.rows[query, :k].tolist())
        ids, labels, features = zip(*described, strict=True)
        shares = account.shares[query].tolist()
        adjusted = repeat(UNSET) if account.adjusted is None else account.adjusted[query].tolist()
        listed = list(map(Neighbour, ids, distances, labels, shares, features, adjusted))

        last = distances[k - 1]
        may_go_on = last == distances[-1]  # Past the end of the list.
        tied = int(found.last_tie[query, -1]) if may_go_on else distances.count(last)
        tied_and_listed = k - distances.index(last)
        reply = self.nobody(account, query, warnings)
        reply.neighbors = listed
        reply.more_tied = tied - tied_and_listed
        return reply

    def nobody(self, account: Account, query: int, warnings: list[RecordWarning]) -> Neighbourhood:
        """The reply for an empty cohort."""
        reply = Neighbourhood([], 0, warnings)
        if account.priors is not None:
            probabilities = dict(zip(self._labels, account.priors[query].tolist(), strict=True))
            reply.prior = Prior(self._prior_share, probabilities)
        return reply


def _describe(dataset: Dataset, row: int) -> tuple[str, str | float, msgspec.Raw]:
    outcome = float(dataset.outcomes[row])
    labels = dataset.target.labels
    label = labels[int(outcome)] if labels else outcome
    features = msgspec.json.encode(dataset.schema.format(dataset.values[row]))
    return dataset.id_of(row), label, msgspec.Raw(features)
