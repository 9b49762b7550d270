"""The Python door: `nearkin.load`, and what a model does with each kind of record."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest

import nearkin
from nearkin.model.card import examples
from support import mixed_table, run_cli


@pytest.fixture(scope="module")
def wdbc(trained):
    return nearkin.load(trained / "wdbc.joblib")


@pytest.fixture(scope="module")
def records(wdbc):
    return [wdbc.schema.format(row) for row in wdbc.fitted.dataset.values]


def codes(reply):
    return [(warning["code"], warning["feature"]) for warning in reply["warnings"]]


@pytest.mark.parametrize("name", ["wisconsin", "wdbc"])
def test_labels_are_names_and_malignant_is_the_positive_class(trained, name):
    model = nearkin.load(trained / f"{name}.joblib")
    holdout = model.metrics["holdout"]
    assert holdout["positive"] == "malignant"
    assert holdout["sensitivity"] == holdout["per_class"]["malignant"]["recall"]
    assert holdout["coverage"]["target"] == 0.99
    assert [model.predict(record)["prediction"] for record in examples(model).values()] == [
        "benign",
        "malignant",
    ]


def test_areas_in_the_wrong_unit_are_refused(wdbc, records):
    wrong = [
        {name: value / 100 if "area" in name else value for name, value in each.items()}
        for each in records
    ]
    assert all("error" in result for result in wdbc.predict(wrong))
    assert ("extrapolated", "mean_area") in codes(wdbc.predict(wrong[0], extrapolate=True))


@pytest.mark.parametrize("value", [-1, -500, 1e9])
def test_the_refusal_gives_the_plausible_range(wdbc, records, value):
    with pytest.raises(
        nearkin.RecordError, match=r"mean_area is outside its plausible range, [\d.]+ to \d+"
    ):
        wdbc.predict(records[0] | {"mean_area": value})


@pytest.mark.parametrize("value", ["5", True, math.nan, math.inf, [5], 10**400])
def test_what_is_not_a_number_is_refused_by_name(wdbc, records, value):
    with pytest.raises(nearkin.RecordError) as refusal:
        wdbc.predict(records[0] | {"mean_area": value}, extrapolate=True)
    assert [problem.loc for problem in refusal.value.problems] == [("mean_area",)]


def test_warnings(wdbc, records):
    assert codes(wdbc.predict(records[1])) == []
    assert codes(wdbc.predict(records[1] | {"mean_area": None})) == [("imputed", "mean_area")]
    assert codes(wdbc.predict(records[1] | {"mean_area": 2600})) == [
        ("outside_training_range", "mean_area")
    ]


def test_values_in_range_that_never_occur_together_get_a_warning(wdbc, records):
    ends = {name: sorted(record[name] for record in records) for name in records[0]}
    odd = {name: values[-(at % 2)] for at, (name, values) in enumerate(ends.items())}
    assert codes(wdbc.predict(odd)) == [("far_from_training", None)]


def test_random_values_in_range_get_the_warning_and_real_ones_do_not(wdbc):
    def warned(values):
        return np.mean(
            [
                ("far_from_training", None) in codes(wdbc.predict(wdbc.schema.format(row)))
                for row in values
            ]
        )

    low, high = wdbc.fitted.ranges.seen.T
    assert warned(np.random.default_rng(0).uniform(low, high, (200, 30))) > 0.9
    assert warned(np.clip(wdbc.fitted.dataset.values * 1.02, low, high)) < 0.01


def test_a_training_record_is_its_own_nearest_neighbour(wdbc, records):
    nearest = wdbc.neighbors(records[41], k=3)["neighbors"][0]
    assert (nearest["id"], nearest["distance"], nearest["features"]) == ("42", 0, records[41])


def test_unlisted_ties_are_counted(tmp_path):
    (tmp_path / "same.csv").write_text("x,y\n" + "0,a\n" * 1500 + "0,b\n" * 500)
    outcome = run_cli(
        "train", tmp_path / "same.csv", "--target", "y", "--k", 3, "--models-dir", tmp_path
    )
    assert "Constant, so without effect: 'x'" in outcome.out
    model = nearkin.load(tmp_path / "same.joblib")
    assert model.predict({"x": 0})["probabilities"] == pytest.approx(
        {"a": 0.75, "b": 0.25}, abs=1e-3
    )
    for k in 2, 3, 4:
        found = model.neighbors({"x": 0}, k)
        assert (len(found["neighbors"]), found["more_tied"]) == (k, 2000 - k)


def test_frames_lists_and_numpy_values_agree(trained):
    model = pickle.loads(pickle.dumps(nearkin.load(trained / "mixed.joblib")))
    table = mixed_table(60, seed=1)
    rows = table[["age", "marker", "smoker", "site"]].to_dict("records")
    as_list = [
        {name: None if pd.isna(value) else value for name, value in row.items()} for row in rows
    ]
    assert model.predict(table) == model.predict(as_list)
    assert model.predict(as_list[0] | {"age": np.int64(as_list[0]["age"])}) == model.predict(
        as_list[0]
    )
    assert model.predict(pd.Series(as_list[0])) == model.predict(as_list[0])
    assert model.predict([]) == model.neighbors([]) == []


def test_higher_coverage_widens_the_interval_and_too_high_unbounds_it(trained):
    model = nearkin.load(trained / "costs.joblib")
    record = examples(model)["low"]
    narrow, wide, unbounded = (
        model.predict(record, coverage=each)["interval"] for each in (0.5, 0.95, 0.9999)
    )
    assert wide[0] < narrow[0] < model.predict(record)["prediction"] < narrow[1] < wide[1]
    assert unbounded == [0, None]  # No cost was negative.
