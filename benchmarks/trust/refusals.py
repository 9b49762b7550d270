"""How many ordinary records the plausibility limits refuse."""

import numpy as np
from sklearn.model_selection import KFold

from nearkin.schema.feature import Feature
from nearkin.schema.ranges import RangeValidator
from nearkin.schema.records import Records, Schema
from nearkin.training.ranges import fit_ranges
from trust.common import TARGETS, heading, line, public_file

SHAPES = {
    "log-normal": lambda random, size: random.lognormal(0, 1, size),
    "gamma": lambda random, size: random.gamma(2, 1, size),
    "log counts": lambda random, size: np.log1p(
        random.negative_binomial(2, 2 / (2 + random.lognormal(2, 2, size[1])), size)
    ),
}


def public_files():
    heading("File of 500 rows or more", "Real held-out rows refused")
    for name in TARGETS:
        dataset = public_file(name)
        if len(dataset) >= 500:
            splits = KFold(5, shuffle=True, random_state=0).split(dataset.values)
            values = dataset.values
            shares = [_shares(dataset.features, values[seen], values[new]) for seen, new in splits]
            line(name, f"{np.mean(shares, axis=0)[0]:.2%}")


def skewed_features():
    heading("200 training rows: refused / warned of", "10 features", "200", "2,000")
    for name, draw in SHAPES.items():
        cells = []
        for width in 10, 200, 2000:
            features = [Feature(f"x{at}") for at in range(width)]
            tables = (draw(np.random.default_rng(seed), (1200, width)) for seed in range(10))
            means = np.mean([_shares(features, each[:200], each[200:]) for each in tables], axis=0)
            cells.append(f"{means[0]:.2%} / {means[1]:.0%}")
        line(name, *cells)


def _shares(features, training, new):
    validator = RangeValidator(
        Schema(tuple(features)), fit_ranges(features, training), np.empty(0, int)
    )
    checked = validator.check(Records(new), extrapolate=False)
    return len(checked.problems) / len(new), len(checked.warnings) / len(new)
