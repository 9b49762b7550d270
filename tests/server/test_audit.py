import json
import resource
import subprocess

import pytest

from server.traffic import counted, traffic
from support import NEARKIN, serving

RECORD = {"age": 61.0625, "marker": None, "smoker": "yes", "site": "Ultima Thule"}
ANSWER_KEYS = "prediction", "probabilities", "prediction_set", "interval"


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", ["mixed", "costs"])
def test_each_answered_request_leaves_its_answers_and_no_value(folder_with, tmp_path, name):
    log = tmp_path / "audit.jsonl"
    keys = {"api_key": "full-secret", "predict_key": "weak-secret"}
    with serving(folder_with(name), "--audit-log", log, **keys) as server:
        post = server.client.post
        headers = {"X-API-Key": "weak-secret", "X-Request-ID": "case-1"}
        reply = post("/predict", json=RECORD, headers=headers).json()
        assert post("/predict", json={}).status_code == 422
        post("/explain", json=RECORD)
        post("/predict/batch", json=[RECORD, RECORD | {"age": -987654}])
        table = "age,marker,smoker,site,name\n61.0625,,yes,Ultima Thule,Private\n"
        post("/predict/batch", content=table, headers={"Content-Type": "text/csv"})
        data = ["61.0625", "", "yes", "Ultima Thule"]
        tensor = {"name": "x", "shape": [1, 4], "datatype": "BYTES", "data": data}
        post(f"/v2/models/{name}/infer", json={"inputs": [tensor]})
        post("/neighbors?k=2", json=RECORD)

    single, explained, batch, from_table, inferred, neighbours = lines(log)
    answer = {key: reply[key] for key in ANSWER_KEYS if key in reply}
    answer["warnings"] = ["imputed", "unseen_category"]
    assert single == {
        "time": single["time"],
        "request_id": "case-1",
        "key": "predict",
        "route": "/predict",
        "model": name,
        "version": reply["version"],
        "answers": [answer],
    }
    for line in explained, from_table, inferred:
        assert (line["key"], line["answers"]) == ("api", [answer])
    assert batch["answers"] == [answer, {"refused": ["implausible"], "warnings": []}]
    assert neighbours["answers"][0]["neighbors"] == 2
    for secret in "61.0625", "987654", "Thule", "Private", "P00", "secret":
        assert secret not in log.read_text()
    assert log.stat().st_mode & 0o777 == 0o600


def test_workers_and_rotation_lose_no_line(folder_with, tmp_path):
    log = tmp_path / "audit.jsonl"
    with (
        serving(folder_with("mixed"), workers=2, audit_log=log) as server,
        traffic(server.url, "/predict/batch", [RECORD] * 200) as seen,
    ):
        for number in range(3):
            log.rename(tmp_path / f"audit.{number}")
            log.touch(0o644)
            log.chmod(0o644)
            seen.wait_for(20)
    files = list(tmp_path.glob("audit.*"))
    written = [line for file in files for line in lines(file)]
    assert seen.statuses == {200}
    assert len({line["request_id"] for line in written}) == len(written) == len(seen.replies)
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}


def test_an_answer_that_cannot_be_recorded_is_not_given(folder_with, tmp_path):
    log = tmp_path / "audit.jsonl"
    with serving(folder_with("mixed"), audit_log=log) as server:
        usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (20_000, usual[1]))
        reply = server.client.post("/predict/batch", json=[RECORD] * 1000)
        assert reply.status_code == 503 and "audit log" in reply.text
        assert "Could not write the audit log" in server.log
        assert counted(server, "nearkin_requests_total", status="503") == 1
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
        assert server.client.post("/predict", json=RECORD).status_code == 200
    assert [line["route"] for line in lines(log)] == ["/predict"]


def test_a_log_that_cannot_be_opened_stops_the_start(trained, tmp_path):
    command = [*NEARKIN, "serve", "--models-dir", trained, "--audit-log", tmp_path / "no" / "log"]
    done = subprocess.run([*command, "--port", "0"], capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "Cannot write the audit log" in done.stderr
