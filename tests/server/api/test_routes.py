import csv
import io
import json
from collections import Counter

import pytest

import nearkin
from support import accounted_for

MODELS = ["wisconsin", "wdbc", "mixed", "costs"]


def without_model(reply):
    return {key: value for key, value in reply.items() if key not in ("model", "version")}


def test_predict_has_the_documented_shape(server):
    reply = server.client.post("/predict", json=server.example("wisconsin", 1))
    answer = reply.json()
    assert reply.headers["content-type"] == "application/json"
    assert list(answer) == [
        "prediction",
        "probabilities",
        "prediction_set",
        "warnings",
        "model",
        "version",
    ]
    assert (answer["prediction"], answer["warnings"], answer["model"]) == (
        "malignant",
        [],
        "wisconsin",
    )
    assert list(answer["probabilities"]) == ["benign", "malignant"]
    assert sum(answer["probabilities"].values()) == pytest.approx(1)
    assert "malignant" in answer["prediction_set"]


def test_regression_gives_an_interval_that_grows_with_coverage(server):
    record = server.example("costs")
    narrow, wide = (
        server.client.post(f"/models/costs/predict?coverage={p}", json=record).json()
        for p in (0.5, 0.95)
    )
    assert list(wide) == ["prediction", "interval", "warnings", "model", "version"]
    assert wide["interval"][0] < narrow["interval"][0] < wide["prediction"]
    assert wide["prediction"] < narrow["interval"][1] < wide["interval"][1]


@pytest.mark.parametrize("name", MODELS)
def test_routes_answer_as_the_python_model_does(server, trained, name):
    model, record = nearkin.load(trained / f"{name}.joblib"), server.example(name)
    assert server.client.post(f"/models/{name}/predict", json=record).json() == model.predict(
        record
    )
    assert server.client.post(
        f"/models/{name}/neighbors?k=7", json=record
    ).json() == model.neighbors(record, 7)
    assert server.client.get(f"/models/{name}/metrics").json() == json.loads(
        json.dumps(model.metrics)
    )


def test_neighbors_are_training_records_whose_weights_give_the_probabilities(server):
    record = server.example("wdbc") | {"mean_radius": 15.5, "worst_radius": 17.1}
    found = server.client.post("/models/wdbc/neighbors", json=record).json()
    listed = found["neighbors"]
    assert list(found) == ["neighbors", "more_tied", "warnings", "prior", "model", "version"]
    assert list(listed[0]) == ["id", "distance", "label", "weight", "features"]
    assert (len(listed), found["more_tied"]) == (server.client.get("/models/wdbc").json()["k"], 0)
    assert [each["distance"] for each in listed] == sorted(each["distance"] for each in listed)
    assert server.client.post("/models/wdbc/predict", json=record).json()[
        "probabilities"
    ] == pytest.approx(accounted_for(found))
    (itself,) = server.client.post("/models/wdbc/neighbors?k=1", json=listed[0]["features"]).json()[
        "neighbors"
    ]
    assert (itself["id"], itself["distance"]) == (listed[0]["id"], 0)


def test_metrics_have_the_documented_fields(server):
    metrics = server.client.get("/metrics").json()
    assert metrics.keys() >= {"model", "version", "task", "k", "distance", "weights"}
    assert metrics["cv"].keys() >= {"scores", "mean", "std", "roc_auc", "by_k"}
    assert metrics["cv"]["by_k"][0].keys() >= {"k", "accuracy", "brier"}
    assert metrics["holdout"].keys() >= {
        *(
            "rows",
            "accuracy",
            "accuracy_interval",
            "train_accuracy",
            "null_accuracy",
            "roc_auc",
            "roc_curve",
        ),
        *(
            "brier",
            "sensitivity",
            "specificity",
            "labels",
            "confusion_matrix",
            "per_class",
            "coverage",
        ),
    }
    assert metrics["holdout"]["per_class"]["benign"].keys() >= {
        "precision",
        "recall",
        "f1",
        "support",
    }
    holdout = server.client.get("/models/costs/metrics").json()["holdout"]
    assert holdout.keys() >= {"r2", "mae", "rmse", "null_r2", "null_mae", "null_rmse"}


def test_health_list_and_card(server):
    assert server.client.get("/health").json() == {"status": "ok"}
    listed = server.client.get("/models").json()
    assert (listed["default"], [model["name"] for model in listed["models"]]) == (
        "wisconsin",
        sorted(MODELS),
    )
    features = server.client.get("/models/mixed").json()["features"]
    kinds = {feature["name"]: feature["type"] for feature in features}
    assert kinds == {"age": "number", "marker": "number", "smoker": "category", "site": "category"}


@pytest.mark.parametrize("name", MODELS)
def test_a_batch_answers_each_row_as_predict_does_whatever_the_others_hold(server, name):
    first, last = server.example(name, 0), server.example(name, -1)
    alone = [
        without_model(server.client.post(f"/models/{name}/predict", json=r).json())
        for r in (first, last)
    ]
    assert (
        server.client.post(f"/models/{name}/predict/batch", json=[first, last]).json()["results"]
        == alone
    )
    reply = server.client.post(f"/models/{name}/predict/batch", json=[first, {}, 7, last]).json()
    assert (list(reply), reply["model"]) == (["results", "model", "version"], name)
    assert reply["results"][::3] == alone
    assert [row["error"]["detail"][0]["type"] for row in reply["results"][1:3]] == [
        "missing",
        "dict_type",
    ]


