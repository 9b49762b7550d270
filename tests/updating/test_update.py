import shutil

import joblib
import numpy as np
import pandas as pd
import pytest

import nearkin
from nearkin.schema.ids import as_stored
from support import ROOT, mixed_table, run_cli

TABLE = mixed_table(400).drop(columns="cost")
OLD, NEW = TABLE[:300], TABLE[300:]


@pytest.fixture
def path(models_dir):
    return models_dir / "mixed.joblib"


def saved(tmp_path, table, target, **options):
    nearkin.train(table, target, **options).save(tmp_path / "m.joblib")
    return tmp_path / "m.joblib"


def add(path, table, *options):
    file = path.parent.parent / "added.csv"
    table.to_csv(file, index=False)
    return run_cli("update", path, "--add", file, *options)


def rows(model):
    return len(model.fitted.dataset)


def test_added_rows_vote_and_the_settings_stay(path):
    before = nearkin.load(path)
    done = add(path, NEW)
    after = nearkin.load(path)
    assert "Added 100 rows" in done.out and before.version in done.out and after.version in done.out
    assert (after.fitted.rule, after.fitted.settings) == (
        before.fitted.rule,
        before.fitted.settings,
    )
    assert after.metrics["holdout"]["rows"] == 400
    complete = NEW.dropna()
    found = after.neighbors(complete, k=1)
    assert [each["neighbors"][0]["id"] for each in found] == list(complete["patient"])


@pytest.mark.parametrize("ids", [{"id": "patient"}, {}])
def test_known_rows_add_nothing_however_they_come(tmp_path, ids):
    path = saved(tmp_path, OLD, "grade", **ids)
    assert rows(nearkin.update(path, add=NEW[:50])) == 350
    content = path.read_bytes()
    for again in NEW[:50], NEW[:50][::-1], OLD, TABLE[280:320], TABLE[5:6]:
        nearkin.update(path, add=again)
        assert path.read_bytes() == content
    assert rows(nearkin.update(path, add=TABLE.sample(frac=1, random_state=0))) == 400


@pytest.mark.parametrize(("stored", "later"), [("{:06}", "{}"), ("{}", "{:06}"), ("{:06}", "{}.0")])
def test_an_id_that_lost_or_gained_its_zeros_is_the_same_patient(tmp_path, stored, later):
    def with_ids(spelling):
        return TABLE.assign(patient=list(map(spelling.format, range(len(TABLE)))))

    path = saved(tmp_path, with_ids(stored)[:300], "grade", id="patient")
    assert "Added 100 rows" in add(path, with_ids(later)).out
    with_visit = pd.concat([with_ids(later), with_ids(later)[7:8].assign(age=55.5)])
    assert rows(nearkin.update(path, add=with_visit)) == 401
    assert rows(nearkin.update(path, forget=stored.format(7))) == 399


def test_other_rows_whose_ids_differ_in_zeros_alone_may_be_strangers(tmp_path):
    padded = OLD.assign(patient=[f"{number:04}" for number in range(300)])
    path = saved(tmp_path, padded, "grade", id="patient")
    other_site = NEW.assign(patient=range(100))
    assert "only in their zeros" in " ".join(add(path, other_site).err.split())
    assert "Added 100 rows" in add(path, other_site, "--force").out
    assert rows(nearkin.update(path, forget="7")) == 399


def test_added_rows_with_an_id_on_the_first_visit_alone_are_refused(tmp_path):
    path = saved(tmp_path, OLD, "grade", id="patient")
    merged = NEW.assign(patient=NEW["patient"].where(NEW.index % 2 == 0))
    assert "'patient' is empty in 50 rows" in add(path, merged).err
    assert "Added 100 rows" in add(path, merged, "--force").out


def test_one_number_in_two_spellings_is_two_ids():
    assert as_stored(["7", "007", "8"], ["007", "08", "008"]) == ["7", "007", "8"]


def test_the_same_rows_under_other_ids_are_refused(tmp_path):
    path = saved(tmp_path, OLD, "grade", id="patient")
    renamed = TABLE.assign(patient="X" + TABLE["patient"])
    content = path.read_bytes()
    done = add(path, renamed)
    assert (done.code, path.read_bytes()) == (1, content)
    assert "300 rows equal records of the model, but have other ids" in " ".join(done.err.split())
    assert "Added 400 rows" in add(path, renamed, "--force").out


def test_another_coding_of_two_values_is_refused(tmp_path):
    codes = np.random.default_rng(0).integers(2, size=len(TABLE))
    for first, other in (0, 1), (1, 0):
        path = saved(tmp_path, TABLE.assign(treated=codes + first)[:300], "grade")
        with pytest.raises(nearkin.NearkinError, match="treated is outside its plausible range"):
            nearkin.update(path, add=TABLE.assign(treated=codes + other)[300:])


def test_a_count_that_was_seldom_one_may_be_two(tmp_path):
    path = saved(tmp_path, OLD.assign(falls=[1] * 15 + [0] * 285), "grade")
    assert rows(nearkin.update(path, add=NEW.assign(falls=[2] + [0] * 99))) == 400


