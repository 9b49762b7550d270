import numpy as np
import pytest

from nearkin.schema.feature import Feature
from nearkin.schema.ranges import RangeValidator
from nearkin.schema.records import Records, Schema
from nearkin.training.ranges import fit_ranges

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("values", "plausible", "implausible"),
    [
        (RANDOM.normal(37, 0.6, 500), [34, 41], [98.6, 3.7, -37]),  # Celsius, then Fahrenheit
        (RANDOM.normal(170, 9, 500), [125, 215], [1.7, 1700]),  # centimetres, then metres
        (RANDOM.lognormal(0, 1.5, 500), [0, 400], [-0.1, 1e5]),
        (-RANDOM.lognormal(0, 1.5, 500), [0, -400], [0.1, -1e5]),
        (RANDOM.normal(0, 1, 500), [-6, 6], [-30, 30]),
        (RANDOM.poisson(2, 500) + 1.0, [0, 15], [-1, 100]),
        (np.arange(500) == 0, [0, 2], [-1, 10]),
    ],
)
def test_ranges_know_skew_and_sign(values, plausible, implausible):
    low, high = fit_ranges([Feature("x")], values.astype(float)[:, None]).plausible[0]
    assert [value for value in plausible + implausible if low <= value <= high] == plausible


@pytest.mark.parametrize(
    "draw", ["standard_normal", "standard_exponential", "lognormal", "random", "laplace"]
)
def test_new_rows_like_the_old_are_not_refused(draw):
    values = getattr(np.random.default_rng(1), draw)(size=(20_400, 10))
    low, high = fit_ranges([Feature("x")] * 10, values[:400]).plausible.T
    assert ((values[400:] < low) | (values[400:] > high)).any(axis=1).mean() < 0.005


@pytest.mark.parametrize("width", [10, 200, 2000])
def test_limits_hold_for_the_whole_record_and_a_wrong_unit_is_still_refused(width):
    random = np.random.default_rng(width)
    values = random.lognormal(0, random.uniform(0.3, 1.2, width), (700, width))
    features = [Feature(f"x{at}") for at in range(width)]
    validator = RangeValidator(Schema(tuple(features)), fit_ranges(features, values[:200]))
    checked = validator.check(Records(values[200:]), extrapolate=False)
    assert len(checked.problems) <= 5
    assert sum(map(len, checked.warnings.values())) < 100
    assert len(validator.check(Records(values[200:] * 1000), extrapolate=False).problems) == 500
