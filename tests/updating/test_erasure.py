import struct

import numpy as np
import pytest

import nearkin
from support import mixed_table, run_cli

ID = "Zq-7731"
VALUES = {"marker": 41.987654321, "cost": 7123.456789, "site": "Tristan da Cunha"}


@pytest.fixture(scope="module")
def table():
    table = mixed_table()
    for row in 17, 140:
        table.loc[row, ["patient", *VALUES]] = [ID, *VALUES.values()]
    table.loc[140, "patient"] = ID.upper()
    table.loc[[17, 140], "grade"] = "unheard of"
    return table


def traces(folder):
    content = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    wanted = [ID.encode(), ID.upper().encode(), VALUES["site"].encode(), b"unheard of"]
    for number in VALUES["marker"], VALUES["cost"]:
        wanted += [struct.pack(form, number) for form in ("<d", ">d", "<f")]
        wanted.append(str(number)[:6].encode())
    return [each for each in wanted if each in content]


@pytest.mark.parametrize(
    "options",
    [{"target": "grade"}, {"target": "cost"}, {"target": "grade", "distance": "hamming"}],
    ids=str,
)
def test_no_byte_under_the_folder_is_the_patients(table, tmp_path, options):
    path = tmp_path / "m.joblib"
    nearkin.train(table[:200], ignore="patient", **options).save(path)
    nearkin.train(table[:250], id="patient", **options).save(path, force=True)
    nearkin.update(path, add=table[250:], extrapolate=True, force=True)
    nearkin.rollback(path)
    (tmp_path / ".m.joblib.killed.part").write_bytes(path.read_bytes())
    (tmp_path / "m.versions" / ".9.joblib.killed.part").write_bytes(path.read_bytes())
    assert len(traces(tmp_path)) >= 6

    done = run_cli("update", path, "--forget", ID)
    assert "Erased 2 rows" in done.out and "Deleted 2 kept versions" in done.out
    assert traces(tmp_path) == []
    assert run_cli("rollback", path).code == 1


def test_the_model_is_as_if_the_patient_had_never_been_there(table, tmp_path):
    settings = {"target": "grade", "id": "patient", "k": 9, "distance": "euclidean"}
    settings["weights"] = "distance"
    nearkin.train(table, **settings).save(tmp_path / "m.joblib")
    erased = nearkin.update(tmp_path / "m.joblib", forget=ID)
    never = nearkin.train(table.drop(index=[17, 140]), **settings)
    new = mixed_table(seed=1)
    assert erased.predict(new) == never.predict(new)
    assert erased.metrics["holdout"] == never.metrics["holdout"]


def test_a_pooled_name_goes_too(table, tmp_path):
    sites = [f"s{row % 60}" if row < 290 else f"lone{row}" for row in range(300)]
    table = table.assign(site=np.where(table["site"] == VALUES["site"], VALUES["site"], sites))
    nearkin.train(table, "cost", id="patient").save(tmp_path / "m.joblib")
    assert VALUES["site"].encode() in traces(tmp_path)
    nearkin.update(tmp_path / "m.joblib", forget=[ID])
    assert traces(tmp_path) == []


def test_a_patient_whom_only_a_kept_version_has_is_erased(table, tmp_path):
    path = tmp_path / "m.joblib"
    nearkin.train(table, "cost", id="patient").save(path)
    nearkin.train(table.drop(index=[17, 140]), "cost", id="patient").save(path)
    assert traces(tmp_path) and run_cli("update", path, "--forget", ID).code == 0
    assert traces(tmp_path) == []


def test_an_export_that_still_has_the_patient_does_not_bring_them_back(table, tmp_path):
    path = tmp_path / "m.joblib"
    nearkin.train(table[:100], "cost", id="patient").save(path)
    model = nearkin.update(path, add=table, forget=ID)
    assert len(model.fitted.dataset) == 298 and traces(tmp_path) == []


def test_one_unknown_id_changes_nothing_and_is_not_repeated(models_dir):
    path = models_dir / "mixed.joblib"
    nearkin.update(path, add=mixed_table(301)[300:])
    before = {each: each.read_bytes() for each in models_dir.rglob("*.joblib")}
    done = run_cli("update", path, "--forget", "P00001", "--forget", "nobody")
    assert done.code == 1 and "id 2 of the 2" in done.err and "nobody" not in done.err
    assert {each: each.read_bytes() for each in models_dir.rglob("*.joblib")} == before


