"""A model's categories, as rows come and go."""

from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np

from nearkin.arrays import Floats
from nearkin.errors import TableError
from nearkin.schema.categorical import UNSEEN, Categorical
from nearkin.schema.cells import spelling_key
from nearkin.schema.records import Schema
from nearkin.tables.infer.kinds import Inferred, recoded
from nearkin.tables.infer.pooling import FEWEST_ROWS, MAX_CATEGORIES
from nearkin.tables.records import common_spellings


def extended(kind: Categorical, names: list[str], feature: str) -> Categorical:
    """With the categories of some new cells. Where rare ones are pooled, so are these."""
    sizes = Counter(common_spellings(names))
    own = sorted(name for name in sizes if sizes[name] >= FEWEST_ROWS or not kind.pooled)
    if len(kind.categories) + len(own) > MAX_CATEGORIES:
        raise TableError(
            f"'{feature}' would have more categories than the limit of {MAX_CATEGORIES:,}. "
            "Train again, which pools the rare ones."
        )
    if not kind.pooled:
        return replace(kind, categories=(*kind.categories, *own))
    *common, pool = kind.categories
    rare = sorted(sizes.keys() - own)
    return replace(kind, categories=(*common, *own, pool), pooled=(*kind.pooled, *rare))


def pruned(kind: Categorical, kept: Floats, erased: Floats) -> Categorical:
    """Without the names that only erased rows had, since a rare name can identify its owner."""
    is_used = np.isin(np.arange(len(kind.categories)), kept)
    names = tuple(compress(kind.categories, is_used))
    if not names:
        return Categorical(("(none)",))
    pooled = kind.pooled if is_used[-1] else ()
    if pooled and kind.pool_code in erased:
        pooled = names[-1:]  # Which of the names was theirs is not known. It stays a pool.
    gone = set(map(spelling_key, compress(kind.categories, ~is_used)))
    aliases = tuple(pair for pair in kind.aliases if spelling_key(pair[1]) not in gone)
    return replace(kind, categories=names, pooled=pooled, aliases=aliases)


def with_unseen_pooled(schema: Schema, values: Floats) -> Floats:
    """As the model may hold these rows, if it has pooled their categories and lost the names."""
    values = values.copy()
    for column, feature in zip(values.T, schema.features, strict=True):
        if isinstance(feature.kind, Categorical) and feature.kind.pooled:
            column[column == UNSEEN] = feature.kind.pool_code
    return values


def with_codes_of(kind: Categorical, earlier: Categorical, codes: Floats) -> Floats:
    """`codes` are positions among the `earlier` categories."""
    return recoded(Inferred(earlier, codes), kind).values
