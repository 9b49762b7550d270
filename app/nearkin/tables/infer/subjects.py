"""The column that says which rows are of one subject, such as a patient with several visits."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from nearkin.arrays import Floats, Ints, float_array
from nearkin.errors import TableError, counted, shorten
from nearkin.schema.cells import Cell, cell_text, spelling_key
from nearkin.schema.notation import Notation

_SUBJECT = (
    r"patient|pat|pt|subject|subj|usubj|participant|person|individual|respondent|donor"
    r"|volunteer|child|infant|animal|mouse|rat"
)
_NUMBERING = r"id|identifier|no|nr|nbr|num|number|code|key|name|#"
_SUBJECT_NAME = re.compile(
    rf"(?:(?:{_NUMBERING})?(?:{_SUBJECT})(?:{_NUMBERING})*|mrn|medicalrecordnumber|ssn|pid)"
)
_ONLY_WITH_NUMBERING = {"pat", "pt", "rat", "child"}  # Alone, these also name measurements.

FEWEST_SUBJECTS = 20  # To take a column for subjects that is not named so.
FEWEST_NAMED_SUBJECTS = 5
_MOST_GIVEN = 0.9
_LONGEST_MEAN_RUN = 50
_NEARLY_ALL = 0.95


def names_a_subject(name: str) -> bool:
    letters = re.sub(r"[^a-z#]", "", name.casefold())
    return bool(_SUBJECT_NAME.fullmatch(letters)) and letters not in _ONLY_WITH_NUMBERING


def cell_keys(cells: Sequence[Cell], notation: Notation) -> Floats:
    """A number that equal cells share within this process, and that reveals none. NaN for a gap."""
    known = {
        cell: math.nan if notation.is_missing(cell) else hash(spelling_key(cell_text(cell))) >> 11
        for cell in set(cells)
    }
    return float_array([known[cell] for cell in cells])


def group_numbers(keys: Floats) -> Ints:
    """Rows with one key get one number. A row without a key is alone."""
    _, groups = np.unique(keys, return_inverse=True, equal_nan=False)
    return groups


def are_given_once(keys: Floats) -> bool:
    """As in a sheet with merged cells, where a subject's later rows would pass for strangers."""
    given = keys[~np.isnan(keys)]
    are_distinct = FEWEST_NAMED_SUBJECTS <= len(given) == len(np.unique(given))
    return are_distinct and len(given) < _MOST_GIVEN * len(keys) and not np.isnan(keys[0])


def given_once_error(column: str, keys: Floats, option: str) -> TableError:
    gaps = counted(int(np.isnan(keys).sum()), "row")
    return TableError(
        f"'{shorten(column)}' is empty in {gaps}. If that means the subject above, as in merged "
        f"cells, fill it in on every row. If each is another subject, pass {option}."
    )


def lists_subjects(keys: Floats, others: Iterable[Floats], *, is_text: bool) -> bool:
    """Whether each key has one short run of rows, and the runs look like different subjects.

    They do if some other column holds steady within a run, and then jumps as if to a random row.
    A table that is merely sorted by measurements shows no such jumps, or all in one direction.
    Names are subjects, too, if another column counts through the same few visits in each run.
    """
    is_start = keys[1:] != keys[:-1]
    runs = int(is_start.sum()) + 1
    if runs < FEWEST_SUBJECTS or not 1.5 <= len(keys) / runs <= _LONGEST_MEAN_RUN:
        return False
    if runs != len(np.unique(keys, equal_nan=False)):
        return False
    longest_run = np.unique(keys, return_counts=True)[1].max()
    shuffle = np.random.default_rng(0).permutation(len(keys))
    for other in others:
        ranks = np.searchsorted(np.sort(other), other)
        moves = np.diff(ranks)
        rises = (moves[~is_start] > 0).mean() >= _NEARLY_ALL
        if is_text and rises and len(np.unique(ranks)) <= 2 * longest_run:
            return True
        steps = np.abs(moves)
        at_random = np.abs(ranks - ranks[shuffle]).mean()
        jump = steps[is_start].mean()
        goes_both_ways = abs(moves[is_start].mean()) < jump / 2
        if jump > at_random / 2 and goes_both_ways and steps[~is_start].mean() < jump / 4:
            return True
    return False
