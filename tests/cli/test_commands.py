import csv
import io
import json
import signal
import subprocess
import sys

import pytest

import nearkin
from support import NEARKIN, ROOT, mixed_table, run_cli, wait_until

FEATURES = ["age", "marker", "smoker", "site"]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def table(tmp_path):
    new = mixed_table(80, seed=5)
    new["patient"] += "b"  # They are not the model's patients.
    new.to_csv(tmp_path / "new.csv", index=False)
    return tmp_path / "new.csv"


def test_training_says_what_it_understood(table, tmp_path):
    said = run_cli(
        "train", table, "--target", "grade", "--ignore", "cost", "--models-dir", tmp_path
    ).out
    for part in (
        "80 rows, 4 features",
        "classification of 'grade'",
        "4 categories",
        "Left out 'patient'",
        "accuracy",
    ):
        assert part in said


def test_the_script_prints_the_metrics_document(tmp_path):
    options = [
        "--json",
        "--k",
        "5",
        "--distance",
        "manhattan",
        "--weights",
        "uniform",
        "--pca",
        "3",
        "--coverage",
        "0.9",
    ]
    command = [sys.executable, ROOT / "scripts" / "train.py", *options, "--positive", "Benign"]
    printed = json.loads(
        subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    )
    assert printed == nearkin.load(tmp_path / "models" / "wisconsin.joblib").metrics
    assert (printed["k"], printed["distance"], printed["weights"]) == (5, "manhattan", "uniform")
    assert (printed["holdout"]["positive"], printed["holdout"]["coverage"]["target"]) == (
        "benign",
        0.9,
    )


def test_a_column_that_looks_like_an_id_can_be_kept(tmp_path):
    (tmp_path / "days.csv").write_text(
        "day,dose,y\n" + "".join(f"{n},{n % 3},{n > 20}\n" for n in range(1, 41))
    )
    arguments = "train", tmp_path / "days.csv", "--target", "y", "--models-dir", tmp_path
    assert "Left out 'day'" in run_cli(*arguments).out
    assert "2 features" in run_cli(*arguments, "--numeric", "day").out


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"x,y\n1,a\n2,b\n", ["--target", "z"], "no column 'z'"),
        (b"x,y\n1,a\n2,a\n", ["--target", "y"], "only one class"),
        (b"x,y\n,a\n,b\n", ["--target", "y"], "No column is left"),
        (b"", ["--target", "y"], "empty"),
        (bytes(range(256)), ["--target", "y"], "binary"),
        (b"x,y\n1,a\n2,b\n", ["--target", "y", "--sheet", "two"], "sheets"),
        (b"x,y\n1,a\n2,b\n", ["--target", "y", "--k", "3"], "only 2 rows"),
        (b"x,y\n1,a\n2,b\n", ["--target", "y", "--positive", "c"], "not a label"),
        (b"x,y\n1,a\n2,b\n", ["--target", "y", "--coverage", "95"], "such as 0.95"),
        (b"x,y\n1,a\n2,b\n", ["--target", "y", "--name", "../up"], "cannot name a model"),
    ],
)
def test_bad_input_gets_a_short_message_and_spares_the_old_model(
    models_dir, tmp_path, content, options, message
):
    before = {path: path.read_bytes() for path in models_dir.iterdir()}
    (tmp_path / "mixed.csv").write_bytes(content)
    outcome = run_cli("train", tmp_path / "mixed.csv", *options, "--models-dir", models_dir)
    assert outcome.code == 1
    assert message in outcome.err
    assert len(outcome.err) < 300
    assert {path: path.read_bytes() for path in models_dir.iterdir()} == before


