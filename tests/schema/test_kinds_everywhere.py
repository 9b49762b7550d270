"""Booleans, orders, limits, units and missing codes mean the same through every interface."""

import io

import jsonschema
import numpy as np
import pandas as pd
import pytest

import nearkin
from nearkin import NearkinClassifier, NearkinRegressor
from support import run_cli, serving

STAGES = ["I", "II", "III", "IV"]
PLAIN = {"smoker": "No", "flag": 0, "stage": "II", "crp": 0.5, "ef": 55, "age": None}
SAME = [
    PLAIN | {"smoker": False, "flag": False, "stage": "ii"},
    PLAIN | {"smoker": 0, "flag": "no", "crp": "<0.5"},
    PLAIN | {"smoker": "Unchecked", "flag": "FALSE", "ef": "55%", "age": 999},
]


def clinic(rows=300):
    random = np.random.default_rng(0)
    smoker, flag, stage = (random.integers(count, size=rows) for count in (2, 2, 4))
    crp = random.exponential(3, rows).round(1)
    risk = smoker + flag + stage + crp / 3 + random.normal(size=rows)
    columns = {
        "smoker": np.array(["No", "Yes"])[smoker],
        "flag": flag,
        "stage": np.array(STAGES)[stage],
        "crp": np.where(crp < 0.5, "<0.5", crp.astype(str)),
        "ef": [f"{each}%" for each in random.integers(30, 70, rows)],
        "age": np.where(random.random(rows) < 0.05, 999, random.integers(20, 90, rows)),
    }
    return pd.DataFrame(columns).assign(sick=np.where(risk > 3.5, "yes", "no"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    clinic().to_csv(folder / "clinic.csv", index=False)
    options = "--target", "sick", "--range", "ef=0:100", "--models-dir", folder
    assert run_cli("train", folder / "clinic.csv", *options).code == 0
    return folder


@pytest.fixture(scope="module")
def client(folder):
    with serving(folder) as server:
        yield server.client


def test_every_way_of_writing_a_record_gets_one_answer(folder, client):
    expected = client.post("/predict", json=PLAIN).json()
    shares = list(expected["probabilities"].values())
    model = nearkin.load(folder / "clinic.joblib")
    for record in SAME:
        assert client.post("/predict", json=record).json() == expected == model.predict(record)

    frame = pd.DataFrame(SAME)
    as_csv = {"content": frame.to_csv(index=False), "headers": {"Content-Type": "text/csv"}}
    for results in (
        client.post("/predict/batch", json=SAME).json()["results"],
        client.post("/predict/batch", **as_csv).json()["results"],
        model.predict(frame),
    ):
        assert [each["probabilities"] for each in results] == [expected["probabilities"]] * 3

    rows = [list(record.values()) for record in SAME]
    tensor = {"name": "all", "datatype": "BYTES", "shape": [3, 6], "data": rows}
    reply = client.post("/v2/models/clinic/infer", json={"inputs": [tensor]}).json()
    assert reply["outputs"][1]["data"] == shares * 3

    frame.to_excel(folder / "new.xlsx", index=False)
    scored = run_cli("predict", folder / "clinic.joblib", folder / "new.xlsx").out
    assert pd.read_csv(io.StringIO(scored))["probability_yes"].tolist() == pytest.approx(
        [shares[1]] * 3
    )


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"crp": "0.5"}, "finite_number"),
        ({"crp": "5 mg"}, "finite_number"),
        ({"crp": True}, "finite_number"),
        ({"flag": "maybe"}, "finite_number"),
        ({"ef": "101%"}, "out_of_range"),
    ],
)
def test_what_is_refused(client, change, problem):
    (detail,) = client.post("/predict", json=PLAIN | change).json()["detail"]
    assert (detail["loc"][-1], detail["type"]) == (*change, problem)


def test_an_unknown_stage_is_a_gap_and_not_the_lowest(client):
    unknown, gap = (client.post("/predict", json=PLAIN | {"stage": x}).json() for x in ("?!", None))
    assert unknown["warnings"][0]["code"] == "unseen_category"
    assert unknown | {"warnings": None} == gap | {"warnings": None}


def test_the_card_the_schema_and_the_report_show_the_kinds(client):
    features = client.get("/models/clinic").json()["features"]
    assert [each["kind"] for each in features[:4]] == ["boolean", "boolean", "ordered", "numeric"]
    assert (features[2]["categories"], features[4]["unit"]) == (STAGES, "%")
    schemas = client.get("/openapi.json").json()["components"]["schemas"].values()
    (schema,) = (each for each in schemas if "smoker" in each.get("properties", {}))
    jsonschema.validate(PLAIN | {"smoker": True, "flag": True, "crp": "<0.5"}, schema)
    assert client.get("/models/clinic/report").status_code == 200


@pytest.mark.parametrize("share", [0.55, 1])
def test_a_workbooks_share_is_not_taken_for_a_percentage(folder, share):
    pd.DataFrame([PLAIN | {"ef": share}, PLAIN]).to_excel(folder / "share.xlsx", index=False)
    outcome = run_cli("predict", folder / "clinic.joblib", folder / "share.xlsx")
    assert "record 1: ef: The value on row 2 could be a percentage or a share" in outcome.err


def test_the_estimators_read_the_same_kinds():
    table = clinic().drop(columns="age")
    labels = table.pop("sick")
    classifier = NearkinClassifier().fit(table, labels)
    shares = classifier.predict_proba(pd.DataFrame([PLAIN, *SAME]).drop(columns="age"))
    assert (shares == shares[0]).all()


@pytest.mark.parametrize(
    "column", [STAGES, pd.Categorical(list("zaqb"), list("zaqb"), ordered=True)], ids=range(2)
)
def test_neighbouring_steps_of_an_order_are_nearer(column):
    table = pd.DataFrame({"stage": column})
    model = NearkinRegressor(1, "manhattan", "uniform", scale=False).fit(table, range(4))
    assert model.kneighbors(table[:1], 4)[0].tolist() == [[0, 1, 2, 3]]
