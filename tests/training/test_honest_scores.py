"""What training reports holds for new people: repeated subjects, copies, leaks and ties."""

import json

import numpy as np
import pandas as pd
import pytest

import nearkin
from nearkin.report.render import report_body
from nearkin.training import folds
from nearkin.training.copies import record_hashes, training_records
from nearkin.training.leaks import find_leaks
from nearkin.training.rows import canonical_order
from nearkin.training.telling_gaps import find_telling_gaps
from support import mixed_table, run_cli
from synthetic import covered, dataset, fit, noisy, predictions


@pytest.fixture
def train(tmp_path):
    """Trains on a data frame or a file, through the command."""

    def train(table, *options, target="y"):
        if isinstance(table, pd.DataFrame):
            table.to_csv(tmp_path / "table.csv", index=False)
            table = tmp_path / "table.csv"
        options = "--target", target, "--name", "it", "--models-dir", tmp_path, *options
        outcome = run_cli("train", table, *options)
        assert outcome.code == 0, outcome.err
        return nearkin.load(tmp_path / "it.joblib"), " ".join(outcome.out.split())

    return train


def visits(column, subjects):
    """Four visits each, in no order. The label is a coin toss for each subject."""
    random = np.random.default_rng(0)
    values = random.normal(size=(80, 4)).repeat(4, axis=0) + random.normal(0, 0.02, (320, 4))
    table = pd.DataFrame(values.round(3), columns=list("abcd"))
    table.insert(0, column, np.repeat(subjects, 4))
    table["y"] = random.choice(["no", "yes"], 80).repeat(4)
    return table.sample(frac=1, random_state=0)


CODES = [f"ZQ{number:04}" for number in range(80)]


@pytest.mark.parametrize(
    ("column", "subjects"),
    [
        ("patient_id", CODES),
        ("patient", CODES),
        ("subject", range(80)),
        ("patient_nbr", range(80)),
        ("MRN", range(400, 480)),
    ],
)
def test_a_repeating_identifier_groups_rows_unasked_and_is_not_stored(
    train, tmp_path, column, subjects
):
    model, summary = train(visits(column, subjects))
    holdout = model.metrics["holdout"]
    low, high = holdout["accuracy_interval"]
    assert (model.schema.names, holdout["groups"]) == (list("abcd"), 80)
    assert low < 0.55
    assert high - low > 0.18  # 320 independent rows would give 0.11.
    assert f"'{column}'" in summary
    assert b"ZQ00" not in (tmp_path / "it.joblib").read_bytes()


def test_grouping_can_be_asked_for_and_turned_off(train):
    model, _ = train(visits("household", CODES), "--group", "household")
    assert (model.schema.names, model.metrics["holdout"]["groups"]) == (list("abcd"), 80)
    model, _ = train(visits("patient_id", CODES), "--no-group")
    assert model.metrics["holdout"]["accuracy"] > 0.9


@pytest.mark.parametrize("name", ["repeat_visits", "repeat_visits_mrn", "duplicated_rows"])
def test_coin_toss_labels_score_near_chance(train, shared_cases, name):
    model, _ = train(shared_cases / f"{name}.csv", target="sick")
    assert model.metrics["holdout"]["accuracy"] < 0.7


def test_repeated_positives_stay_together_and_keep_their_coverage():
    values, signal = noisy(5000, 0)
    ill = signal + np.random.default_rng(1).normal(size=5000) > 2.5
    rows = np.arange(700).repeat(np.where(ill[:700], 5, 1))
    model = fit(dataset(values[rows], ill[rows]))
    assert model.metrics["holdout"]["groups"] == 700
    assert any("copies" in note for note in model.provenance.notes)
    assert covered(model, values[700:], ill[700:])[ill[700:]].mean() > 0.9


