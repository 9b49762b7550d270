"""The same records get the same answers, whichever way they come in."""

import csv
import io
import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nearkin
from support import mixed_table, run_cli, serving

FILL_VALUE = 9.97e36
NAMES = ["age", "marker", "stage", "site"]
RECORDS = st.lists(
    st.fixed_dictionaries(
        {
            "age": st.integers(15, 95) | st.sampled_from([5000, -200]),
            "marker": st.integers(2000, 30_000).map(lambda thousandths: thousandths / 1000)
            | st.sampled_from([None, FILL_VALUE, 1.015]),
            "stage": st.sampled_from([None, 1, 2, 3, 9, -200]),
            "site": st.sampled_from(
                [None, "", "NA", "?", "east", " EAST", "West", "moon", "1,2", "9.97e36"]
            ),
        }
    ).filter(lambda record: record["age"] != -200 or record["stage"] == 1),
    min_size=1,
    max_size=8,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one_meaning")
    table = mixed_table().assign(stage=[1, 2, 3] * 100)
    table[[*NAMES, "grade"]].to_csv(folder / "coded.csv", index=False)
    table[["age", "marker", "grade"]].to_csv(folder / "numbers.csv", index=False)
    options = "--target", "grade", "--missing", "9.97e36", "--missing", "-200"
    for arguments in ["coded.csv", "--categorical", "stage"], ["numbers.csv"]:
        file, *more = arguments
        assert run_cli("train", folder / file, *options, *more, "--models-dir", folder).code == 0
    return folder


@pytest.fixture(scope="module")
def client(folder):
    with serving(folder) as server:
        yield server.client


def from_replies(replies):
    """A refused row is None, since each way in locates a problem in its own terms."""
    return [
        None
        if "error" in reply
        else (
            list(reply["probabilities"].values()),
            reply["prediction_set"],
            " ".join(warning["message"] for warning in reply["warnings"]),
        )
        for reply in replies
    ]


def from_csv(text):
    return [
        None
        if row["error"]
        else (
            [float(cell) for name, cell in row.items() if name.startswith("probability_")],
            row["prediction_set"].split("|"),
            row["warnings"],
        )
        for row in csv.DictReader(io.StringIO(text))
    ]


def as_csv(records):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def as_columns(records):
    return {name: [record[name] for record in records] for name in NAMES}


def tensor_layouts(records):
    def tensor(name, datatype, shape, data):
        return {"name": name, "datatype": datatype, "shape": shape, "data": data}

    rows = [list(record.values()) for record in records]
    texts = [["" if value is None else str(value) for value in row] for row in rows]
    yield [tensor("all", "BYTES", [len(rows), len(NAMES)], rows)]
    yield [tensor("all", "BYTES", [len(rows), len(NAMES)], texts)]
    datatypes = {"age": "INT64", "marker": "FP64", "stage": "FP32", "site": "BYTES"}
    columns = as_columns(records).items()
    yield [tensor(name, datatypes[name], [len(rows)], column) for name, column in columns]


def write_files(records, folder):
    (folder / "new.csv").write_text(as_csv(records))
    book = openpyxl.Workbook()
    for row in [NAMES, *(list(record.values()) for record in records)]:
        book.active.append(row)
    book.save(folder / "new.xlsx")
    pq.write_table(pa.table(as_columns(records)), folder / "new.parquet")
    return [folder / f"new.{suffix}" for suffix in ("csv", "xlsx", "parquet")]


@settings(max_examples=40)
@given(records=RECORDS)
def test_json_csv_xlsx_parquet_tensors_and_frames_agree(folder, client, records):
    usual = {"age": 50, "marker": 7.5, "stage": 1, "site": "east"}
    records = [{name: record[name] for name in NAMES} for record in [usual, *records]]
    path = "/models/coded/predict/batch"
    replies = client.post(path, json=records).json()["results"]
    expected = from_replies(replies)

    model = nearkin.load(folder / "coded.joblib")
    frame = pd.DataFrame(records)
    assert model.predict(records) == replies
    assert model.predict(frame.rename(columns=str.title)) == replies
    assert model.predict(frame.convert_dtypes()) == replies
    assert model.predict(pa.table(as_columns(records))) == replies
    as_text = pd.read_csv(io.StringIO(as_csv(records)), dtype=str, keep_default_na=False)
    assert model.predict(as_text) == replies

    posted = client.post(path, content=as_csv(records), headers={"Content-Type": "text/csv"})
    assert posted.json()["results"] == replies
    for file in write_files(records, folder):
        assert from_csv(run_cli("predict", folder / "coded.joblib", file).out) == expected, file

    # The protocol has no errors by row.
    answered = [record for record, answer in zip(records, expected, strict=True) if answer]
    shares = [share for answer in expected if answer for share in answer[0]]
    for inputs in tensor_layouts(answered):
        outputs = client.post("/v2/models/coded/infer", json={"inputs": inputs}).json()["outputs"]
        assert outputs[1]["data"] == shares


@pytest.mark.parametrize("accept", ["application/json", "text/csv"])
@pytest.mark.parametrize("body", ["age,marker\n50,9.97e36\n", "marker,age\n9.97E+36,50\n"])
def test_a_missing_token_in_exponent_form_has_one_answer(client, body, accept):
    path = "/models/numbers/predict/batch"
    expected = from_replies(client.post(path, json=[{"age": 50, "marker": None}]).json()["results"])
    reply = client.post(path, content=body, headers={"Content-Type": "text/csv", "Accept": accept})
    is_csv = accept == "text/csv"
    assert expected == (
        from_csv(reply.text) if is_csv else from_replies(json.loads(reply.text)["results"])
    )


def test_float32_means_the_decimal_that_it_came_from(folder, client):
    records = [{"age": 50, "marker": 17.99}, {"age": 50, "marker": None}]
    model = nearkin.load(folder / "numbers.joblib")
    expected = model.predict(records)
    assert model.predict(pd.DataFrame(records, dtype="float32")) == expected
    data = [50, 17.989999771118164, 50, None]
    request = {"inputs": [{"name": "x", "datatype": "FP32", "shape": [2, 2], "data": data}]}
    outputs = client.post("/v2/models/numbers/infer", json=request).json()["outputs"]
    assert outputs[1]["data"] == [
        each for row in expected for each in row["probabilities"].values()
    ]
