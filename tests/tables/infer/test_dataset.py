import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nearkin.errors import TableError
from nearkin.tables.dataset import load_dataset
from nearkin.tables.infer import column
from nearkin.tables.infer.roles import Roles
from nearkin.tables.reader import ReadOptions

ROWS = range(40)
X = [f"{(row * 7) % 13}.5" for row in ROWS]
LABELS = ["a", "b"] * 20


def table(**columns):
    columns = {**columns, "x": columns.get("x", X), "label": columns.get("label", LABELS)}
    return "".join(
        ",".join(map(str, row)) + "\n" for row in [columns, *zip(*columns.values(), strict=True)]
    )


def names(dataset):
    return [feature.name for feature in dataset.features]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("PatientID", [1000 + 37 * (row // 2) for row in ROWS], "identifier"),
        ("sample code number", [1000 + row**2 for row in ROWS], "identifier"),
        ("ref", [f"{row**2:05}" for row in ROWS], "identifier"),
        ("Unnamed: 0", ROWS, "without a name"),
        ("n", range(1, 41), "running number"),
        ("n", random.Random(0).sample(range(500, 560), 40), "running number"),
        ("who", [f"Person {row}" for row in ROWS], "free text"),
        ("ticket", [f"PC {row}" if row % 4 == 0 else row * 991 for row in ROWS], "free text"),
        ("seen", [f"2024-01-0{row % 3 + 1}" for row in ROWS], "dates"),
        ("seen", [f"{row % 3 + 1}.03.2024 18:00" for row in ROWS], "dates"),
        ("visit date", [45000 + row % 3 for row in ROWS], "dates"),
        ("notes", ["", "NA"] * 20, "empty"),
    ],
)
def test_columns_that_say_nothing_are_left_out(load, name, cells, reason):
    dataset = load(table(**{name: cells}))
    assert names(dataset) == ["x"]
    assert reason in dataset.provenance.left_out[name]
    assert dataset.ids is None


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("area", [50_000 + row**3 for row in ROWS]),
        ("lipid", [row**2 for row in ROWS]),
        ("body mass index", [row**2 for row in ROWS]),
        ("constant", [1] * 40),
        ("doors", ["2", "3", "4", "5more"] * 10),
        ("children", [0, 1, 2] * 13 + ["3+"]),
        ("band", ["10-19", "20-29"] * 20),
    ],
)
def test_real_features_stay(load, name, cells):
    assert names(load(table(**{name: cells}))) == [name, "x"]


@pytest.mark.parametrize("x", [[4, 6], [1, 2, 3], list(ROWS)])
def test_the_only_feature_of_a_small_table_stays(load, x):
    assert load(table(x=x, label=LABELS[: len(x)])).values[:, 0].tolist() == x


def test_a_long_first_column_without_a_header_is_an_id_unless_it_follows_another(load):
    sizes = random.Random(0).sample(range(100_000, 900_000), 200)
    unrelated = "".join(f"{size},{row % 7},{'ab'[row % 2]}\n" for row, size in enumerate(sizes))
    related = "".join(
        f"{size},{row % 7},{'ab'[size > 500_000]}\n" for row, size in enumerate(sizes)
    )
    assert names(load(unrelated, "c3", header=False)) == ["c2"]
    assert names(load(related, "c3", header=False)) == ["c1", "c2"]


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (table(x=[*X[:5], "secret", *X[6:]]), "Column 'x', line 7"),
        (table(x=["secret" if row % 3 == 1 else X[row] for row in ROWS]), "Column 'x', line 3"),
        (table(x=[f"({row}.5)" if row % 2 else row for row in ROWS]), "Column 'x', line 3"),
        (table(x=[*X[:-1], "5 kg"]), "Column 'x', line 41.*unit"),
        (table(x=[f"{row} {['kg', 'lb'][row % 2]}" for row in ROWS]), "units 'kg', 'lb'"),
        (table(x=[*X[:-1], "inf"]), "Column 'x', line 41"),
        (table(label=[*X[:-1], "secret"]), "Column 'label', line 41"),
        (table(x=["secret", *X[1:]]), "Column 'x', line 2"),
        (table(x=[*X[:-1], "a secret"]), "Column 'x', line 41"),
    ],
    ids=range(9),
)
def test_stray_text_is_placed_and_not_repeated(load, content, place):
    with pytest.raises(TableError, match=place) as caught:
        load(content)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    "content", ["5.1,3.5,secret\n4.9,3.0,b\n4,3,secret\n", "low,secret\nhigh,secret\nlow,b\n"]
)
@pytest.mark.parametrize("target", [None, "c2", "secret"])
def test_a_file_without_a_header_suggests_the_option(load, content, target):
    with pytest.raises(TableError, match="--no-header") as caught:
        load(content, target)
    assert "secret" not in str(caught.value)
    assert len(load(content, "c2", header=False).values) == content.count("\n")