@pytest.mark.parametrize("seed", range(4))
def test_equal_rows_that_are_natural_are_not_copies_and_ties_keep_the_coverage(seed):
    random = np.random.default_rng(seed)
    values = random.integers(0, 2, (6000, 3))
    ill = random.logistic(size=6000) < (values - 0.5) @ random.normal(0, 2, 3)
    model = fit(dataset(values[:600], ill[:600]))
    held = covered(model, values[600:], ill[600:])
    assert model.metrics["holdout"]["groups"] == 600
    assert min(held[ill[600:]].mean(), held[~ill[600:]].mean()) >= 0.9


@pytest.mark.parametrize(
    ("name", "new", "target"),
    [("tied_sets", "tied_sets_new", "state"), ("constant_feature", "constant_feature", "y")],
)
def test_the_saved_model_keeps_its_coverage_with_tied_scores(
    train, shared_cases, name, new, target
):
    model, _ = train(shared_cases / f"{name}.csv", target=target)
    table = pd.read_csv(shared_cases / f"{new}.csv")
    replies = zip(table[target], model.predict(table), strict=True)
    table["held"] = [label in reply["prediction_set"] for label, reply in replies]
    assert table.groupby(target)["held"].mean().min() > 0.93


@pytest.mark.parametrize("leak", ["number", "category", "gap", "regression"])
def test_a_leak_is_named_in_the_summary_and_the_report(train, leak):
    values, signal = noisy(200, 0, features=3)
    ill = signal > 0.8
    table = pd.DataFrame(values, columns=list("abc")).assign(y=np.where(ill, "yes", "no"))
    assert "Likely leak" not in train(table)[1]
    table["later"] = {
        "number": ill * 10 + values[:, 2],
        "category": np.where(ill, "treated", "sent home"),
        "gap": np.where(ill, values[::-1, 2], np.nan),
        "regression": signal * 1.2,
    }[leak]
    model, summary = train(table.assign(y=signal) if leak == "regression" else table)
    assert "Likely leak: 'later'" in summary
    assert "Likely leak" in report_body(model)


def test_an_interval_holds_a_negative_prediction_from_a_row_that_was_not_validated(monkeypatch):
    monkeypatch.setattr(folds, "MAX_VALIDATED", 50)
    monkeypatch.setattr(folds, "MAX_FOLD", 25)
    values = np.arange(1000.0)[:, None]
    model = fit(dataset(values, np.where(values[:, 0] == 7, -50, 1), None), ks=(1,))
    answer = predictions(model, [[7]])
    assert answer.bounds[0, 0] <= answer.votes[0, 0] == -50


def test_evaluate_leaves_out_new_visits_of_training_patients(train, tmp_path):
    table = mixed_table(400).assign(patient=[f"{number:06}" for number in range(400)])
    model, _ = train(table[:300], "--id", "patient", "--k", 3, target="grade")
    later = table[290:].copy()
    later.loc[300:319, "patient"] = [str(number) for number in range(20)]
    scores = model.evaluate(later, extrapolate=True)
    assert (scores["in_training"], scores["returning"], scores["rows"]) == (10, 20, 80)
    assert model.evaluate(later, returning=True, extrapolate=True)["rows"] == 100
    with pytest.raises(nearkin.NearkinError, match="--returning"):
        model.evaluate(later[:30])
    later.to_csv(tmp_path / "later.csv", index=False)
    arguments = "evaluate", tmp_path / "it.joblib", tmp_path / "later.csv"
    assert "Skipped 20 with the id of a training record" in run_cli(*arguments).out
    assert "with the id" not in run_cli(*arguments, "--returning").out


@pytest.mark.parametrize("options", [("--id", "id"), ()], ids=["stored", "left out"])
def test_evaluate_counts_subjects_though_training_had_one_row_of_each(train, options):
    table = mixed_table(500).rename(columns={"patient": "id"})
    model, _ = train(table[:300], *options, "--k", 3, target="grade")
    visits = table[300:].assign(id=[f"Q{number // 5:05}" for number in range(200)])
    scores = model.evaluate(visits, extrapolate=True)
    assert (scores["rows"], scores["groups"]) == (200, 40)