def test_new_cases_that_equal_old_ones_are_added_but_only_once(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 2, (700, 3)), columns=list("abc"))
    table["y"] = table["a"] ^ (random.random(700) < 0.1)
    path = saved(tmp_path, table[:500], "y")
    assert rows(nearkin.update(path, add=table[500:600])) == 600
    assert rows(nearkin.update(path, add=table[500:600][::-1])) == 600
    assert rows(nearkin.update(path, add=table)) == 700


def test_a_new_category_joins_and_old_rows_keep_theirs(path):
    model = nearkin.update(path, add=NEW.assign(site=["Abroad", "abroad ", "Abroad", "east"] * 25))
    data = model.fitted.dataset
    sites = [data.schema.format(row)["site"] for row in data.values]
    assert sites[300:304] == ["Abroad", "Abroad", "Abroad", "east"]
    assert sites[:300] == [None if pd.isna(each) else each for each in mixed_table()["site"]]


def test_where_rare_categories_are_pooled_so_are_new_ones(tmp_path):
    clinics = [f"c{row % 60}" if row < 290 else f"lone{row}" for row in range(300)]
    path = saved(tmp_path, OLD.assign(clinic=clinics), "grade", id="patient")
    added = NEW[:5].assign(clinic=["big", "big", "big", "small", "lone295"])
    data = nearkin.update(path, add=added).fitted.dataset
    names = [data.schema.format(row)["clinic"] for row in data.values[-7:]]
    assert names == ["(rare)"] * 2 + ["big"] * 3 + ["(rare)"] * 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"grade": "hihg"}, "Line 4: its label is none of"),
        ({"marker": 98765.0}, "Line 4: marker is outside its plausible range"),
        ({"age": "hihg"}, "Line 4: age: The value on line 4 is not a finite number"),
        ({"smoker": "hihg"}, "Line 4: smoker is none of"),
    ],
)
def test_one_bad_row_changes_nothing(path, change, cause):
    table = NEW.astype(object)
    table.loc[302, list(change)] = list(change.values())
    content = path.read_bytes()
    done = add(path, table)
    assert done.code == 1 and cause in done.err
    assert "hihg" not in done.err and "98765" not in done.err
    assert path.read_bytes() == content


def test_an_implausible_value_is_added_on_request(path):
    assert add(path, NEW[:1].assign(marker=98765.0), "--extrapolate").code == 0
    assert rows(nearkin.load(path)) == 301


def test_ids_under_another_heading_must_be_named(path):
    renamed = NEW.rename(columns={"patient": "mrn"})
    assert "--id" in add(path, renamed).err
    assert add(path, renamed, "--id", "mrn").code == 0
    assert nearkin.load(path).fitted.dataset.ids == list(TABLE["patient"])


def test_a_bundled_model_turns_private(models_dir):
    path = models_dir / "wisconsin.joblib"
    record = {each.name: 2 + at for at, each in enumerate(nearkin.load(path).features)}
    model = nearkin.update(path, add=pd.DataFrame([record | {"class": "malignant"}]))
    assert not model.provenance.public and model.fitted.calibration.coverage == 0.99
    assert model.neighbors(record, k=1)["neighbors"][0]["id"] == "row 700"


def test_the_threshold_is_set_again_for_the_same_sensitivity(tmp_path):
    table = TABLE.assign(grade=np.where(TABLE["grade"] == "high", "yes", "no"))
    path = saved(tmp_path, table[:200], "grade", sensitivity=0.9)
    before = nearkin.load(path).metrics
    after = nearkin.update(path, add=table[200:]).metrics
    assert after["threshold"] not in (None, before["threshold"])
    assert after["holdout"]["sensitivity"] == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("ids", [{"id": "patient"}, {}])
@pytest.mark.parametrize("first_visits", [1, 2])
def test_patients_who_come_back_do_not_flatter_the_scores(tmp_path, ids, first_visits):
    random = np.random.default_rng(1)
    patient = np.tile(np.arange(200), 4)
    table = pd.DataFrame(random.normal(size=(200, 6))[patient] + random.normal(0, 0.05, (800, 6)))
    table["patient"] = [f"Q{each}" for each in patient]
    table["coin"] = random.choice(["heads", "tails"], 200)[patient]
    path = saved(tmp_path, table[: 200 * first_visits], "coin", k=3, **ids)
    holdout = nearkin.update(path, add=table[200 * first_visits :]).metrics["holdout"]
    assert holdout["groups"] == pytest.approx(200, abs=5) and holdout["roc_auc"] < 0.62


@pytest.mark.parametrize(
    "old", sorted(ROOT.glob("tests/fixtures/format-1/*.joblib")), ids=lambda path: path.stem
)
def test_a_model_of_format_1_is_brought_up_to_date_once(old, tmp_path):
    path = shutil.copy(old, tmp_path)
    assert "from format 1 to 2" in run_cli("update", path).out
    before, after = nearkin.load(old), nearkin.load(path)
    assert joblib.load(path)["format_version"] == 2
    assert after.fitted.rule.k == before.fitted.rule.k and after.features == before.features
    assert after.metrics["holdout"]["rows"] > before.metrics["holdout"]["rows"]
    assert "is unchanged" in run_cli("update", path).out
    assert nearkin.rollback(path).version == before.version


