import shutil

from prometheus_client.parser import text_string_to_metric_families

from nearkin.server.counters import Counters
from server.traffic import counted, started_workers, traffic
from support import serving, wait_until


def series(server):
    families = text_string_to_metric_families(server.client.get("/metrics/prometheus").text)
    return {
        (sample.name, *sample.labels.values())
        for family in families
        for sample in family.samples
        if sample.labels.get("route") not in ("/metrics/prometheus", "/health", "/models/{name}")
    }


def test_every_series_of_a_prediction_is_there_before_its_first_count(folder_with):
    with serving(folder_with("mixed")) as server:
        record = server.example("mixed")
        before = series(server)
        odd = [None, 95, 1e9, "new", "5", [1]]
        rows = [0, {}, dict.fromkeys(record), record | {"x": 1}, record | {"age": 20, "marker": 35}]
        rows += [record | {name: value} for name in record for value in odd]
        for query in "", "?extrapolate=true":
            server.client.post(f"/predict/batch{query}", json=rows)
        text = "age,marker,smoker,site\nold,1,no,east\n1\n50,7,no,east\n"
        server.client.post("/predict/batch", content=text, headers={"Content-Type": "text/csv"})
        for body in "{", '{"age": 1, "age": 2}':
            server.client.post("/predict", content=body)
        assert counted(server, "nearkin_refusals_total") > 20
        assert series(server) == before


def test_counts_survive_the_cleaning_of_the_temporary_folder(folder_with, tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with serving(folder_with("wisconsin"), workers=2, reload_seconds=0.1) as server:
        wait_until(lambda: len(started_workers(server)) == 2, 120)
        with traffic(server.url, "/predict", server.example("wisconsin"), clients=8) as seen:
            (shared,) = temporary.glob("nearkin-*")
            shared.rename(tmp_path / "cleaned")
            assert server.client.get("/metrics/prometheus").status_code == 200
            seen.wait_for(500)
        assert (seen.statuses, seen.lost) == ({200}, [])
        wait_until(lambda: len(list(shared.glob("*.names"))) == 2)
        assert counted(server, "nearkin_predictions_total") == len(seen.replies)
        assert counted(server, "nearkin_request_seconds_count", route="/predict") == len(
            seen.replies
        )
        assert shared.stat().st_mode & 0o777 == 0o700


def test_counters_add_up_as_they_grow_and_are_cleaned(tmp_path):
    folder = tmp_path / "shared"
    first, second = Counters(folder), Counters(folder)
    for number in range(3000):
        first.add(("n", str(number)), number)
        second.add(("n", str(2999 - number)))
        if number == 1500:
            shutil.rmtree(folder)
    first.share()
    second.share()
    assert first.totals() == second.totals() == {("n", str(n)): n + 1 for n in range(3000)}


def test_a_folder_that_was_swapped_for_a_link_is_not_written_to(tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "shared").symlink_to(tmp_path / "theirs")
    counters = Counters(tmp_path / "shared")
    counters.add(("n",))
    assert (counters.totals(), list((tmp_path / "theirs").iterdir())) == ({("n",): 1}, [])