def test_evaluate_counts_training_rows_and_scores_without_them(train, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(400, 3)).round(3), columns=list("abc"))
    table["y"] = random.choice(["no", "yes"], 400)
    model, _ = train(table[:300], "--k", 1)

    def evaluate(part):
        part.to_csv(tmp_path / "part.csv", index=False)
        arguments = tmp_path / "it.joblib", tmp_path / "part.csv", "--json", "--extrapolate"
        return json.loads(run_cli("evaluate", *arguments).out)

    mixed, old = evaluate(table), evaluate(table[:300])
    assert (mixed["rows"], mixed["in_training"], old["in_training"]) == (100, 300, 300)
    assert mixed["accuracy"] == evaluate(table[300:])["accuracy"]
    assert old["accuracy"] == model.metrics["holdout"]["accuracy"] < 0.7


@pytest.mark.parametrize(
    ("counts", "positive"),
    [
        ({"0": 10, "1": 30}, "1"),
        ({"Yes": 30, "No": 10}, "Yes"),
        ({"benign": 30, "malignant": 10}, "malignant"),
        ({"negative": 20, "positive": 15, "invalid": 5}, "positive"),
        ({"red": 20, "white": 15, "rosé": 5}, None),
    ],
)
def test_the_positive_class(train, counts, positive):
    labels = np.repeat(list(counts), list(counts.values()))
    model, _ = train(pd.DataFrame({"x": np.random.default_rng(0).normal(size=40), "y": labels}))
    assert model.metrics["holdout"]["positive"] == positive
    assert ("Sensitivity" in report_body(model)) == (positive is not None)


@pytest.mark.parametrize("youngest", [0, 18])
def test_a_table_that_is_sorted_by_age_is_not_grouped_by_it(train, youngest):
    random = np.random.default_rng(0)
    age = youngest + random.integers(60, size=600)
    table = pd.DataFrame({"age": age, "x": random.random(600), "y": random.random(600) < 0.5})
    model, _ = train(table.sort_values(["age", "y"]), "--k", 5)
    assert (model.provenance.grouped_by, model.schema.names) == (None, ["age", "x"])


def test_the_subject_is_not_a_site_nor_a_sample_with_one_duplicate(train):
    table = visits("case_id", CODES).sort_index()
    table["site_id"] = [f"H{row // 16}" for row in range(320)]
    table["sample_id"] = [f"S{row or 1}" for row in range(320)]
    assert train(table, "--k", 5)[0].provenance.grouped_by == "case_id"


def test_a_few_rows_oversampled_to_half_the_table_are_copies_and_no_leak():
    values = np.random.default_rng(0).normal(size=(200, 4))
    rows = np.arange(200).repeat(np.where(np.arange(200) < 4, 49, 1))
    model = fit(dataset(values[rows], rows < 4))
    assert model.metrics["holdout"]["groups"] == 200
    assert not any("leak" in note for note in model.provenance.notes)


def as_rows(values, outcomes, groups=None):
    levels = np.zeros(values.shape[1], int)
    return canonical_order(values * 1.0, outcomes * 1.0, classes=2, levels=levels, groups=groups)


def test_noise_in_a_few_categories_is_no_leak_and_few_groups_hide_none():
    random = np.random.default_rng(0)
    values, ill = random.integers(2, size=(600, 3)), random.integers(2, size=600)
    assert find_leaks(as_rows(values, ill)) == []
    values[:, 1] = ill
    assert find_leaks(as_rows(values, ill, groups=np.arange(600) % 6)) == [1]


