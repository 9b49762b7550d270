import subprocess

import httpx
import pandas as pd
import pytest
from fastapi.routing import iter_route_contexts

import nearkin
from nearkin.server.app import create_app
from nearkin.server.runtime.registry import Registry
from nearkin.server.settings import Settings
from support import NEARKIN, mixed_table, serving

KEYS = {"none": "", "predict": "only-predict", "full": "everything"}
# The least key for each route. A new route fails the first test until it is given one here.
RULES = {
    "none": """GET /, GET /docs, GET /openapi.json, GET /favicon.ico, GET /static/{file},
        GET /health, GET /v2/health/live, GET /v2/health/ready""",
    "predict": """POST /predict, POST /predict/batch, POST /explain, GET /metrics, GET /drift,
        POST /models/{name}/predict, POST /models/{name}/predict/batch, POST /models/{name}/explain,
        GET /models/{name}/metrics, GET /models/{name}/drift, GET /models, GET /models/{name},
        GET /metrics/prometheus, GET /v2, GET /v2/models/{name}, GET /v2/models/{name}/ready,
        POST /v2/models/{name}/infer, GET /v2/models/{name}/versions/{version},
        GET /v2/models/{name}/versions/{version}/ready,
        POST /v2/models/{name}/versions/{version}/infer,
        POST /models/{name}/score, POST /models/{name}/read""",
    "full": """POST /neighbors, POST /models/{name}/neighbors, GET /models/{name}/map,
        POST /models/{name}/map/place, GET /models/{name}/report, GET /models/{name}/report/body""",
}
LEAST_KEY = {
    tuple(route.split()): key for key, routes in RULES.items() for route in routes.split(",")
}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    """Its class `lone` has one row, and most rows of `alike` are equal."""
    folder = tmp_path_factory.mktemp("keyed")
    table = mixed_table().drop(columns="cost")
    lone = table[:1].assign(patient="X", grade="lone", marker=12.3456, site=None)
    alike = table.dropna()[:12].assign(grade="alike", age=44, marker=6.5432, site="east")
    nearkin.train(pd.concat([table, lone, alike]), "grade", id="patient").save(folder / "m.joblib")
    with serving(folder, api_key=KEYS["full"], predict_key=KEYS["predict"]) as running:
        yield running


def ask(server, key, method, path, **more):
    headers = {"Authorization": f"Bearer {KEYS[key]}".strip()}
    return httpx.request(method, server.url + path, headers=headers, trust_env=False, **more)


def test_every_route_has_a_stated_rule():
    app = create_app(Settings(), Registry(Settings()))
    routes = iter_route_contexts(app.routes)
    assert {(method, each.path) for each in routes for method in each.methods} == set(LEAST_KEY)


@pytest.mark.parametrize("key", KEYS)
def test_every_route_keeps_its_rule(keyed, key):
    record = keyed.example("m", 1)
    version = keyed.client.get("/metrics").json()["version"]
    tensors = [
        {"name": name, "shape": [1], "datatype": "BYTES", "data": [str(value)]}
        for name, value in record.items()
    ]
    bodies = {"batch": [record], "place": [record], "infer": {"inputs": tensors}}
    for (method, route), least in LEAST_KEY.items():
        path = route.format(name="m", version=version, file="page.js")
        body = bodies.get(path.rpartition("/")[2], record) if method == "POST" else None
        table = ",".join(record) + "\n" + ",".join(map(str, record.values()))
        sent = {"content": table} if path.endswith(("/score", "/read")) else {"json": body}
        reply = ask(keyed, key, method, path, **sent)
        is_allowed = list(KEYS).index(key) >= list(KEYS).index(least)
        assert reply.status_code == (200 if is_allowed else 403 if KEYS[key] else 401), route
        assert key == "full" or "P00" not in reply.text


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", "/records"),
        ("DELETE", "/models/m"),
        ("GET", "/models/m%2Fmap"),
        ("POST", "/models/m/neighbors%0A"),
        ("POST", "/neighbors/"),
    ],
)
def test_whatever_is_not_listed_is_closed(keyed, method, path):
    assert ask(keyed, "predict", method, path).status_code == 403


def test_the_predict_key_sees_no_example_that_is_a_record(keyed):
    for path in "/models/m", "/openapi.json":
        for value in "12.3456", "6.5432":
            assert value in ask(keyed, "full", "GET", path).text
            assert value not in ask(keyed, "predict", "GET", path).text
    examples = ask(keyed, "predict", "GET", "/models/m").json()["examples"]
    assert examples and examples.keys() <= {"high", "low", "middle"}
    paths = ask(keyed, "predict", "GET", "/openapi.json").json()["paths"]
    assert "/predict" in paths and "/neighbors" not in paths


def test_the_predict_key_alone_closes_the_records_to_all(folder_with):
    with serving(folder_with("mixed"), predict_key=KEYS["predict"]) as server:
        assert ask(server, "predict", "GET", "/models").status_code == 200
        assert ask(server, "predict", "POST", "/neighbors").status_code == 403
        assert ask(server, "none", "POST", "/neighbors").status_code == 401


def test_two_equal_keys_are_refused(trained):
    keys = {"NEARKIN_API_KEY": "same-secret", "NEARKIN_PREDICT_KEY": "same-secret\n"}
    command = [*NEARKIN, "serve", "--models-dir", trained, "--port", "0"]
    done = subprocess.run(command, env=keys, capture_output=True, text=True, timeout=60)
    assert "must differ" in done.stderr and "same-secret" not in done.stderr
