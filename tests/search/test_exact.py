import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearkin.search.exact import search
from nearkin.search.index import build_index

KINDS = {
    "normal": lambda random, shape: random.normal(size=shape),
    "discrete": lambda random, shape: random.integers(0, 3, shape).astype(float),
    "offset": lambda random, shape: 1.7e9 + random.integers(0, 1000, shape),
    "tiny": lambda random, shape: random.normal(size=shape) * 1e-40,
    "huge": lambda random, shape: random.normal(size=shape) * 1e60,
    "outliers": lambda random, shape: (
        random.normal(size=shape) * 10.0 ** random.choice([-8, 0, 0, 12], (shape[0], 1))
    ),
    "finer than float32": lambda random, shape: (
        random.integers(0, 2, shape) * 1e6 + random.random(shape) * 1e-3
    ),
}


def all_distances(points, query, mismatch, squared):
    gaps = np.abs(points - query)
    numbers = points.shape[1] - len(mismatch)
    gaps[:, numbers:] = (gaps[:, numbers:] > 0) * mismatch
    return np.sqrt((gaps**2).sum(axis=1)) if squared else gaps.sum(axis=1)


def check(points, queries, mismatch, squared, k):
    labels = np.arange(len(points)) % 3
    index = build_index(
        points, mismatch=mismatch, squared=squared, outcomes=labels.astype(float), classes=3
    )
    found = search(index, queries, k)
    for at, query in enumerate(queries):
        expected = all_distances(points, query, mismatch, squared)
        np.testing.assert_allclose(found.distances[at], np.sort(expected)[:k], rtol=2e-9)
        np.testing.assert_allclose(found.distances[at], expected[found.rows[at]], rtol=2e-9)
        assert len(set(found.rows[at])) == k
        last = found.distances[at, -1]
        tied = (expected >= last * (1 - 1e-14)) & (expected <= last * (1 + 1e-9))
        assert found.last_tie[at].tolist() == [*np.bincount(labels[tied], minlength=3), tied.sum()]
        for alone, in_batch in zip(search(index, queries[at : at + 1], k), found, strict=True):
            np.testing.assert_array_equal(alone[0], in_batch[at])


@given(
    seed=st.integers(0, 1000),
    rows=st.sampled_from([1, 2, 63, 64, 65, 700, 4097, 9000]),
    numbers=st.sampled_from([0, 1, 2, 9, 33, 70]),
    categories=st.sampled_from([0, 0, 1, 5]),
    kind=st.sampled_from(list(KINDS)),
    squared=st.booleans(),
    k=st.sampled_from([1, 2, 10, 150, 1000]),
)
def test_equals_a_plain_scan_alone_and_in_a_batch(
    seed, rows, numbers, categories, kind, squared, k
):
    random = np.random.default_rng(seed)
    categories = categories or int(not numbers)
    points = np.hstack(
        [KINDS[kind](random, (rows + 6, numbers)), random.integers(0, 4, (rows + 6, categories))]
    )
    check(points[:rows], points[rows - 1 :], random.random(categories) + 0.5, squared, min(k, rows))


@pytest.mark.parametrize("squared", [False, True])
def test_more_than_64_groups_and_more_than_one_tile(squared):
    points = np.random.default_rng(0).random((270_140, 2))
    check(points[140:], points[:140], np.empty(0), squared, 3)


def test_thousands_of_different_points_tied_at_one_distance():
    points = np.arange(20_000.0).reshape(-1, 1).repeat(2, axis=1)
    check(points, np.array([[-1.0, -1.0], [5.0, 7.0]]), np.ones(2), False, 4)


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("far", [1e9, 1e25, 1e100])
def test_a_query_beyond_float32(far, squared):
    check(
        np.random.default_rng(0).random((5000, 3)),
        np.array([[far, 0.5, -far]]),
        np.empty(0),
        squared,
        3,
    )
