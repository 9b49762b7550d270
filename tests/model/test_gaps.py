"""Less information makes an answer less certain, and never confidently wrong."""

import numpy as np
import pytest

import nearkin
from nearkin import NearkinClassifier
from nearkin.metric.encoder import DISTANCES
from nearkin.schema.categorical import UNSEEN, Categorical
from nearkin.schema.feature import Feature
from synthetic import covered, dataset, fit, noisy, predictions

SITE = Feature("site", Categorical(("a", "b", "c")))


def clinic(rows, seed):
    """Three related scores from 1 to 10, a site, and the risk that they give."""
    random = np.random.default_rng(seed)
    scores = random.normal(size=(rows, 1)) + random.normal(size=(rows, 3))
    site = random.integers(3, size=rows)
    risk = scores @ [2, 0.5, 0.5] + 3 * (site == 2) + random.normal(size=rows)
    return np.column_stack([(5 + 1.5 * scores).round().clip(1, 10), site]), risk


def clinic_model(labels, **settings):
    values, risk = clinic(1200, 0)
    features = (Feature("x"), Feature("y"), Feature("z"), SITE)
    return fit(dataset(values, risk > 3 if labels else risk, labels, features), **settings)


@pytest.mark.parametrize(
    ("labels", "distance"), [*((("well", "ill"), each) for each in DISTANCES), (None, "learned")]
)
def test_every_pattern_of_gaps_keeps_the_coverage_of_each_class(labels, distance):
    model = clinic_model(labels, distances=(distance,))
    values, risk = clinic(3000, 1)
    truth = risk > 3 if labels else risk
    for pattern in range(15):
        gaps = [bool(pattern >> at & 1) for at in range(4)]
        held = covered(model, np.where(gaps, np.nan, values), truth)
        for members in (truth, ~truth) if labels else (...,):
            assert held[members].mean() > 0.91, gaps


def test_an_unseen_category_is_a_gap_and_a_gap_still_rules_some_out():
    model = clinic_model(("well", "ill"))
    values, _ = clinic(300, 1)
    complete = predictions(model, values)
    values[:, 3] = np.nan
    missing = predictions(model, values)
    values[:, 3] = UNSEEN
    np.testing.assert_equal(predictions(model, values), missing)
    assert complete.bounds.sum() < missing.bounds.sum() < 1.7 * len(values)


def test_an_answer_does_not_depend_on_the_gaps_of_other_rows():
    model = clinic_model(None)
    values, _ = clinic(20, 1)
    values[np.arange(20), np.arange(20) % 4] = np.nan
    alone = [predictions(model, [row]).bounds[0] for row in values]
    np.testing.assert_allclose(predictions(model, values).bounds, alone)


def test_one_high_score_is_malignant_and_a_lost_one_does_not_rule_it_out(trained):
    model = nearkin.load(trained / "wisconsin.joblib")
    names = model.schema.names
    assert (
        model.predict(dict.fromkeys(names) | {"clump_thickness": 10})["prediction"] == "malignant"
    )
    record = dict(zip(names, [5, 2, 3, 1, 6, None, 5, 1, 1], strict=True))
    assert "malignant" in model.predict(record)["prediction_set"]
    reply = model.neighbors(record)
    assert list(reply["estimated"]) == ["bare_nuclei"]
    assert 1 < reply["estimated"]["bare_nuclei"] < 10
    assert [each["code"] for each in reply["warnings"]] == ["imputed"]


def assay_for_the_sick(rows, seed):
    random = np.random.default_rng(seed)
    sick = random.random(rows) < 0.3
    values = np.column_stack([random.normal(0.5 * sick), random.integers(1, 10, rows)])
    values[random.random(rows) > np.where(sick, 0.6, 0.05), 1] = np.nan
    return values, sick


def test_a_telling_gap_is_evidence_but_rules_nothing_out_by_accident():
    model = fit(dataset(*assay_for_the_sick(1500, 0)))
    risks = predictions(model, [[0.3, 4], [0.3, 5], [0.3, 6], [0.3, np.nan]]).votes[:, 1]
    assert risks[:3].min() > 0.65
    assert risks[3] < 0.3
    assert any("tells of the outcome" in note for note in model.provenance.notes)
    nearest = model.neighbors({"x0": 0.3, "x1": 5}, k=5)["neighbors"]
    assert None not in [each["features"]["x1"] for each in nearest]

    values, sick = assay_for_the_sick(4000, 1)
    assert covered(model, values, sick)[sick].mean() > 0.92
    values[:, 1] = np.nan
    assert covered(model, values, sick)[sick].mean() > 0.92


def test_the_estimators_use_a_telling_gap_too():
    model = NearkinClassifier().fit(*assay_for_the_sick(800, 0))
    assert model.predict([[0.3, 5], [0.3, np.nan]]).tolist() == [True, False]


@pytest.mark.parametrize("labels", [("a", "b"), None])
def test_an_extrapolated_record_rules_nothing_out(labels):
    values, signal = noisy(300, 0, features=2)
    model = fit(dataset(values, signal > 0.8 if labels else signal, labels))
    reply = model.predict({"x0": 1000, "x1": 0}, extrapolate=True)
    if labels:
        assert sorted(reply["prediction_set"]) == ["a", "b"]
    else:
        assert reply["interval"] == [None, None]


def test_a_level_vote_has_a_warning():
    data = dataset(np.arange(20)[:, None], np.arange(20) >= 10)
    model = fit(data, ks=(2,), distances=("euclidean",), weightings=("uniform",))
    level, clear = model.predict([{"x0": 9.4}, {"x0": 3.4}])
    assert [each["code"] for each in level["warnings"]] == ["level_vote"]
    assert clear["warnings"] == []
