import json
import time

import httpx

import nearkin
from server.traffic import counted, started_workers, traffic
from support import mixed_table, serving, wait_until

FEATURES = ["age", "marker", "smoker", "site"]


def send(server, table):
    """On a new connection, so that any worker may get it."""
    reply = httpx.post(
        f"{server.url}/predict/batch",
        content=table.to_csv(index=False),
        headers={"Content-Type": "text/csv"},
        trust_env=False,
    )
    assert reply.status_code == 200


def drift(server):
    return httpx.get(f"{server.url}/drift", trust_env=False).json()


def shifted(rows, seed):
    table = mixed_table(rows, seed)
    return table.assign(marker=table["marker"] * 1.5)


def test_the_workers_together_give_what_the_file_does(folder_with):
    folder = folder_with("mixed")
    table = shifted(600, 1)
    with serving(folder, workers=2) as server:
        wait_until(lambda: len(started_workers(server)) == 2)
        for start in range(0, 590, 10):
            send(server, table[start : start + 10])
        for record in json.loads(table[FEATURES][590:].to_json(orient="records")):
            server.client.post("/predict", json=record)
        expected = nearkin.load(folder / "mixed.joblib").drift(table)
        assert expected["drifted"] and all(drift(server) == expected for _ in range(10))
        assert counted(server, "nearkin_drift_rows", model="mixed") == 600
        assert counted(server, "nearkin_feature_drifted") == 1
        assert counted(server, "nearkin_feature_drifted", feature="marker") == 1


def test_a_request_can_stay_out_of_the_counts(folder_with):
    with serving(folder_with("mixed")) as server:
        record = server.example("mixed")
        inputs = [
            {"name": name, "shape": [1], "datatype": "BYTES", "data": [str(value)]}
            for name, value in record.items()
        ]
        for monitor, rows in (False, 0), (True, 4):
            options = {"monitor": monitor}
            tensors = {"inputs": inputs, "parameters": options}
            replies = [
                server.client.post("/predict", params=options, json=record),
                server.client.post("/explain", params=options, json=record),
                server.client.post("/predict/batch", params=options, json=[record]),
                server.client.post("/v2/models/mixed/infer", json=tensors),
            ]
            assert [reply.status_code for reply in replies] == [200] * 4
            assert drift(server)["rows"] == rows


def test_old_traffic_neither_hides_drift_nor_keeps_it(folder_with):
    with serving(folder_with("mixed"), drift_rows=1000) as server:
        send(server, mixed_table(20_000, 1).sort_values("age"))
        assert not drift(server)["drifted"]
        for table, has_drifted in (shifted, True), (mixed_table, False):
            for seed in range(2, 13):
                send(server, table(100, seed))
            assert (drift(server)["rows"], drift(server)["drifted"]) == (1000, has_drifted)


def test_a_few_records_show_nothing_of_themselves_and_expire(folder_with):
    with serving(folder_with("mixed"), drift_hours=2 / 3600) as server:
        send(server, shifted(29, 1).assign(age=None))
        found = drift(server)
        assert found["rows"] == 29 and not found["drifted"]
        assert {(each["score"], each["gaps"]) for each in found["features"]} == {(0, 0)}
        time.sleep(2)
        assert drift(server)["rows"] == 0


def test_update_erasure_and_rollback_under_load_lose_no_request(folder_with):
    path = folder_with("mixed") / "mixed.joblib"
    versions = [nearkin.load(path).version]
    changes = [
        lambda: nearkin.update(path, add=mixed_table(350)[300:]),
        lambda: nearkin.rollback(path),
        lambda: nearkin.update(path, forget="P00001"),
    ]
    with serving(path.parent, workers=2, reload_seconds=0.05) as server:
        with traffic(server.url, "/predict", server.example("mixed"), clients=2) as seen:
            for change in changes:
                versions.append(change().version)
                wait_until(lambda: versions[-1].encode() in seen.replies[-1][1])
        assert seen.statuses == {200} and not seen.lost and not seen.refused
        assert {json.loads(body)["version"] for _, body in seen.replies} == set(versions)
