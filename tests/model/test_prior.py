"""The listed records and the prior account for every answer, and the records hold half of it."""

import numpy as np
import pytest

import nearkin
from nearkin.artifact import save
from support import accounted_for
from synthetic import dataset, fit, noisy, predictions


def records(model, values):
    return [model.schema.format(row) for row in values]


def assert_accounted_for(model, some, extra=0):
    answers = model.predict(some, extrapolate=True)
    listings = model.neighbors(some, model.fitted.rule.k + extra, extrapolate=True)
    untied = [pair for pair in zip(answers, listings, strict=True) if not pair[1]["more_tied"]]
    assert len(untied) > 10
    for answer, found in untied:
        expected = answer.get("probabilities", answer["prediction"])
        assert accounted_for(found) == pytest.approx(expected, rel=1e-9, abs=1e-9)
        assert sum(each["weight"] for each in found["neighbors"]) == pytest.approx(1)
    return listings


@pytest.mark.parametrize("name", ["wisconsin", "wdbc", "mixed", "costs"])
@pytest.mark.parametrize("extra", [0, 5])
def test_saved_models_account_for_their_answers(trained, name, extra):
    model = nearkin.load(trained / f"{name}.joblib")
    assert_accounted_for(model, records(model, model.fitted.dataset.values[::7]), extra)


def steps(rows, seed):
    """A signal with sharp corners, which trees fit and a smooth model does not."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 5))
    signal = 3.0 * ((values[:, 0] > 0.3) ^ (values[:, 1] > -0.2)) + (values[:, 2] > 1)
    return values, signal + random.normal(0, 0.3, rows)


@pytest.fixture(scope="module", params=[0, 2, 3], ids=["values", "two classes", "three classes"])
def boosted(request):
    values, signal = steps(1200, seed=0)
    if not request.param:
        return fit(dataset(values, signal, labels=None))
    cuts = [0.6, 3.4][: request.param - 1]
    return fit(dataset(values, np.digitize(signal, cuts), labels=("a", "b", "c")[: request.param]))


def test_a_model_with_trees_accounts_for_records_with_gaps_and_far_ones(boosted):
    assert boosted.fitted.encoder.learned.auxiliary_model.trees
    values, _ = steps(90, seed=1)
    values[:30][np.random.default_rng(0).random((30, 5)) < 0.3] = np.nan
    values[60:] *= 50
    for found in assert_accounted_for(boosted, records(boosted, values)):
        assert "prior" not in found or 0 < found["prior"]["share"] <= 0.5


def test_a_training_record_finds_itself_first_and_unadjusted(boosted):
    some = records(boosted, boosted.fitted.dataset.values[::40])
    for record, found in zip(some, boosted.neighbors(some, 3), strict=True):
        first = found["neighbors"][0]
        assert (first["features"], first["distance"]) == (record, 0)
        assert first.get("adjusted", first["label"]) == pytest.approx(first["label"])


def test_trees_answer_the_same_from_a_file_and_alone_or_in_a_batch(boosted, tmp_path):
    save(boosted.fitted, tmp_path / "boosted.joblib")
    values, _ = steps(300, seed=2)
    together = predictions(nearkin.load(tmp_path / "boosted.joblib"), values).votes
    alone = [predictions(boosted, [row]).votes[0] for row in values]
    assert np.array_equal(together, alone)


@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "hamming"])
def test_textbook_distances_leave_the_whole_answer_to_the_records(distance):
    values, signal = noisy(200, seed=0)
    by_class = fit(dataset(values, signal > 1), distances=(distance,))
    by_value = fit(dataset(values, signal, labels=None), distances=(distance,))
    (record,) = records(by_class, values[:1] + 0.1)
    assert by_class.neighbors(record)["prior"]["share"] == 0
    listed = by_value.neighbors(record)["neighbors"]
    assert [each["adjusted"] for each in listed] == [each["label"] for each in listed]


@pytest.mark.parametrize("rows", [4, 60, 1500])
def test_the_default_model_gives_every_class_a_chance(rows):
    labels = np.arange(rows) % 30 == 0
    values = np.random.default_rng(0).normal(size=(rows, 3)) + 20 * labels[:, None]
    model = fit(dataset(values, labels))
    assert predictions(model, np.vstack([values, values * 1e6])).votes.min() > 1e-6


def test_adjusting_never_leaves_the_range_of_the_outcomes():
    values, signal = noisy(600, seed=0)
    counts = np.maximum(signal - 1, 0).round()
    model = fit(dataset(values, counts, labels=None))
    new, _ = noisy(500, seed=1)
    votes, _, bounds = predictions(model, np.vstack([new, new * 20]))
    assert votes.min() == 0
    assert votes.max() <= counts.max()
    assert ((bounds[:, :1] <= votes) & (votes <= bounds[:, 1:])).all()


def test_skewed_costs_are_adjusted_by_ratio_and_so_stay_sensible(tmp_path):
    random = np.random.default_rng(1)
    values = random.normal(size=(1800, 4))
    typical = 1000 * np.exp(1.5 * values[:, 0] + values[:, 1])
    costs = typical * random.lognormal(0, 0.4, 1800)
    save(fit(dataset(values[:800], costs[:800], labels=None)).fitted, tmp_path / "costs.joblib")
    model = nearkin.load(tmp_path / "costs.joblib")
    errors = np.log(predictions(model, values[800:]).votes[:, 0] / typical[800:])
    assert np.sqrt(np.mean(errors**2)) < 0.3
    for found in assert_accounted_for(model, records(model, values[800:850] * 3)):
        assert min(each["adjusted"] for each in found["neighbors"]) > 0


@pytest.mark.parametrize("unit", [1e-3, 1, 1e6])
def test_one_mistyped_outcome_does_not_spoil_the_auxiliary_model(unit):
    values, signal = noisy(1600, seed=0)
    outcomes = np.concatenate([[1000], signal[1:600]]) * unit
    encoder = fit(dataset(values[:600], outcomes, labels=None)).fitted.encoder
    assert np.corrcoef(encoder.encode(values[600:]).logits[:, 0], signal[600:])[0, 1] > 0.92
