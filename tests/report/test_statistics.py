"""The numbers behind the figures and the map."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import f_oneway
from scipy.stats.contingency import association
from sklearn.decomposition import PCA

import nearkin
from nearkin.report import profile
from nearkin.report.correlation import Variable, correlation
from nearkin.report.data_figures import data_figures
from nearkin.report.figures import short_names
from nearkin.report.projection import MOST_POINTS, Projection
from support import run_cli


def fit(tmp_path, table, *options):
    table.to_csv(tmp_path / "table.csv", index=False)
    settled = (
        "--k",
        "3",
        "--distance",
        "euclidean",
        "--weights",
        "uniform",
        "--models-dir",
        tmp_path,
    )
    assert run_cli("train", tmp_path / "table.csv", "--target", "y", *settled, *options).code == 0
    return nearkin.load(tmp_path / "table.joblib")


def figures_of(model):
    return data_figures(model.fitted.dataset, model.fitted.settings.positive)


def target_row(model):
    names, (cells, *_) = figures_of(model).correlation
    texts = [cell.text.replace("\N{MINUS SIGN}", "-") for cell in cells]
    return {name: float(text) if text else None for name, text in zip(names, texts, strict=True)}


def test_published_correlations_of_wisconsin(trained):
    found = target_row(nearkin.load(trained / "wisconsin.joblib"))
    published = {
        "uniformity_cell_size": 0.82,
        "uniformity_cell_shape": 0.82,
        "bare_nuclei": 0.82,
        "clump_thickness": 0.72,
        "mitoses": 0.42,
    }
    assert {name: round(found[name], 2) for name in published} == published


@pytest.mark.parametrize(("positive", "sign"), [("a", -1), ("b", 1)])
def test_the_sign_follows_the_positive_class(tmp_path, positive, sign):
    table = pd.DataFrame({"x": [0.5, 7.5] * 10, "same": 3, "y": ["a", "b"] * 10})
    assert target_row(fit(tmp_path, table, "--positive", positive)) == {
        f"y = {positive}": 1,
        "x": sign,
        "same": None,
    }


def test_categories_agree_with_scipy():
    random = np.random.default_rng(0)
    one = random.choice([0.0, 1, 3], 200)  # Category 2 is absent.
    other, numbers = (one + random.integers(0, 2, 200)) % 5, random.normal(one % 3)
    table = pd.crosstab(one, other).to_numpy()
    assert correlation(Variable("", one, True), Variable("", other, True)) == pytest.approx(
        association(table)
    )
    f = f_oneway(*(numbers[one == code] for code in (0, 1, 3))).statistic
    ratio = np.sqrt(2 * f / (2 * f + 197))
    assert correlation(Variable("", numbers, False), Variable("", one, True)) == pytest.approx(
        ratio
    )


@pytest.mark.parametrize(
    ("values", "first", "last", "of_row"),
    [
        ([1, 10, np.nan, 3], "1", "10", [0, 9, -1, 2]),
        ([0.3, 0.1, 2.05], "0.1 to 0.2", "2 to 2.1", [2, 0, 19]),
        ([-7, -7], "-7", "-7", [0, 0]),
        ([1e-12, 3e-12], "1e-12 to 1.1e-12", "3e-12 to 3.1e-12", [0, 20]),
        ([*[1, 2] * 200, 1e9], "1", "2", [*[0, 1] * 200, 1]),
    ],
)
def test_number_bins(values, first, last, of_row):
    bins = profile.number_bins(np.array(values, float))
    assert (bins.names[0], bins.names[-1], bins.of_row.tolist()) == (first, last, of_row)


def test_rare_categories_share_a_bin_and_shares_skip_gaps():
    codes = np.array([*range(20), 19, 19, np.nan])
    bins = profile.category_bins(codes, tuple("abcdefghijklmnopqrst"))
    assert bins.names == ["t", *"abcdefghij", "(9 others)"]
    shares = profile.shares_by_stratum(
        bins, profile.Strata(["all", "none"], np.zeros(len(codes), int))
    )
    assert (shares * 22).round(9).tolist() == [[3, *[1] * 10, 9], [0] * 12]


def test_the_map_is_the_pca_of_the_encoded_records(trained):
    model = nearkin.load(trained / "wdbc.joblib")
    points = model.fitted.encoder.encode(model.fitted.dataset.values)[0]
    projection, pca = Projection(model), PCA(2, svd_solver="full").fit(points)
    assert pdist(projection.place(model.fitted.dataset.values)) == pytest.approx(
        pdist(pca.transform(points)), abs=1e-3
    )
    assert projection.map.spread_shown == pytest.approx(pca.explained_variance_ratio_.sum())


def test_the_map_keeps_categories_equally_apart(tmp_path):
    model = fit(tmp_path, pd.DataFrame({"site": list("abc") * 10, "y": list("pq") * 15}))
    gaps = pdist(Projection(model).place(np.array([[0.0], [1], [2]])))
    assert gaps == pytest.approx(
        [model.neighbors({"site": "a"}, k=30)["neighbors"][-1]["distance"]] * 3
    )


def test_large_tables_give_figures_of_bounded_size(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(2100, 35)).round(2)).add_prefix("x")
    model = fit(tmp_path, table.assign(y=[f"class {row % 35}" for row in range(2100)]))
    figures = figures_of(model)
    assert np.shape(figures.correlation.cells)[:2] == (31, 31)
    assert len(figures.distributions["x0"]["data"][0]["z"]) == 30
    assert np.shape(Projection(model).map.points) == (MOST_POINTS, 2)


@given(st.lists(st.text("ab", min_size=1, max_size=3).map(lambda each: each * 12), unique=True))
def test_names_that_differ_are_shortened_to_names_that_differ(names):
    short = short_names(names)
    assert len(set(short)) == len(names) and all(len(each) <= 23 for each in short)
