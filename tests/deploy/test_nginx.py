import json
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import httpx
import pytest

from nearkin.server.settings import Settings
from server.traffic import counted, traffic
from support import ROOT, serving, wait_until

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")

pytestmark = pytest.mark.skipif(NGINX is None, reason="nginx is not installed")


@contextmanager
def proxy(folder, *replicas):
    """nginx with the shipped configuration, but for its addresses. It logs to `nginx.log`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    config = (
        (ROOT / "deploy" / "nginx.conf").read_text().replace("listen 8080;", f"listen {address};")
    )
    for number, replica in enumerate(replicas, 1):
        config = config.replace(f"replica-{number}:8000", urlsplit(replica.url).netloc)
    (folder / "nginx.conf").write_text(config)
    command = [NGINX, "-p", folder, "-e", "stderr", "-c", folder / "nginx.conf"]
    with (
        (folder / "nginx.log").open("a") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
        httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as client,
    ):

        def is_up():
            assert process.poll() is None, (folder / "nginx.log").read_text()
            with suppress(httpx.ConnectError):
                return client.get("/health").is_success

        try:
            wait_until(is_up)
            yield client
        finally:
            process.terminate()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_no_request_is_lost_when_a_replica_stops(trained, server, tmp_path, how):
    record = server.example("wisconsin")
    with (
        serving(trained, drain_seconds=1) as doomed,
        proxy(tmp_path, doomed, server) as client,
        traffic(str(client.base_url), "/predict", record, clients=8) as seen,
    ):
        wait_until(lambda: counted(doomed, "nearkin_predictions_total") > 200)
        doomed.process.send_signal(how)
        doomed.process.wait(60)
        seen.wait_for(500)
    assert (seen.lost, seen.refused) == ([], 0)
    assert set(seen.replies) == {(200, server.client.post("/predict", json=record).content)}


def test_the_largest_requests_and_replies_touch_neither_disk_nor_log(server, tmp_path):
    record, limit = server.example("wisconsin"), Settings().max_body_bytes
    body = json.dumps([record | {"mitoses": None}] * 50_000).encode().ljust(limit)
    with proxy(tmp_path, server, server) as client:
        for spool in "client_body", "proxy":
            (tmp_path / spool).rmdir()  # So that spooling would fail the request.
        for content in body, (body[at : at + 1000] for at in range(0, limit, 1000)):
            assert len(client.post("/predict/batch", content=content).json()["results"]) == 50_000
        refused = client.post("/predict/batch?age=secret", content=body + b" ")
        assert (refused.status_code, refused.json()["detail"][0]["type"]) == (413, "too_large")
        assert (
            client.post("/models/secret/predict?age=secret", json={"age": "secret"}).status_code
            == 404
        )
        assert client.get("/models", headers={"Host": "evil.example"}).status_code == 400
    log = (tmp_path / "nginx.log").read_text()
    assert "secret" not in log
    # Sorted, because nginx logs the 413 only once it has drained that body.
    statuses = sorted(json.loads(line)["status"] for line in log.splitlines())
    assert statuses == [200, 200, 200, 400, 404, 413]
