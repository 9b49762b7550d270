"""Neighbours and votes, through the estimators: the thinnest door to the search and the vote."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nearkin import NearkinClassifier, NearkinRegressor

PLAIN = {"distance": "euclidean", "weights": "uniform", "scale": False}


def classifier(rows, labels, k, **options):
    return NearkinClassifier(k=k, **PLAIN | options).fit(rows, labels)


@given(
    seed=st.integers(0, 1000),
    rows=st.integers(45, 400),
    features=st.integers(1, 40),
    classes=st.sampled_from([0, 2, 5]),
    k=st.integers(1, 39),
    distance=st.sampled_from(["euclidean", "manhattan"]),
    weights=st.sampled_from(["uniform", "distance"]),
    scale=st.booleans(),
    pca=st.sampled_from([None, None, 1, 3]),
)
def test_equals_scikit_learn_without_ties(
    seed, rows, features, classes, k, distance, weights, scale, pca
):
    assume((pca or 0) <= features)
    random = np.random.default_rng(seed)
    table = random.normal(size=(rows + 20, features)) * random.lognormal(size=features)
    table, queries = table[20:], table[:20]
    outcomes = random.integers(classes, size=rows) if classes else random.normal(size=rows)
    steps = make_pipeline(StandardScaler() if scale else None, pca and PCA(pca))
    kinds = (
        (NearkinClassifier, KNeighborsClassifier)
        if classes
        else (NearkinRegressor, KNeighborsRegressor)
    )
    ours = kinds[0](k, distance, weights, scale, pca).fit(table, outcomes)
    theirs = kinds[1](k, weights=weights, metric=distance, algorithm="kd_tree")
    theirs.fit(steps.fit_transform(table), outcomes)
    prepared = steps.transform(queries)

    (distances, neighbours), expected = ours.kneighbors(queries), theirs.kneighbors(prepared)
    np.testing.assert_array_equal(neighbours, expected[1])
    np.testing.assert_allclose(distances, expected[0], atol=1e-9)
    method = "predict_proba" if classes else "predict"
    np.testing.assert_allclose(
        getattr(ours, method)(queries), getattr(theirs, method)(prepared), atol=1e-7
    )


@pytest.mark.parametrize("order", [1, -1])
def test_rows_tied_for_one_vote_share_it(order):
    model = classifier([[4], [6]][::order], ["a", "b"][::order], k=1)
    assert model.predict_proba([[5]]).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize("other", ["well", "healthy"])
def test_a_level_vote_goes_to_the_nearer_class(other):
    assert classifier([[1], [4]], ["sick", other], k=2).predict([[2]]) == ["sick"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("distance", ["euclidean", "manhattan"])
def test_rounding_does_not_break_a_tie(order, distance):
    rows = np.array([[0.1, 0.2, 0.5], [0.5, 0.2, 0.1]])[:, ::order]
    assert classifier(rows, ["a", "b"], k=1, distance=distance).predict_proba(
        [[0, 0, 0]]
    ).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize("weights", ["uniform", "distance", "triangular"])
def test_any_number_of_rows_can_tie(weights):
    model = classifier(np.zeros((2000, 1)), ["a"] * 1500 + ["b"] * 500, k=3, weights=weights)
    assert model.predict_proba([[0]])[0] == pytest.approx([0.75, 0.25])


def test_large_values_do_not_cancel():
    model = classifier([[1700000000], [1700000003], [1700000010]], ["a", "b", "a"], k=3)
    assert model.kneighbors([[1700000002]])[0].tolist() == [[1, 2, 8]]


@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "hamming", "learned"])
def test_a_record_gets_one_answer_alone_and_in_a_batch(distance):
    random = np.random.default_rng(0)
    table = random.integers(0, 2, (1700, 20))
    model = classifier(table[:500], random.integers(0, 3, 500), k=7, distance=distance, scale=True)
    together = model.predict_proba(table[500:])
    for row in range(0, 1200, 23):
        np.testing.assert_array_equal(model.predict_proba(table[500 + row][None])[0], together[row])


def test_exact_matches_take_all_the_weight():
    model = NearkinRegressor(3, "euclidean", "distance", scale=False).fit(
        [[2], [2], [5]], [10, 20, 90]
    )
    assert model.predict([[2]]) == [15]


def test_triangular_weights_fall_to_zero_one_step_past_the_last_row():
    model = classifier([[1], [2], [4], [9]], list("abcd"), k=3, weights="triangular")
    assert model.predict_proba([[0]])[0] == pytest.approx(np.array([4, 3, 1, 0]) / 8)


def test_leave_one_out_goes_by_row_number():
    distances, neighbours = classifier([[0]] * 5 + [[3]], list("aabbab"), k=2).kneighbors()
    assert all(row not in listed for row, listed in enumerate(neighbours))
    assert distances.tolist() == [[0, 0]] * 5 + [[3, 3]]


@pytest.mark.parametrize("scale", [False, True])
def test_a_constant_column_has_no_effect(scale):
    with_it = classifier(
        [[7, 1], [7, 2], [7, 4]], list("abb"), k=3, weights="distance", scale=scale
    )
    without = classifier([[1], [2], [4]], list("abb"), k=3, weights="distance", scale=scale)
    np.testing.assert_array_equal(
        with_it.predict_proba([[-50, 1.2]]), without.predict_proba([[1.2]])
    )


@pytest.mark.parametrize("unit", [1e-12, 1e-200, 1e300])
def test_a_column_counts_whatever_its_unit(unit):
    model = classifier([[1 * unit], [2 * unit], [3 * unit]], list("abc"), k=1, scale=True)
    assert model.predict([[2.9 * unit], [1.2 * unit]]).tolist() == ["c", "a"]


def test_only_the_k_that_fit_are_tried():
    model = NearkinClassifier().fit([[1], [2], [3], [7], [8], [9]], list("aaabbb"))
    assert model.k_ <= 5
    assert model.predict([[0], [10]]).tolist() == ["a", "b"]


@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "hamming"])
def test_a_category_weighs_as_one_feature_and_an_unseen_one_is_equally_far_from_all(distance):
    table = pd.DataFrame({"few": ["x", "y"] * 10, "many": [f"level {at}" for at in range(20)]})
    model = classifier(table, [0, 1] * 10, k=1, distance=distance, scale=True)
    queries = pd.DataFrame({"few": ["y", "x", "new"], "many": ["level 0", "level 1", "new"]})
    distances, neighbours = model.kneighbors(queries, 20)
    to_first_row = distances[neighbours == 0]
    assert to_first_row[0] == to_first_row[1] > 0
    assert len(set(distances[2])) == 1


def test_order_and_spelling_change_no_probability_even_when_everything_is_chosen():
    random = np.random.default_rng(1)
    table = random.integers(0, 20, (160, 5)).astype(float)
    labels = np.where(table[:, 0] + table[:, 3] + random.normal(0, 4, 160) > 19, "sick", "well")
    expected = NearkinClassifier().fit(table[:130], labels[:130]).predict_proba(table[130:])
    rows, columns = random.permutation(130), random.permutation(5)
    renamed = NearkinClassifier().fit(
        table[rows][:, columns], np.char.replace(labels[rows], "well", "healthy")
    )
    np.testing.assert_allclose(
        renamed.predict_proba(table[130:, columns])[:, ::-1], expected, atol=1e-6
    )
