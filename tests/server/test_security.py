import json
import subprocess
import sys

import httpx
import pytest

from server.traffic import begin_upload, connect, log_entries, put
from support import NEARKIN, serving, wait_until

KEY = "correct-horse"
ORIGIN = "https://clinic.example"
PROBES = ["/health", "/v2/health/live", "/v2/health/ready"]
EVERY_ADDRESS = "--host", "0.0.0.0"


@pytest.fixture(scope="module")
def keyed(trained):
    with serving(trained, api_key=KEY, cors_origins=ORIGIN) as running:
        yield running


@pytest.fixture
def stranger(keyed):
    with httpx.Client(base_url=keyed.url, trust_env=False) as client:
        yield client


def test_the_key_guards_every_documented_route_but_the_probes(keyed, stranger):
    paths = keyed.client.get("/openapi.json").json()["paths"]
    assert paths.keys() > {
        "/neighbors",
        "/models/mixed",
        "/metrics/prometheus",
        "/v2/models/costs/infer",
        *PROBES,
    }
    for path, (method,) in [
        *paths.items(),
        ("/models/absent", ["get"]),
        ("/models/mixed/report", ["get"]),
    ]:
        reply = stranger.request(method, path)
        assert reply.status_code == (200 if path in PROBES else 401), path
        assert path in PROBES or reply.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": f"Bearer {KEY}"}, 200),
        ({"Authorization": f"bearer {KEY}"}, 200),
        ({"X-API-Key": KEY}, 200),
        ({"X-API-Key": KEY, "Host": "any.example"}, 200),
        ({"Authorization": f"Basic {KEY}"}, 401),
        ({"Authorization": "Bearer"}, 401),
        ({"X-API-Key": ""}, 401),
        ({"X-API-Key": KEY[:-1]}, 401),
        ({"X-API-Key": b"\xff\xfe"}, 401),
    ],
)
def test_ways_to_send_the_key(keyed, stranger, headers, status):
    assert stranger.get("/models", headers=headers).status_code == status
    assert KEY not in keyed.log


def test_without_the_key_openapi_offers_to_authorize_and_names_no_model(stranger):
    reply = stranger.get("/openapi.json")
    assert list(reply.json()["components"]["securitySchemes"]) == ["bearer", "key"]
    assert "mixed" not in reply.text and "smoker" not in reply.text


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("LOCALHOST.", 200),
        ("10.1.2.3:8000", 200),
        ("[fd00::7]:8000", 200),
        ("10.1.2.3.example", 400),
        ("[::1]:80", 200),
        ("evil.example", 400),
        ("localhost.example", 400),
    ],
)
def test_a_keyless_local_server_answers_only_to_local_names(server, host, status):
    assert server.client.get("/models", headers={"Host": host}).status_code == status
    assert server.client.get("/health", headers={"Host": host}).status_code == 200


def test_cors_is_off_unless_configured(server, keyed, stranger):
    def allowed(reply):
        return reply.headers.get("access-control-allow-origin")

    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "x-api-key",
    }
    assert allowed(server.client.get("/models", headers={"Origin": ORIGIN})) is None
    assert allowed(stranger.options("/predict", headers=asking | {"Origin": ORIGIN})) == ORIGIN
    assert allowed(keyed.client.get("/models", headers={"Origin": ORIGIN})) == ORIGIN
    assert allowed(keyed.client.get("/models", headers={"Origin": "https://evil.example"})) is None


