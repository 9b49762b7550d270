import json
import math
import shutil

import numpy as np
import pandas as pd
import pytest

import nearkin
from nearkin.evaluation.bins import PredictionCounts
from nearkin.evaluation.drift import DriftReference
from nearkin.evaluation.scores import Predictions
from support import ROOT, mixed_table, run_cli


@pytest.fixture(scope="module", params=["grade", "cost"])
def model(request):
    other = {"grade": "cost", "cost": "grade"}[request.param]
    return nearkin.train(mixed_table(600), request.param, ignore=other)


def named(drift):
    return {each["feature"]: each["change"] for each in drift["features"] if each["drifted"]}


def test_fresh_rows_raise_none(model):
    assert not any(model.drift(mixed_table(1000, seed))["drifted"] for seed in range(1, 31))


def test_a_change_too_small_to_matter_raises_none_however_many_rows():
    model = nearkin.train(mixed_table(8000), "grade", ignore="cost", distance="euclidean", k=9)
    new = mixed_table(20_000, 1)
    assert not model.drift(new.assign(marker=new["marker"] * 1.05))["drifted"]


@pytest.mark.parametrize("feature", ["age", "marker"])
@pytest.mark.parametrize(("sign", "change"), [(1, "higher"), (-1, "lower")])
def test_half_a_standard_deviation_is_found_and_named(model, feature, sign, change):
    for seed in range(1, 6):
        new = mixed_table(1000, seed)
        new[feature] += sign * new[feature].std() / 2
        drift = model.drift(new)
        assert drift["drifted"] and named(drift) == {feature: change}
        assert drift["features"][0]["feature"] == feature


def test_gaps_categories_and_refused_units_are_found(model):
    new = mixed_table(1000, 1)
    first = np.arange(1000) < 200
    lacking = model.drift(new.assign(age=new["age"].mask(first)))
    assert named(lacking) == {"age": "more gaps"}
    age = lacking["features"][0]
    assert (age["training_gaps"], age["gaps"]) == (0, 0.2)
    assert age["score"] == pytest.approx(2 * math.asin(math.sqrt(0.2)))
    assert named(model.drift(new.assign(site=new["site"].mask(first, "abroad")))) == {
        "site": "other shares"
    }
    assert named(model.drift(new.assign(age=new["age"] * 365))) == {"age": "higher"}


def test_predictions_drift_when_only_the_relation_between_features_does(model):
    new = mixed_table(1000, 1).dropna()
    for name in "age", "marker", "smoker":
        new[name] = np.sort(new[name].to_numpy())
    drift = model.drift(new)
    assert named(drift).keys() <= {"marker", "site"} and drift["prediction"]["drifted"]


def test_many_visits_of_a_few_patients_count_as_those_patients():
    def visits(seed):
        random = np.random.default_rng(seed)
        patient = np.arange(1000) // 10
        table = pd.DataFrame(random.normal(size=(100, 4))[patient])
        table["pulse"] = random.normal(size=1000)
        return table.assign(patient=patient, sick=table[0] > 0)

    model = nearkin.train(visits(0), "sick")
    assert not any(model.drift(visits(seed))["drifted"] for seed in range(1, 21))
    new = visits(1)
    assert named(model.drift(new.assign(pulse=new["pulse"] + 0.5))) == {"pulse": "higher"}


def test_patients_with_unequal_numbers_of_visits_raise_few_false_alarms():
    def visits(random, patients):
        patient = np.arange(patients).repeat(random.geometric(1 / 6, patients))
        return random.normal(size=(patients, 5))[patient], patient

    def alarm(seed):
        random = np.random.default_rng(seed)
        old, patient = visits(random, 200)
        new, _ = visits(random, 100)
        reference = DriftReference(old, np.zeros(5, int), patient, 2, PredictionCounts([], []))
        nothing = Predictions(np.zeros((0, 2)), np.zeros(0, int), np.zeros((0, 2), bool))
        counts = reference.bins.tally(new, nothing)
        return reference.compare(counts, list("abcde"), "", "").drifted

    assert sum(map(alarm, range(300))) <= 0.02 * 300


def test_the_command_names_the_feature(trained, tmp_path):
    new = mixed_table(500, 1)
    new.assign(marker=new["marker"] * 1.5).to_csv(tmp_path / "new.csv", index=False)
    new[:29].to_csv(tmp_path / "few.csv", index=False)
    command = "drift", trained / "mixed.joblib"
    assert "Drift in 'marker'." in run_cli(*command, tmp_path / "new.csv").out
    document = json.loads(run_cli(*command, tmp_path / "new.csv", "--json").out)
    assert document["rows"] == 500 and named(document) == {"marker": "higher"}
    assert "needs 30 readable rows" in run_cli(*command, tmp_path / "few.csv").err


@pytest.mark.parametrize(
    "old", sorted(ROOT.glob("tests/fixtures/format-1/*.joblib")), ids=lambda path: path.stem
)
def test_a_model_of_format_1_knows_its_own_records(old, tmp_path):
    model = nearkin.load(shutil.copy(old, tmp_path))
    own = pd.DataFrame(map(model.schema.format, model.fitted.dataset.values))
    drift = model.drift(own)
    assert not drift["drifted"] and drift["prediction"]["score"] > 0
    assert max(each["score"] for each in drift["features"]) == 0
