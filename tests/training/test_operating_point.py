"""Thresholds, and the scores that go with them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest

import nearkin
from nearkin.errors import TrainingError
from support import run_cli, serving
from synthetic import dataset, fit, predictions


def rare(rows, seed):
    """Values, outcomes and true risks, of about 7%."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 4)).round(3)
    risks = expit(values[:, 0] + 0.7 * values[:, 1] - 3.2)
    return values, random.random(rows) < risks, risks


@pytest.mark.parametrize("distances", [(), ("euclidean",)])
def test_the_saved_model_finds_the_share_that_was_asked_for(distances):
    values, is_sick, _ = rare(20_000, seed=99)
    found = []
    for seed in range(5):
        model = fit(dataset(*rare(1500, seed)[:2]), sensitivity=0.9, distances=distances)
        _, winners, sets = predictions(model, values)
        assert sets[np.arange(len(sets)), winners].all()
        found.append(winners[is_sick].mean())
    assert 0.87 <= np.mean(found) <= 0.94


def test_a_cost_puts_the_threshold_where_the_risk_breaks_even():
    model = fit(dataset(*rare(4000, seed=0)[:2]), cost=9)
    values, _, risks = rare(5000, seed=1)
    assert np.mean(predictions(model, values).winners == (risks > 0.1)) > 0.92


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        ("abc", {"sensitivity": 0.9}, "two classes, and this has 3"),
        (None, {"cost": 5}, "is a regression"),
        ("ab", {"sensitivity": 0.99, "positive": "a"}, "needs 99 validated"),
        ("ab", {"sensitivity": 1}, "above 0 and below 1"),
        ("ab", {"cost": float("nan")}, "above 0"),
        ("ab", {"cost": 5, "sensitivity": 0.5}, "Leave one out"),
    ],
)
def test_what_cannot_have_a_threshold(labels, settings, message):
    outcomes = np.arange(60) % len(labels or "abcdefg")
    with pytest.raises(TrainingError, match=message):
        fit(dataset(rare(60, 0)[0], outcomes, labels and tuple(labels)), **settings)


def test_a_threshold_that_would_take_everyone_is_refused():
    with pytest.raises(TrainingError, match="every record positive"):
        fit(dataset(*rare(600, 0)[:2]), sensitivity=0.9, ks=(3,), distances=("euclidean",))


def table(rows, seed):
    values, is_sick, _ = rare(rows, seed)
    return pd.DataFrame(values).add_prefix("x").assign(died=np.where(is_sick, "yes", "no"))


def test_the_threshold_holds_through_every_interface(tmp_path):
    table(1500, 0).to_csv(tmp_path / "risk.csv", index=False)
    new = table(400, 1)
    new.to_csv(tmp_path / "new.csv", index=False)
    command = "train", tmp_path / "risk.csv", "--target", "died", "--models-dir", tmp_path
    assert "--sensitivity 0.95" in run_cli(*command).out
    assert "--sensitivity" not in run_cli(*command, "--sensitivity", 0.9).out

    model = nearkin.load(tmp_path / "risk.joblib")
    threshold = model.metrics["threshold"]
    replies = model.predict(new)
    risks = np.array([each["probabilities"]["yes"] for each in replies])
    expected = np.where(risks >= threshold, "yes", "no").tolist()
    assert threshold < 0.1
    assert [each["prediction"] for each in replies] == expected
    run_cli("predict", tmp_path / "risk.joblib", tmp_path / "new.csv", "-o", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["prediction"].tolist() == expected
    with serving(tmp_path) as server:
        rows = new.iloc[:, :4].to_numpy().tolist()
        tensor = {"name": "x", "datatype": "FP64", "shape": [400, 4], "data": rows}
        reply = server.client.post("/v2/models/risk/infer", json={"inputs": [tensor]}).json()
        assert reply["outputs"][0]["data"] == expected
        assert (
            "is predicted from this probability on" in server.client.get("/models/risk/report").text
        )

    out = run_cli("evaluate", tmp_path / "risk.joblib", tmp_path / "new.csv", "--json").out
    scores = json.loads(out)
    is_sick, alarm = new["died"].to_numpy() == "yes", risks >= threshold
    assert (scores["ppv"], scores["npv"]) == (is_sick[alarm].mean(), (~is_sick[~alarm]).mean())
    for name, hits in ("sensitivity", alarm[is_sick]), ("specificity", ~alarm[~is_sick]):
        wilson = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
        assert scores[f"{name}_interval"] == pytest.approx(list(wilson))
    precisions = [is_sick[risks >= risk].mean() for risk in risks[is_sick]]
    assert scores["pr_auc"] == pytest.approx(np.mean(precisions))
    curve = scores["roc_curve"]
    found = [np.mean(risks[is_sick] >= cut - 1e-12) for cut in curve["thresholds"]]
    assert curve["tpr"] == pytest.approx(found)
    assert max(each["rows"] for each in scores["calibration"]) < 100
