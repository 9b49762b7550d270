"""A reverse proxy under a path prefix, which a test can make slow or broken."""

import http.client
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

PREFIX = "/tools/knn"


class Proxy(ThreadingHTTPServer):
    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target = urlsplit(target).netloc
        self.url = f"http://127.0.0.1:{self.server_port}{PREFIX}/"
        self.held = {}  # By part of a path: an event to wait for.
        self.own_replies = {}  # By part of a path: a status and a body.

    def hold(self, part):
        """Returns the function that lets such requests through."""
        return self.held.setdefault(part, threading.Event()).set


class _Handler(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        for part, event in list(self.server.held.items()):
            if part in self.path:
                event.wait(60)
        own = [reply for part, reply in self.server.own_replies.items() if part in self.path]
        if own or not self.path.startswith(PREFIX):
            status, content = own[0] if own else (404, b"")
            headers = [("Content-Length", len(content))]
        else:
            connection = http.client.HTTPConnection(self.server.target, timeout=60)
            connection.request(self.command, self.path.removeprefix(PREFIX), body, self.headers)
            reply = connection.getresponse()
            status, headers, content = reply.status, reply.getheaders(), reply.read()
            connection.close()
        with suppress(ConnectionError):  # The browser gave up.
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = forward

    def log_message(self, *_):
        pass


@contextmanager
def proxied(url):
    with Proxy(url) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield proxy
        finally:
            for event in proxy.held.values():
                event.set()
            proxy.shutdown()
