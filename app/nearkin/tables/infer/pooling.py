"""Rare categories of a feature that has very many, taken together as one."""

from itertools import compress

import numpy as np

from nearkin.schema.categorical import Categorical
from nearkin.tables.infer.kinds import Inferred, recoded

MAX_CATEGORIES = 1000
FEWEST_ROWS = 3  # Of a category that is not pooled.

_POOLED_ABOVE = 50  # Categories.


def pooled(inferred: Inferred) -> Inferred:
    names = inferred.kind.categories or ()
    if inferred.kind.levels <= _POOLED_ABOVE:
        return inferred
    sizes = np.bincount(inferred.values[~np.isnan(inferred.values)].astype(np.int64))
    is_rare = sizes < FEWEST_ROWS
    is_rare[np.argsort(-sizes, kind="stable")[MAX_CATEGORIES - 1 :]] = True
    if is_rare.sum() < 2:
        return inferred
    pool = "(rare)"
    while pool in names:
        pool += "*"
    kind = Categorical((*compress(names, ~is_rare), pool), tuple(compress(names, is_rare)))
    return recoded(inferred, kind)
