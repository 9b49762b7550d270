"""Steady load on a server, raw connections to it, and its counters."""

import http.client
import json
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families

from support import wait_until

MOST_REQUESTS = 500_000


@dataclass
class Traffic:
    replies: list = field(default_factory=list)  # (status, body)
    lost: list = field(default_factory=list)  # Connected, and then no reply.
    refused: int = 0  # Never connected.

    def wait_for(self, more):
        wanted = len(self.replies) + more
        wait_until(lambda: len(self.replies) >= wanted)

    @property
    def statuses(self):
        return {status for status, _ in self.replies}


@contextmanager
def traffic(url, path, body, clients=4):
    """Keep-alive clients that post `body` without a pause or a retry, until they cannot connect."""
    seen, done, content = Traffic(), threading.Event(), json.dumps(body).encode()

    def post():
        connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
        while not done.is_set() and len(seen.replies) + len(seen.lost) < MOST_REQUESTS:
            try:
                connection.request("POST", path, content)
                reply = connection.getresponse()
                seen.replies.append((reply.status, reply.read()))
            except ConnectionRefusedError:
                seen.refused += 1
                break
            except (OSError, http.client.HTTPException) as error:
                seen.lost.append(error)
                connection.close()
        connection.close()

    threads = [threading.Thread(target=post) for _ in range(clients)]
    for thread in threads:
        thread.start()
    try:
        seen.wait_for(20)
        yield seen
    finally:
        done.set()
        for thread in threads:
            thread.join()


def connect(url):
    return socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=60)


def offer_upload(url, path, length):
    """Declare `length` bytes, and ask whether to send them."""
    connection = connect(url)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
    head += "Expect: 100-continue\r\n\r\n"
    connection.sendall(head.encode())
    return connection


def begin_upload(url, path, length, start=b""):
    """Declare `length` bytes and send `start`, once the server has begun to read the body."""
    connection = offer_upload(url, path, length)
    assert connection.recv(100).startswith(b"HTTP/1.1 100")
    connection.sendall(start)
    return connection


def read_reply(connection):
    with http.client.HTTPResponse(connection) as reply:
        reply.begin()
        return reply.status, json.loads(reply.read())


def counted(server, name, **labels):
    """The sum of the samples called `name` that have these labels."""
    families = text_string_to_metric_families(server.client.get("/metrics/prometheus").text)
    samples = (sample for family in families for sample in family.samples if sample.name == name)
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def log_entries(server):
    return [json.loads(line) for line in server.log.split("\n")[:-1]]


def started_workers(server):
    return [
        entry["pid"]
        for entry in log_entries(server)
        if entry["message"] == "Application startup complete."
    ]


def put(path, content):
    draft = path.with_name(".draft")
    draft.write_bytes(content)
    draft.replace(path)
