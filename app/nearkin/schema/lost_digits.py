"""Spreadsheets and exports cut a fraction's last digits, and it is still the same record."""

import numpy as np

from nearkin.arrays import Floats

_TOLERANCE = 1e-5  # Of the value. Rounding to six digits moves it by half of this at most.


class DigitRestorer:
    """For comparing new records with training records, never for answering or storing them."""

    def __init__(self, values: Floats, outcomes: Floats) -> None:
        self._distinct = [np.unique(column[~np.isnan(column)]) for column in (*values.T, outcomes)]

    def restore(self, values: Floats, outcomes: Floats) -> tuple[Floats, Floats]:
        """Each number as the nearest in its training column, if it could be a rounding of it."""
        *columns, outcomes = map(_nearest, (*values.T, outcomes), self._distinct)
        return np.column_stack(columns), outcomes


def _nearest(numbers: Floats, known: Floats) -> Floats:
    if not len(known):
        return numbers
    place = known.searchsorted(numbers)
    below = known[np.maximum(place - 1, 0)]
    above = known[np.minimum(place, len(known) - 1)]
    nearest = np.where(numbers < below / 2 + above / 2, below, above)
    is_close = np.isclose(numbers, nearest, rtol=_TOLERANCE, atol=0)
    has_fraction = nearest != np.round(nearest)
    return np.where(is_close & has_fraction, nearest, numbers)
