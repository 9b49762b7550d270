import gzip
import json
import resource
import time
import urllib.request
from contextlib import ExitStack, suppress

import httpx
import psutil
import pytest

from server.traffic import begin_upload, connect, counted, offer_upload, read_reply
from support import NEARKIN, serving, wait_until

MEGABYTE = 2**20


@pytest.fixture(scope="module")
def small(trained):
    limits = {
        "max_body_bytes": MEGABYTE,
        "max_waiting_bytes": MEGABYTE,
        "max_batch_rows": 3,
        "max_neighbors": 5,
    }
    with serving(trained, **limits) as running:
        yield running


@pytest.fixture(scope="module")
def impatient(trained):
    with serving(trained, upload_seconds=0.3) as running:
        yield running


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("path", ["/predict", "/predict/batch", "/v2/models/wisconsin/infer"])
def test_the_body_limit_is_exact_and_keeps_the_error_shape(small, path, chunked):
    def post(size):
        return small.client.post(path, content=iter([b" " * size]) if chunked else b" " * size)

    assert post(MEGABYTE).status_code == 422
    reply = post(MEGABYTE + 1)
    assert (reply.status_code, list(reply.json())) == (413, ["error" if "v2" in path else "detail"])
    assert "1,048,576 bytes" in reply.text


@pytest.mark.parametrize(
    "headers", [{}, {"Content-Length": str(1024 * MEGABYTE)}], ids=["chunked", "declared"]
)
def test_a_gigabyte_is_refused_without_being_held(server, headers):
    process, peak = psutil.Process(server.process.pid), [0]

    def body():
        for _ in range(1024):
            yield b" " * MEGABYTE
            peak[0] = max(peak[0], process.memory_info().rss)

    before = process.memory_info().rss
    reply = server.client.post("/predict/batch", content=body(), headers=headers)
    assert (reply.status_code, "16,777,216 bytes" in reply.text) == (413, True)
    assert peak[0] - before < 64 * MEGABYTE


@pytest.mark.parametrize(("rows", "status"), [(3, 200), (4, 413)])
def test_the_row_limit_holds_for_every_format(small, benign, rows, status):
    table = "\n".join([",".join(benign), *[",".join(map(str, benign.values()))] * rows])
    tensor = {"name": "x", "shape": [rows, 9], "datatype": "FP64", "data": [1] * 9 * rows}
    replies = [
        small.client.post("/predict/batch", json=[benign] * rows),
        small.client.post("/predict/batch", json=[{}] * rows),
        small.client.post("/predict/batch", content=table, headers={"Content-Type": "text/csv"}),
        small.client.post("/v2/models/wisconsin/infer", json={"inputs": [tensor]}),
    ]
    assert [reply.status_code for reply in replies] == [status] * 4


def test_a_hundred_thousand_bad_rows_get_a_short_error(server):
    reply = server.client.post("/predict/batch", json=[{}] * 100_000)
    assert (reply.status_code, "50,000 rows" in reply.text, len(reply.content) < 200) == (
        413,
        True,
        True,
    )


def test_the_neighbour_limit(small, benign):
    assert len(small.client.post("/neighbors?k=5", json=benign).json()["neighbors"]) == 5
    assert len(small.client.post("/neighbors", json=benign).json()["neighbors"]) <= 5
    assert (
        small.client.post("/neighbors?k=6", json=benign).json()["detail"][0]["msg"]
        == "k may be at most 5."
    )


def test_large_work_is_turned_away_while_too_much_waits_and_single_records_are_not(small, benign):
    body = json.dumps(benign).encode()
    unsent = 1000
    start = b"[]".ljust(MEGABYTE - unsent)
    with begin_upload(small.url, "/predict/batch", MEGABYTE, start) as waiting:

        def keep_waiting():
            """Or it would give way as stalled."""
            nonlocal unsent
            waiting.sendall(b" ")
            unsent -= 1

        def is_busy():
            keep_waiting()
            # A mere offer takes no room, so it cannot crowd out the upload that is being read.
            with offer_upload(small.url, "/predict/batch", 2000) as offer:
                return offer.recv(100).startswith(b"HTTP/1.1 503")

        def post_packed(content):
            keep_waiting()
            packed = gzip.compress(content)
            return small.client.post(
                "/predict", content=packed, headers={"Content-Encoding": "gzip"}
            )

        wait_until(is_busy)
        keep_waiting()
        busy = small.client.post("/predict/batch", json=[benign])
        assert (busy.status_code, busy.headers["retry-after"]) == (503, "1")
        assert busy.json()["detail"][0]["type"] == "service_unavailable"
        assert small.client.get("/health").status_code == 200
        assert post_packed(body).status_code == 200
        assert post_packed(body.ljust(10_000)).status_code == 503
        with begin_upload(small.url, "/predict", len(body), body[:10]) as in_pieces:
            assert small.client.post("/predict", json=benign).status_code == 200
            in_pieces.sendall(body[10:])
            assert read_reply(in_pieces)[0] == 200
        waiting.sendall(b" " * unsent)
        assert read_reply(waiting)[0] == 200
    assert small.client.post("/predict/batch", json=[benign]).status_code == 200