def test_ids_that_arrive_later_name_the_rows_that_came_without(tmp_path):
    path = saved(tmp_path, OLD, "grade", id="patient")
    assert rows(nearkin.update(path, add=NEW.drop(columns="patient"))) == 400
    assert nearkin.update(path, add=NEW).fitted.dataset.ids == list(TABLE["patient"])
    assert rows(nearkin.update(path, forget="P00305")) == 399


def test_an_erased_rows_number_is_never_given_again(tmp_path):
    path = saved(tmp_path, OLD.drop(columns="patient"), "grade")
    nearkin.update(path, forget="row 300")
    assert nearkin.update(path, add=NEW).fitted.dataset.numbers[298:300].tolist() == [299, 301]
    assert "No record has that id" in run_cli("update", path, "--forget", "row 300").err


def test_an_id_of_a_kept_version_erases_nothing_from_a_model_without_ids(tmp_path):
    saved(tmp_path, OLD, "grade", id="patient")
    path = saved(tmp_path, OLD.drop(columns="patient"), "grade")
    assert "trained without --id" in run_cli("update", path, "--forget", "P00017").err
    assert list((tmp_path / "m.versions").glob("*.joblib"))


def test_an_export_adds_nothing_after_a_pooled_row_was_erased(tmp_path):
    towns = [f"town {row // 4 if row < 240 else row}" for row in range(300)]
    table = OLD.assign(town=towns).sample(frac=1, random_state=0)
    path = saved(tmp_path, table, "grade", id="patient", categorical=["town"])
    before = nearkin.update(path, forget="P00299")
    after = nearkin.update(path, add=table.drop(299))
    assert (rows(after), after.version) == (299, before.version)


def test_a_stored_row_stands_for_one_row_of_an_export_at_most(tmp_path):
    cells = np.random.default_rng(0).choice(["a", "b", "c"], (340, 5))
    table = pd.DataFrame(cells, columns=list("vwxyz"))
    table["sick"] = (cells[:, :2] == "a").any(axis=1)
    path = saved(tmp_path, table[:300], "sick")
    assert rows(nearkin.update(path, add=table[1:])) in (339, 340)


def test_a_format_1_model_takes_no_other_column_for_its_ids(tmp_path):
    path = shutil.copy(ROOT / "tests" / "fixtures" / "format-1" / "mixed.joblib", tmp_path)
    table = NEW.drop(columns="patient").assign(ward="W1")
    with pytest.raises(ValueError, match="with --id"):
        nearkin.update(path, add=table)


def test_drift_gives_no_direction_to_an_unknown_stage_nor_a_verdict_without_answers(tmp_path):
    table = OLD.assign(stage=["I", "II", "III"] * 100)
    path = saved(tmp_path, table, "grade")
    first, *_ = nearkin.load(path).drift(table.assign(stage="IV"))["features"]
    assert (first["feature"], first["change"]) == ("stage", "more gaps")
    table.assign(age=table["age"] * 1000).to_csv(tmp_path / "days.csv", index=False)
    shown = run_cli("drift", path, tmp_path / "days.csv").out
    assert "Drift in 'age'" in shown and "too few to judge" in shown and "hold-out" not in shown


@pytest.mark.parametrize("ids", [{"id": "patient"}, {}])
@pytest.mark.parametrize("digits", ["%.15g", "%.8g", "%.6g"])
def test_an_export_with_fewer_digits_holds_the_same_records(tmp_path, ids, digits):
    table = OLD.assign(age=OLD["age"] + np.random.default_rng(0).integers(365, size=300) / 365.25)
    path = saved(tmp_path, table, "grade", **ids)
    table.to_csv(tmp_path / "again.csv", index=False, float_format=digits)
    assert nearkin.load(path).evaluate(tmp_path / "again.csv")["in_training"] == 300
    assert rows(nearkin.update(path, add=tmp_path / "again.csv")) == 300


def test_further_visits_are_counted(tmp_path):
    path = saved(tmp_path, OLD, "grade", id="patient")
    visits = NEW.assign(patient=[*OLD["patient"][:7], *NEW["patient"][7:]])
    assert "Took 7 rows with a known id" in add(path, visits).out


@pytest.mark.parametrize("ids", [{"id": "patient"}, {}])
def test_an_export_with_renamed_categories_is_refused_and_a_new_site_is_not(tmp_path, ids):
    path = saved(tmp_path, OLD, "grade", **ids)
    with pytest.raises(nearkin.NearkinError, match="but for new categories in 'site'"):
        nearkin.update(path, add=TABLE.assign(site=TABLE["site"].str[0]))
    assert rows(nearkin.update(path, add=NEW.assign(site="abroad"))) == 400