def test_without_ids_a_record_goes_by_a_number_that_never_moves(table, tmp_path):
    path = tmp_path / "m.joblib"
    nearkin.train(table.drop(index=140), "cost").save(path)
    # The table had ids of its own, and 18 could be one of them.
    assert "'row 17'" in run_cli("update", path, "--forget", "18").err
    model = nearkin.update(path, forget="row 18")
    assert traces(tmp_path) == []
    assert [model.fitted.dataset.id_of(row) for row in (16, 17)] == ["17", "19"]


def test_the_last_of_a_class_of_two_cannot_go(table, tmp_path):
    table = table.assign(grade=table["grade"] == "unheard of")
    nearkin.train(table, "grade", id="patient").save(tmp_path / "m.joblib")
    with pytest.raises(nearkin.NearkinError, match="delete the model's file"):
        nearkin.update(tmp_path / "m.joblib", forget=ID)


def saved(table, path, target="grade", **options):
    nearkin.train(table, target, k=5, **options).save(path, force=True)
    return path


def test_an_id_that_lost_its_zeros_in_a_retraining_is_not_called_erased(tmp_path):
    table = mixed_table().assign(patient=range(300))
    path = saved(
        table.assign(patient=table["patient"].map("{:06}".format)),
        tmp_path / "m.joblib",
        id="patient",
    )
    saved(table, path, id="patient")
    assert "under another" in run_cli("update", path, "--forget", "000017").err
    assert "17" not in nearkin.update(path, forget="17").fitted.dataset.ids


def test_erasing_twice_does_not_take_the_id_with_other_zeros(tmp_path):
    table = mixed_table().assign(patient=["007", *map(str, range(1, 300))])
    path = saved(table, tmp_path / "m.joblib", id="patient")
    assert [run_cli("update", path, "--forget", "7").code for _ in range(2)] == [0, 1]
    assert "007" in nearkin.load(path).fitted.dataset.ids


@pytest.mark.parametrize(
    ("column", "target"), [("patient", "grade"), ("patient", "smoker"), ("sample", "smoker")]
)
def test_a_patient_who_is_still_there_under_another_id_is_not_called_erased(
    table, tmp_path, column, target
):
    path = saved(table, tmp_path / "m.joblib", id="patient")
    renamed = table.drop(columns="patient").assign(**{column: [f"S{at}" for at in range(300)]})
    saved(renamed, path, target, id=column)
    done = run_cli("update", path, "--forget", ID)
    assert (done.code, len(list(tmp_path.glob("m.versions/*.joblib")))) == (1, 1)
    assert "Deleted 1 kept version" in run_cli("update", path, "--forget", ID, "--force").out


def test_a_bare_number_erases_nobody_where_there_are_no_ids(table, tmp_path):
    path = saved(table.drop(columns="patient"), tmp_path / "m.joblib")
    assert "'row 17'" in run_cli("update", path, "--forget", "18").err


def test_the_number_of_a_row_that_was_rolled_back_is_not_given_again(tmp_path):
    table = mixed_table(400).drop(columns="patient")
    path = saved(table[:300], tmp_path / "m.joblib")
    nearkin.update(path, add=table[300:350])
    nearkin.rollback(path)
    nearkin.update(path, add=table[350:])
    assert run_cli("update", path, "--forget", "row 301").code == 1


@pytest.mark.parametrize(
    ("positives", "aim", "then", "said"),
    [
        (19, {"sensitivity": 0.95}, (0.9, None), "now aims at a sensitivity of 0.9"),
        (5, {"cost": 10}, (None, None), "now has no threshold"),
    ],
)
def test_a_threshold_gives_way_to_an_erasure(tmp_path, positives, aim, then, said):
    table = mixed_table().sort_values("cost", ascending=False)
    table["grade"] = np.arange(300) < positives
    path = saved(table, tmp_path / "m.joblib", id="patient", **aim)
    done = run_cli("update", path, "--forget", table["patient"].iloc[0])
    fitted = nearkin.load(path).fitted
    assert said in done.out and len(fitted.dataset) == 299
    assert (fitted.settings.sensitivity, fitted.settings.cost) == then