def test_a_mistake_is_no_traceback(tmp_path):
    failed = subprocess.run(
        [*NEARKIN, "predict", "absent", "x.csv"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (failed.returncode, failed.stdout) == (1, "")
    assert (
        failed.stderr
        == "Error: There is no model 'absent' in models. Make one with `nearkin train`.\n"
    )


@pytest.mark.parametrize("name", ["mixed", "costs"])
def test_one_record_gets_one_answer_from_every_interface(server, trained, table, name):
    frame = mixed_table(80, seed=5)
    records = json.loads(frame[FEATURES].to_json(orient="records"))
    from_python = nearkin.load(trained / f"{name}.joblib").predict(frame)
    path, as_csv = f"/models/{name}/predict", {"content-type": "text/csv"}

    assert server.client.post(f"{path}/batch", json=records).json()["results"] == from_python
    assert (
        server.client.post(f"{path}/batch", content=table.read_bytes(), headers=as_csv).json()[
            "results"
        ]
        == from_python
    )
    for record, expected in zip(records, from_python, strict=True):
        assert server.client.post(path, json=record).json().items() >= expected.items()

    printed = run_cli("predict", name, table, "--models-dir", trained).out
    headers = as_csv | {"accept": "text/csv"}
    assert (
        server.client.post(f"{path}/batch", content=table.read_bytes(), headers=headers).text
        == printed
    )
    for row, expected in zip(rows_of(printed), from_python, strict=True):
        assert row["prediction"] == str(expected["prediction"])
        if name == "mixed":
            assert float(row["probability_low"]) == expected["probabilities"]["low"]
            assert row["prediction_set"].split("|") == expected["prediction_set"]
        else:
            assert [float(row["interval_low"]), float(row["interval_high"])] == expected["interval"]


def test_a_bad_row_does_not_sink_the_others_and_formulas_stay_text(trained, tmp_path):
    rows = [
        "note,age,marker,smoker,site",
        "=1+1,50,7,no,east",
        "b,old,7,no,east",
        "c,5000,7,no,east",
        "d,50,7,no,moon",
    ]
    (tmp_path / "in.csv").write_text("\n".join(rows))
    outcome = run_cli(
        "predict", trained / "mixed.joblib", tmp_path / "in.csv", "-o", tmp_path / "out.csv"
    )
    good, text, implausible, unseen = rows_of((tmp_path / "out.csv").read_text())
    assert (good["note"], good["error"], text["prediction"], implausible["prediction"]) == (
        "'=1+1",
        "",
        "",
        "",
    )
    assert "line 3" in text["error"]
    assert "plausible range" in implausible["error"]
    assert "category" in unseen["warnings"]
    assert "Answered 2 of 4 rows, 1 with warnings" in outcome.err


def test_many_chunks_keep_their_order(trained, tmp_path):
    table = mixed_table(40_000, seed=6)
    table.to_csv(tmp_path / "many.csv", index=False)
    rows = rows_of(run_cli("predict", trained / "mixed.joblib", tmp_path / "many.csv").out)
    assert [row["patient"] for row in rows] == table["patient"].tolist()
    last = nearkin.load(trained / "mixed.joblib").predict(table[-50:])
    assert [row["prediction"] for row in rows[-50:]] == [each["prediction"] for each in last]


def test_a_failure_late_in_the_file_leaves_the_old_output(trained, tmp_path):
    (tmp_path / "in.csv").write_text(mixed_table(40_000).to_csv(index=False) + '"unclosed,1\n2,3\n')
    (tmp_path / "out.csv").write_text("earlier results")
    outcome = run_cli(
        "predict", trained / "mixed.joblib", tmp_path / "in.csv", "-o", tmp_path / "out.csv"
    )
    assert "Line 40002" in outcome.err
    assert (tmp_path / "out.csv").read_text() == "earlier results"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_run_leaves_nothing_behind(trained, tmp_path, number):
    mixed_table(200_000).to_csv(tmp_path / "in.csv", index=False)
    command = [*NEARKIN, "predict", trained / "mixed.joblib", "in.csv", "-o", "out.csv"]
    with subprocess.Popen(command, cwd=tmp_path) as run:
        wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob(".*.part")))
        run.send_signal(number)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_the_output_may_not_replace_the_input(trained, table):
    assert (
        "would replace an input"
        in run_cli("predict", trained / "mixed.joblib", table, "-o", table).err
    )


def test_evaluate_scores_the_answers_that_predict_gives(trained, table):
    scores = json.loads(run_cli("evaluate", trained / "mixed.joblib", table, "--json").out)
    rows = rows_of(run_cli("predict", trained / "mixed.joblib", table).out)
    assert scores["accuracy"] == sum(row["prediction"] == row["grade"] for row in rows) / 80
    assert (
        f"accuracy {scores['accuracy']:.3f}"
        in run_cli("evaluate", trained / "mixed.joblib", table).out
    )


def test_evaluate_does_not_pass_over_an_unknown_label(trained, table):
    table.write_text(table.read_text().replace("high", "severe"))
    assert (
        "label that the model does not know"
        in run_cli("evaluate", trained / "mixed.joblib", table).err
    )