def test_a_subjects_accidental_gaps_are_not_telling():
    found = 0
    for seed in range(100):
        gap, ill = np.random.default_rng(seed).random((2, 60)).repeat(5, axis=1) < 0.4
        values = np.where(gap, np.nan, np.arange(300))[:, None]
        found += len(find_telling_gaps(as_rows(values, ill, groups=np.arange(300) // 5)))
    assert found <= 4


def test_codes_in_runs_with_a_visit_count_are_subjects_under_any_name(train):
    table = visits("cow", CODES).sort_index()[["cow", "y"]]
    table = table.assign(week=np.arange(320) % 4, y=np.random.default_rng(0).normal(size=320))
    assert train(table, "--k", 5)[0].provenance.grouped_by == "cow"


def test_a_threshold_is_not_set_for_a_class_that_is_rarer_by_chance():
    table = mixed_table(300)[["age", "marker"]].assign(recur=["ja"] * 155 + ["nein"] * 145)
    with pytest.raises(nearkin.NearkinError, match="--positive 'ja' or --positive 'nein'"):
        nearkin.train(table, "recur", sensitivity=0.9)
    model = nearkin.train(table, "recur", sensitivity=0.9, positive="ja")
    assert model.metrics["holdout"]["positive"] == "ja"


def test_an_order_whose_names_differ_only_in_case_is_told_why_it_fails():
    with pytest.raises(nearkin.NearkinError, match="Case and spacing do not tell"):
        nearkin.train(mixed_table(50), "grade", ordered={"site": ["aa", "Aa", "AA"]})


@pytest.mark.parametrize("options", [{}, {"id": "patient"}, {"group": "patient"}])
def test_an_id_on_a_patients_first_row_alone_is_refused(options):
    table = mixed_table()
    table.loc[table.index % 3 > 0, "patient"] = None
    with pytest.raises(nearkin.NearkinError, match="'patient' is empty in 200 rows"):
        nearkin.train(table, "grade", **options)


def test_rows_without_an_id_can_each_be_a_subject():
    table = mixed_table()
    table.loc[table.index % 3 > 0, "patient"] = None
    model = nearkin.train(table, "grade", id="patient", no_group=True, k=5)
    assert "Gave 200 rows without an id" in model.provenance.notes[0]


def test_evaluate_says_when_it_cannot_know_training_subjects():
    table = mixed_table(400).assign(patient=[f"P{number // 2}" for number in range(400)])
    by_id = nearkin.train(table[:300], "grade", id="patient", k=5)
    grouped = nearkin.train(table[:300], "grade", k=5)
    assert by_id.evaluate(table[300:])["notes"] == []
    assert "no column 'patient'" in by_id.evaluate(table[300:].drop(columns="patient"))["notes"][0]
    assert "does not store 'patient'" in grouped.evaluate(table[300:])["notes"][0]


def test_evaluate_scores_the_new_rows_of_a_whole_export_of_a_few_categories():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 3, (700, 6)), columns=list("abcdef"))
    table["y"] = (table["a"] > 0) ^ (random.random(700) < 0.1)
    model = nearkin.train(table[:600], "y", k=5)
    whole = model.evaluate(table)
    assert (whole["in_training"], whole["rows"]) == (600, 100)
    assert whole["accuracy"] == model.evaluate(table[600:])["accuracy"]


def test_a_complete_column_of_patients_excuses_gaps_in_another():
    table = mixed_table()
    table["mrn"] = ("M" + table["patient"]).where(table.index % 4 != 1)
    assert len(nearkin.train(table, "grade", k=5).fitted.dataset) == 300


@pytest.mark.parametrize(("features", "old", "new"), [(5, 200, 500), (7, 100, 1000), (9, 300, 300)])
def test_new_rows_of_a_few_categories_are_seldom_taken_for_training_rows(features, old, new):
    def is_mistaken(seed):
        table = np.random.default_rng(seed).random((old + new, features + 1)) < 0.3
        values, outcomes = table[:, 1:].astype(float), table[:, 0].astype(float)
        hashes = record_hashes(values[old:], outcomes[old:])
        assert training_records(
            record_hashes(values[:old], outcomes[:old]), values[:old], outcomes[:old], 2
        ).all()
        return training_records(hashes, values[:old], outcomes[:old], 2).any()

    assert sum(map(is_mistaken, range(200))) <= 4
