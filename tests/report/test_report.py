"""The report, in the page and as a file."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

import nearkin
from nearkin.report.render import report_body
from support import mixed_table, run_cli

SHARED_PARTS = [
    "Missing values",
    "Correlation",
    "Error against k",
    "Score of each fold",
    "Candidates compared",
]
CLASS_PARTS = [
    "Class balance",
    "Confusion matrix",
    "Scores by class",
    "ROC curve",
    "Calibration",
    "Coverage",
]


def test_the_page_reports_the_scores_of_metrics(visit, draw_all, server):
    holdout = server.client.get("/metrics").json()["holdout"]
    low, high = holdout["accuracy_interval"]
    with visit(f"{server.url}/?view=report") as page:
        draw_all(page)
        assert {*SHARED_PARTS, *CLASS_PARTS, "Feature weights"} < set(
            page.locator("h3").all_text_contents()
        )
        expect(page.locator(".tile").first).to_contain_text(
            f"{holdout['accuracy']:.1%} 95% interval {low:.1%} to {high:.1%}"
        )
        expect(page.locator("#result .lead")).to_contain_text("chosen and fitted without it")
        expect(page.locator("#result .lead")).to_contain_text("fitted on all 699 rows")
        expect(page.get_by_role("img", name="Class balance").locator(".bartext")).to_have_text(
            ["458 (65.5%)", "241 (34.5%)"]
        )
        expect(page.get_by_role("img", name="Missing values").locator(".bartext")).to_have_text(
            ["16 (2.3%)"]
        )
        cells = page.get_by_role("img", name="Confusion matrix").locator(".heatmap-label")
        expect(cells).to_have_text(
            [str(count) for row in holdout["confusion_matrix"] for count in row]
        )
        expect(page.locator(".report figure:not(:has(figcaption))")).to_have_count(0)


def test_the_file_stands_alone_and_fits_a_phone(
    visit, draw_all, trained, server, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert run_cli("report", "costs", "--models-dir", trained).code == 0
    file = tmp_path / "costs-report.html"
    assert server.client.get("/models/costs/report/body").text in file.read_text()
    with visit(file.as_uri(), within=file.as_uri(), width=390) as page:
        draw_all(page)
        assert {*SHARED_PARTS, "Predicted against actual", "Residuals"} < set(
            page.locator("h3").all_text_contents()
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_it_holds_no_record(tmp_path):
    table = mixed_table().drop(columns="grade")
    table["marker"] += 0.000987
    table["cost"] += 0.000987
    table.to_csv(tmp_path / "private.csv", index=False)
    options = (
        "--target",
        "cost",
        "--id",
        "patient",
        "--distance",
        "euclidean",
        "--models-dir",
        tmp_path,
    )
    assert run_cli("train", tmp_path / "private.csv", *options).code == 0
    body = report_body(nearkin.load(tmp_path / "private.joblib"))
    private = [
        *table.patient,
        *(f"{value:.5f}"[:-1] for value in [*table.marker.dropna(), *table.cost]),
    ]
    assert [each for each in private if each in body] == []


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x,y\n1,a\n5,b\n", [], "too few rows for a hold-out"),
        ("x,y\n1,1.5\n5,2.5\n3,9.1\n", ["--task", "regression"], "The target"),
        (
            "x,same,y\n"
            + "".join(f"{n * 7 % 30}e-200,4,{'ab'[n % 2]}\n" for n in range(30))
            + "0,4,c\n",
            [],
            "n/a",
        ),
        (
            "x,y\n" + "".join(f"{n * 7 % 12},{int(n == 3)}.5\n" for n in range(12)),
            ["--task", "regression"],
            "n/a",
        ),
    ],
    ids=["two rows", "three values", "an absent class and a constant", "an almost constant target"],
)
def test_tables_too_small_for_some_scores(tmp_path, text, options, expected):
    (tmp_path / "small.csv").write_text(text)
    assert (
        run_cli(
            "train", tmp_path / "small.csv", "--target", "y", *options, "--models-dir", tmp_path
        ).code
        == 0
    )
    body = report_body(nearkin.load(tmp_path / "small.joblib"))
    assert expected in body
    assert not any(
        word in body for word in ("NaN", "Infinity", ">None<")
    )  # JSON.parse takes neither of the first two.


def test_mistakes_are_short_messages(models_dir):
    before = (models_dir / "wdbc.joblib").read_bytes()
    for arguments, message in [
        (["wisconsn"], "wisconsin"),
        (["mixed", "-o", models_dir / "wdbc.joblib"], "Name an .html file"),
        (["mixed", "-o", models_dir], "Cannot write"),
    ]:
        outcome = run_cli("report", *arguments, "--models-dir", models_dir)
        assert (outcome.code, message in outcome.err) == (1, True), outcome.err
    assert (models_dir / "wdbc.joblib").read_bytes() == before


def test_the_server_starts_without_the_reports_libraries():
    script = "import sys, nearkin.cli, nearkin.server.app\n"
    script += "print({'plotly', 'nearkin.report.render'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