def test_uploads_that_declare_much_and_send_little_keep_nobody_waiting(server, benign):
    with ExitStack() as stack:
        for _ in range(8):
            stack.enter_context(begin_upload(server.url, "/predict/batch", 16 * MEGABYTE, b"["))
        assert server.client.post("/predict/batch", json=[benign]).status_code == 200


def test_an_upload_that_stalls_near_its_end_gives_way(small, benign):
    with begin_upload(small.url, "/predict/batch", MEGABYTE, b" " * (MEGABYTE - 1)) as stalled:
        time.sleep(1.5)
        assert small.client.post("/predict/batch", json=[benign]).status_code == 200
        assert read_reply(stalled)[0] == 408


@pytest.mark.parametrize("limit", ["-Sn 1024", "-n 1024"], ids=["soft", "hard"])
def test_thousands_of_idle_connections_keep_nobody_out(trained, benign, limit):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 10_000), most))
    command = ["sh", "-c", f'ulimit {limit}; exec "$@"', "sh", *NEARKIN]
    with serving(trained, command=command) as server, ExitStack() as stack:
        for number in range(3000):
            stack.enter_context(connect(server.url))
            if number % 500 == 499:
                reply = httpx.post(f"{server.url}/predict", json=benign, trust_env=False)
                assert reply.status_code == 200


def test_an_idle_connection_is_kept_as_long_as_the_setting_says(trained):
    with serving(trained, keep_alive_seconds=1) as server, connect(server.url) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\n\r\n")
        assert read_reply(connection)[0] == 200
        connection.settimeout(20)
        assert connection.recv(100) == b""


def test_an_abandoned_upload_gives_its_room_back(trained, benign):
    # A server of its own, since other tests abandon uploads too.
    with serving(trained, max_body_bytes=MEGABYTE, max_waiting_bytes=MEGABYTE) as server:
        begin_upload(server.url, "/predict/batch", MEGABYTE, b" " * (MEGABYTE - 1)).close()
        wait_until(lambda: counted(server, "nearkin_requests_total", status="499") == 1)
        assert server.client.post("/predict/batch", json=[benign]).status_code == 200


def test_a_stalled_upload_gets_408(impatient):
    with begin_upload(impatient.url, "/predict", 100, b"{") as stalled:
        status, reply = read_reply(stalled)
    assert (status, reply["detail"][0]["type"]) == (408, "request_timeout")


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"GET /health HTTP/1.1\r\nHo",
        b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n",
    ],
    ids=["nothing", "half a header", "no body"],
)
def test_a_request_that_never_arrives_is_dropped(impatient, sent):
    with connect(impatient.url) as connection, suppress(ConnectionResetError):
        connection.sendall(sent)
        assert connection.recv(100) == b""
    assert impatient.client.get("/health").status_code == 200


def test_endless_headers_are_dropped(server):
    with connect(server.url) as connection, pytest.raises(ConnectionError):
        connection.sendall(b"GET /health HTTP/1.1\r\n")
        for _ in range(20_000):
            connection.sendall(b"X-Padding: 0123456789\r\n" * 1000)


def test_one_endless_header_is_dropped(server):
    with connect(server.url) as connection, pytest.raises(ConnectionError):
        connection.sendall(b"GET /health HTTP/1.1\r\nX-Padding: ")
        for _ in range(2000):
            connection.sendall(b"0" * 10_000)
            time.sleep(0.002)


def test_an_early_error_reaches_a_client_that_closes_its_connections(server):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError) as refusal:
        opener.open(f"{server.url}/predict/batch", b" " * 20 * MEGABYTE)
    with refusal.value as reply:
        assert (reply.status, b"Send it in parts" in reply.read()) == (413, True)


def test_a_reply_that_is_never_read_is_let_go(trained, benign):
    body = json.dumps([benign | {"mitoses": None}] * 50_000).encode()
    with (
        serving(trained, keep_alive_seconds=1) as server,
        begin_upload(server.url, "/predict/batch", len(body), body) as connection,
    ):
        assert connection.recv(12) == b"HTTP/1.1 200"
        process, port = psutil.Process(server.process.pid), connection.getsockname()[1]
        wait_until(lambda: all(port not in each.raddr for each in process.net_connections()))
