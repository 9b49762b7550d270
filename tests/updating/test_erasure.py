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
