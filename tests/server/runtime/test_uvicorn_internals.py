"""The behaviour is tested with real processes, in test_run.py and test_admission.py."""

import json
import socket
import time

import pytest
import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from server.traffic import connect, read_reply
from support import source_digest


def test_the_internals_are_the_ones_that_were_read():
    """If this fails, read uvicorn's changes to these, adapt ours, and record the new digest."""
    used = (
        uvicorn.Server.on_tick,
        uvicorn.Server.shutdown,
        HttpToolsProtocol.connection_made,
        HttpToolsProtocol.__init__,
        HttpToolsProtocol.data_received,
        HttpToolsProtocol.on_message_begin,
        HttpToolsProtocol.on_message_complete,
        HttpToolsProtocol.on_response_complete,
        HttpToolsProtocol.on_headers_complete,
        RequestResponseCycle.send,
    )
    assert source_digest(*used) == "80498a58d6f0"


def test_a_replys_head_and_body_arrive_together(server):
    with connect(server.url) as connection:
        for _ in range(50):
            connection.sendall(b"GET /health HTTP/1.1\r\n\r\n")
            _, body = connection.recv(10_000).split(b"\r\n\r\n")
            assert json.loads(body) == {"status": "ok"}


def test_a_reply_without_a_body_is_not_held_back(server):
    tag = server.client.get("/static/icon.svg").headers["etag"]
    assert server.client.get("/static/icon.svg", headers={"If-None-Match": tag}).status_code == 304


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("pieces", [1, 2, 30])
def test_an_offer_to_upgrade_is_passed_over(server, benign, chunked, pieces):
    body = json.dumps(benign).encode()
    framed = b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
    if chunked:
        framed = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n"
    request = head + framed
    step = len(request) // pieces + 1
    expected = server.client.post("/predict", json=benign).json()
    with connect(server.url) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for _ in range(3):
            for start in range(0, len(request), step):
                connection.sendall(request[start : start + step])
                time.sleep(0.001)
            assert read_reply(connection) == (200, expected)


def test_connect_is_refused(server):
    with connect(server.url) as connection:
        connection.sendall(f"CONNECT {server.url[7:]} HTTP/1.1\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 400")