def test_rows_keep_their_places_across_the_blocks_of_a_large_batch(server, benign):
    rows = [benign | {"mitoses": "x"} if at % 4999 == 0 else benign for at in range(12_000)]
    results = server.client.post("/predict/batch", json=rows).json()["results"]
    assert (len(results), [at for at, row in enumerate(results) if "error" in row]) == (
        12_000,
        [0, 4999, 9998],
    )


def test_an_empty_batch_has_no_results(server):
    assert server.client.post("/predict/batch", json=[]).json()["results"] == []


def test_csv_in_and_out(server):
    body = "Note;SITE;age;marker;smoker\n=1+1;east;50;7,5;no\nb;west;old;8,25;yes\nc;;70;9,5;yes\n"
    path, as_csv = "/models/mixed/predict/batch", {"Content-Type": "text/csv; charset=utf-8"}
    record = {"age": 50, "marker": 7.5, "smoker": "no", "site": "east"}
    alone = server.client.post("/models/mixed/predict", json=record).json()
    good, bad, gap = server.client.post(path, content=body, headers=as_csv).json()["results"]
    assert good == without_model(alone)
    assert (bad["error"]["detail"][0]["loc"], gap["warnings"][0]["feature"]) == (["age"], "site")

    reply = server.client.post(path, content=body, headers=as_csv | {"Accept": "text/csv"})
    good, bad, _ = csv.DictReader(io.StringIO(reply.text), delimiter=";")
    assert (reply.headers["x-model"], reply.headers["x-model-version"]) == (
        "mixed",
        alone["version"],
    )
    assert (good["Note"], good["prediction"], bad["prediction"]) == (
        "'=1+1",
        alone["prediction"],
        "",
    )
    assert good["probability_low"] == str(alone["probabilities"]["low"]).replace(".", ",")
    assert "age" in bad["error"]
    (row,) = csv.DictReader(
        io.StringIO(server.client.post(path, json=[record], headers={"Accept": "text/csv"}).text)
    )
    assert row["prediction"] == alone["prediction"]


@pytest.mark.parametrize(
    ("method", "path", "status", "loc"),
    [
        ("GET", "/nowhere", 404, []),
        ("GET", "/predict", 405, []),
        ("POST", "/models/absent/predict", 404, ["path", "name"]),
        ("POST", "/predict/batch", 422, ["body"]),
        *(
            ("POST", f"/predict?coverage={p}", 422, ["query", "coverage"])
            for p in ("0", "1", "nan", "null", "")
        ),
        *(
            ("POST", f"/neighbors?k={k}", 422, ["query", "k"])
            for k in ("0", "1.5", "700", "1&k=2", "9" * 5000)
        ),
        ("POST", "/predict?extrapolate=maybe", 422, ["query", "extrapolate"]),
        ("POST", "/predict?coverge=0.9", 422, ["query", "coverge"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_errors_have_one_shape(server, benign, method, path, status, loc):
    reply = server.client.request(method, path, json=benign)
    (problem,) = reply.json()["detail"]
    assert (reply.status_code, list(problem), problem["loc"]) == (
        status,
        ["loc", "msg", "type"],
        loc,
    )


def test_a_request_id_is_made_or_kept(server):
    def id_for(**headers):
        return server.client.get("/nowhere", headers=headers).headers["x-request-id"]

    assert id_for() != id_for()
    assert id_for(**{"X-Request-ID": "trace-1"}) == "trace-1"
    assert "<" not in id_for(**{"X-Request-ID": "<b>"})


def test_every_openapi_example_works_and_gives_its_label(server):
    labelled = []
    for pattern, operations in server.client.get("/openapi.json").json()["paths"].items():
        post = operations.get("post", {})
        in_path = [each for each in post.get("parameters", []) if each["in"] == "path"]
        path = pattern.format(version=in_path[0]["example"]) if in_path else pattern
        for kind, media in post.get("requestBody", {}).get("content", {}).items():
            lone = {"": {"value": media["example"]}} if "example" in media else {}
            for label, example in media.get("examples", lone).items():
                body = example["value"] if kind == "text/csv" else json.dumps(example["value"])
                reply = server.client.post(path, content=body, headers={"Content-Type": kind})
                assert (reply.status_code, '"error"' in reply.text) == (200, False), path
                if path.endswith("/predict") and "costs" not in path:
                    assert reply.json()["prediction"] == label
                    labelled.append(label)
    assert Counter(labelled) == {"benign": 3, "malignant": 3, "low": 1, "middle": 1, "high": 1}


def test_openapi_describes_each_feature(server):
    record = server.client.get("/openapi.json").json()["components"]["schemas"]["Record_wisconsin"]
    assert len(record["required"]) == 9
    assert record["properties"].keys() - record["required"] == {"id", "class"}
    for feature in map(record["properties"].get, record["required"]):
        assert (feature["type"], feature["minimum"], feature["maximum"]) == (
            ["number", "null"],
            1,
            10,
        )
        assert feature["description"]