def test_a_private_model_stops_a_keyless_public_server_from_starting(folder_with):
    command = [
        *NEARKIN,
        "serve",
        "--models-dir",
        folder_with("mixed"),
        "--port",
        "0",
        *EVERY_ADDRESS,
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert all(part in done.stderr for part in ("mixed.joblib", "NEARKIN_API_KEY", "--no-auth"))


def test_a_private_model_is_not_taken_up_by_reload_either(folder_with, trained):
    folder, private = folder_with("wisconsin"), (trained / "mixed.joblib").read_bytes()
    with serving(folder, *EVERY_ADDRESS, reload_seconds=0.05) as server:
        before = server.client.get("/models", headers={"Host": "any.example"}).json()
        assert before["default"] == "wisconsin"
        put(folder / "mixed.joblib", private)
        put(folder / "wisconsin.joblib", private)
        wait_until(lambda: server.log.count("holds private training records") == 2)
        assert server.client.get("/models").json() == before


def test_a_key_lets_a_private_model_onto_the_network(folder_with):
    with serving(folder_with("mixed"), *EVERY_ADDRESS, api_key=KEY) as server:
        assert server.client.get("/models").json()["default"] == "mixed"


def test_so_does_no_auth_and_host_names_can_still_be_limited(folder_with):
    with serving(
        folder_with("mixed"), *EVERY_ADDRESS, "--no-auth", allowed_hosts="a.example, b.example"
    ) as server:
        assert (
            server.client.get("/models", headers={"Host": "b.example:80"}).json()["default"]
            == "mixed"
        )
        assert server.client.get("/models", headers={"Host": "c.example"}).status_code == 400


def test_model_files_are_for_their_owner_alone(trained):
    assert {path.stat().st_mode & 0o777 for path in trained.glob("*.joblib")} == {0o600}


MARKER = "7351927"
FAILS_ON_NEIGHBOURS = """
import sys
from nearkin.cli import main
from nearkin.server.service import Service

def fail(self, model, bodies, options):
    raise ValueError(bodies)

Service._neighbourhoods = fail
main(sys.argv[1:])
"""


def test_a_crash_is_logged_without_its_message_and_keeps_the_connection(trained, benign):
    with serving(trained, command=[sys.executable, "-c", FAILS_ON_NEIGHBOURS]) as server:
        failed = server.client.post("/neighbors", json=benign | {"mitoses": int(MARKER)})
        after = server.client.post("/predict", json=benign)
        assert (failed.status_code, failed.json()["detail"][0]["type"]) == (
            500,
            "internal_server_error",
        )
        assert after.status_code == 200
        assert after.extensions["network_stream"] is failed.extensions["network_stream"]
        (entry,) = (entry for entry in log_entries(server) if entry["level"] == "error")
        assert (entry["exception"], entry["request_id"]) == (
            "ValueError",
            failed.headers["x-request-id"],
        )
        assert entry["frames"][-1].endswith(" fail")
        assert MARKER not in failed.text + json.dumps(entry | {"pid": 0, "request_id": ""})


def marked_requests(record):
    """Good and bad requests of every kind, with the marker where a patient's value would be."""
    names, number, text = list(record), int(MARKER), f"x{MARKER}"
    for change in [
        {"marker": float(f"7.{MARKER}"), "site": text},
        *({"age": value} for value in (number, -number, text, [number], {text: text})),
        {"site": [text]},
        {"unknown": text},
    ]:
        changed = record | change
        body = json.dumps(changed)
        for path in "predict", "predict?extrapolate=true", "neighbors", "predict/batch":
            for content in body, body[:-1], f"[{body}]":
                yield f"/models/mixed/{path}", content, {}
        for datatype in "FP64", "BYTES", "BOOL", text:
            tensor = {
                "name": "x",
                "shape": [1, 4],
                "datatype": datatype,
                "data": [changed[name] for name in names],
            }
            yield "/v2/models/mixed/infer", json.dumps({"inputs": [tensor]}), {}
    for request in (
        {"inputs": text},
        {"inputs": [{"shape": [text]}]},
        {"inputs": [{"shape": [-number]}]},
    ):
        yield "/v2/models/mixed/infer", json.dumps(request), {}
    header = ",".join(names)
    for table in [
        f"{header}\n{text},7,no,east\n",
        f"{header}\n{number},7,no,{text}\n",
        f"{header}\n50,7,no,east\n50,7,no,east,{text}\n",
        f'{header}\n50,7,no,"{text}\n',
        f'{header}\n"{MARKER[:2]},{MARKER[2:]}","1,{MARKER}",no,east\n',
        f"{number},7,no,{text}\n{number},8,no,{text}\n",
        f"{text},{text},{text}\n1,2,3\n",
        f"{header}\n50,7,no,{text}\0\n",
    ]:
        yield "/models/mixed/predict/batch", table, {"Content-Type": "text/csv"}
    for path in (
        f"/predict?coverage={text}",
        f"/neighbors?k={number}",
        f"/predict?age={number}",
        f"/{text}",
    ):
        yield path, "{}", {}
    yield f"/models/{text}/predict", "{}", {}
    yield f"/v2/models/mixed/versions/{text}/infer", "{}", {}
    yield "/predict", "{}", {"Host": text}


def test_a_marker_value_reaches_no_log_no_reply_and_no_counter(trained):
    with serving(trained, "--access-log") as server:
        statuses, sent = set(), list(marked_requests(server.example("mixed")))
        for path, content, headers in sent:
            reply = server.client.post(path, content=content, headers=headers)
            statuses.add(reply.status_code)
            if "error" in reply.text or reply.status_code != 200:
                assert MARKER not in reply.text, (path, content)
        begin_upload(server.url, "/predict", 100, MARKER.encode()).close()
        with connect(server.url) as connection:
            connection.sendall(f"{MARKER} is not HTTP\r\n\r\n".encode())
            assert MARKER.encode() not in connection.recv(1000)
        counters = server.client.get("/metrics/prometheus").text
        server.process.terminate()
        server.process.wait(60)
        entries = log_entries(server)

    assert statuses == {200, 400, 404, 422}
    assert not [line for line in counters.splitlines() if MARKER in line.rpartition(" ")[0]]
    assert MARKER not in json.dumps(
        [entry | {"pid": 0, "request_id": "", "ms": 0} for entry in entries]
    )
    posts = [entry for entry in entries if entry.get("method") == "POST"]
    assert len(posts) == len(sent) + 1
    assert (posts[0]["route"], posts[0]["status"]) == ("/models/{name}/predict", 200)
    assert posts[len(sent) - 1]["request_id"] == reply.headers["x-request-id"]