def test_numbers_can_be_column_names(load):
    assert names(load("400,402,label\n0.1,0.2,a\n0.3,0.1,b\n")) == ["400", "402"]


def test_labels_merge_under_their_commonest_spelling_in_any_row_order(load):
    labels = ["Sick", "sick ", "sick", "None", "WELL", "well"]
    for order in labels, labels[::-1]:
        dataset = load(table(x=X[:6], label=order))
        assert dataset.target.labels == ("None", "sick", "WELL")
        assert "merged" in dataset.provenance.notes[0]


@pytest.mark.parametrize("labels", [("no", "yes"), ("F", "T"), ("2", "10"), ("01", "02")])
def test_labels_are_kept_as_typed_and_sorted(load, labels):
    dataset = load(table(label=labels[::-1] * 20))
    assert dataset.target.labels == labels
    assert dataset.outcomes[:2].tolist() == [1, 0]


def test_ids_are_kept_as_typed_and_blank_ones_are_unique(load):
    dataset = load("who,x,label\n007,1,a\n#12,5,b\n,2,a\n,3,b\n007,9,a\n", id="WHO")
    assert dataset.ids == ["007", "#12", "row 3", "row 4", "007"]
    assert names(dataset) == ["x"]


def test_rows_without_a_target_are_skipped_and_counted(load):
    dataset = load("k,c,label\np,u,a\nq,gone,\nr,v,b\ns,u,?\n", id="k")
    assert dataset.provenance.notes == ("Skipped 2 rows without a target.",)
    assert (dataset.row_numbers, dataset.ids) == ([1, 3], ["p", "r"])
    assert dataset.features[0].categories == ("u", "v")


@pytest.mark.parametrize(
    ("labels", "given", "task"),
    [
        ([0, 1, 2, 3] * 10, None, "classification"),
        ([0, 1, 2, 3] * 10, "regression", "regression"),
        ([row * 3 for row in ROWS], None, "regression"),
        ([0.5, 1.5] * 20, None, "regression"),
        ([0.5, 1.5] * 20, "classification", "classification"),
    ],
)
def test_the_task(load, labels, given, task):
    assert load(table(label=labels), task=given).target.task == task


def test_column_options_ignore_case_and_spacing(load):
    content = table(**{"Zip Code": [10, 9] * 20, "Shoe_Size": X})
    dataset = load(content, " LABEL", categorical=("zip_code",), ignore=("shoe size",))
    assert dataset.features[0].categories == ("9", "10")
    assert dataset.provenance.left_out == {"Shoe_Size": "given to --ignore"}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (table(), {"target": None}, "--target. The columns are 'x', 'label'"),
        (table(), {"target": "lable"}, "Did you mean 'label'"),
        (table(), {"ignore": ("y",)}, "no column 'y' for --ignore"),
        (table(), {"ignore": ("label",)}, "is the target"),
        (table(), {"ignore": ("x",)}, "No column is left"),
        (table(), {"task": "regression"}, "Column 'label', line 2"),
        (table(), {"target": "c2", "header": False}, "leave out --no-header"),
        (table(label=["a", "A"] * 20), {}, "only one class"),
        (table(label=[""] * 40), {}, "is empty"),
        (
            table(x=[f"k{n}" for n in range(10_002)], label="ab" * 5001),
            {"categorical": ("x",)},
            "more different values than the limit",
        ),
        (
            table(x=[1] * 1001, label=[f"k{n}" for n in range(1001)]),
            {},
            "more classes than the limit",
        ),
    ],
    ids=range(11),
)
def test_mistakes_name_the_cause(load, content, options, message):
    with pytest.raises(TableError, match=message):
        load(content, **options)


