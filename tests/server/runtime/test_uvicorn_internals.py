"""The behaviour is tested with real processes, in test_run.py and test_admission.py."""

import json

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from server.traffic import connect
from support import source_digest


def test_the_internals_are_the_ones_that_were_read():
    """If this fails, read uvicorn's changes to these, adapt ours, and record the new digest."""
    used = (
        uvicorn.Server.on_tick,
        uvicorn.Server.shutdown,
        HttpToolsProtocol.connection_made,
        HttpToolsProtocol.on_message_begin,
        HttpToolsProtocol.on_headers_complete,
        RequestResponseCycle.send,
    )
    assert source_digest(*used) == "1a3d6542abe0"


def test_a_replys_head_and_body_arrive_together(server):
    with connect(server.url) as connection:
        for _ in range(50):
            connection.sendall(b"GET /health HTTP/1.1\r\n\r\n")
            _, body = connection.recv(10_000).split(b"\r\n\r\n")
            assert json.loads(body) == {"status": "ok"}