def test_a_table_of_many_chunks(load):
    x = np.random.default_rng(0).normal(size=6 * column.MAX_SPELLINGS)
    late_words = ["2"] * 50_000 + ["more"] * 10_000
    content = table(size=late_words, x=x.tolist(), label="ab" * 30_000)
    dataset = load(content)
    assert_array_equal(dataset.values[:, 1], x)
    assert dataset.features[0].categories == ("2", "more")
    assert dataset.values[:, 0].sum() == 10_000
    with pytest.raises(TableError, match="Column 'x', line 60002"):
        load(content + "2,oops,a\n")


def test_bundled_wisconsin():
    dataset = load_dataset("wisconsin", ReadOptions(), Roles())
    assert dataset.values.shape == (699, 9)
    assert np.isnan(dataset.values).sum() == 16
    assert (dataset.target.labels, dataset.outcomes.sum()) == (("benign", "malignant"), 241)
    assert dataset.ids[0] == "1000025"
    assert dataset.provenance.public and "Wolberg" in dataset.provenance.credit
    assert all(
        feature.description and feature.kind.declared_range == (1, 10)
        for feature in dataset.features
    )


def test_bundled_wdbc_names_its_labels():
    dataset = load_dataset("wdbc", ReadOptions(), Roles())
    assert dataset.values.shape == (569, 30)
    assert (dataset.target.labels, dataset.outcomes.sum()) == (("benign", "malignant"), 212)
    assert (dataset.features[0].name, dataset.values[0, 0]) == ("mean_radius", 17.99)
    assert all(feature.description for feature in dataset.features)


@pytest.mark.parametrize(
    ("name", "target", "shape", "left_out"),
    [
        ("breast-cancer-wisconsin.data", "c11", (699, 9), ["c1"]),
        ("wdbc.data", "c2", (569, 30), ["c1"]),
        ("wdbc-kaggle.csv", "diagnosis", (569, 30), ["id"]),
        ("classified.csv", "target class", (1000, 10), ["column 1"]),
        ("hayes-roth.data", "c6", (132, 4), ["c1"]),
        ("car.data", "c7", (1728, 6), []),
        ("breast-cancer.data", "c1", (286, 9), []),
        ("iris.data", "c5", (150, 4), []),
        ("diabetes.csv", "Outcome", (768, 8), []),
        ("processed.cleveland.data", "c14", (303, 13), []),
        ("titanic_train.csv", "Survived", (891, 7), ["PassengerId", "Name", "Ticket", "Cabin"]),
        ("penguins.csv", "species", (344, 7), []),
        ("dataR2.csv", "Classification", (116, 9), []),
        ("ionosphere.csv", "c35", (351, 34), []),
        ("sonar.csv", "c61", (208, 60), []),
        ("glass.data", "c11", (214, 9), ["c1"]),
        ("ilpd.csv", "Selector", (583, 10), []),
        ("winequality-red.csv", "quality", (1599, 11), []),
        ("insurance.csv", "charges", (1338, 6), []),
        ("AirQualityUCI.csv", "C6H6(GT)", (8991, 12), ["Date", "Time"]),
        ("Raisin_Dataset.xlsx", "Class", (900, 7), []),
    ],
)
def test_public_files(load, shared_data, name, target, shape, left_out):
    header = not (target[0] == "c" and target[1:].isdigit())
    dataset = load(shared_data / name, target, header=header, missing=("-200",))
    assert (dataset.values.shape, list(dataset.provenance.left_out)) == (shape, left_out)
    assert (dataset.target.task == "regression") == (target in ("charges", "C6H6(GT)"))
    if not header:
        with pytest.raises(TableError, match="--no-header"):
            load(shared_data / name, None)
