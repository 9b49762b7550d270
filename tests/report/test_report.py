"""The report, in the page and as a file."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import nearkin
from nearkin.report.render import report_body, report_file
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
        for title, texts in [
            ("Class balance", ["458 (65.5%)", "241 (34.5%)"]),
            ("Missing values", ["16 (2.3%)"]),
        ]:
            panel = page.locator("figure", has=page.get_by_role("heading", name=title))
            expect(panel.locator("li > :last-child")).to_have_text(texts)
        expect(
            page.get_by_role("group", name="Operating points").locator("tbody tr")
        ).not_to_have_count(0)
        cells = page.get_by_role("group", name="Confusion matrix").locator("td")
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


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """A report with ten classes, and long names that differ only in their middles."""
    random = np.random.default_rng(0)
    kinds = np.arange(400) % 10
    names = [f"serum_concentration_on_day_{day}_after_the_first_dose_mg_dl" for day in range(20)]
    table = pd.DataFrame(random.normal(size=(400, 20)) + kinds[:, None] % 4, columns=names)
    table["ward"] = [f"ward {kind % 3}" for kind in kinds]
    table["finding"] = [
        f"Invasive carcinoma of type {kind} with no further detail" for kind in kinds
    ]
    model = nearkin.train(table, "finding", k=5, distance="euclidean")
    file = tmp_path_factory.mktemp("crowded") / "report.html"
    file.write_text(report_file("crowded", report_body(model)))
    return file, names


@pytest.mark.parametrize("width", [1280, 390])
def test_many_classes_and_long_names_stay_legible(visit, draw_all, crowded, width):
    file, names = crowded
    with visit(file.as_uri(), width=width) as page:
        draw_all(page)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        for plot in page.locator(".plot:has(.hm):visible").all():
            assert len(set(plot.locator("g.ytick").all_text_contents())) == 10
            assert plot.locator(".hm").bounding_box()["width"] > 150
        correlation = page.get_by_role("group", name="Correlation")
        correlation.evaluate("table => { table.scrollLeft = 10000; }")
        expect(correlation.locator("th", has_text=names[7])).to_be_in_viewport(ratio=0.9)
        target, *others = correlation.locator("tbody tr").first.locator("td").all_text_contents()
        assert all(each.startswith("(") for each in (target, *others))  # None has a sign.


def test_on_paper_nothing_is_wider_than_the_page(visit, draw_all, crowded, browser):
    with visit(crowded[0].as_uri()) as page:
        draw_all(page)
        # As printing does. Only Chromium can be told to take the styles for paper.
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        drawn = "[...document.querySelectorAll('.js-plotly-plot')].map((plot) => plot.layout.width)"
        assert set(page.evaluate(drawn)) == {620}
        if browser.browser_type.name == "chromium":
            page.emulate_media(media="print")
            parts = page.locator(".matrix, .bars, .panel > .scroll > table")
            assert max(parts.evaluate_all("all => all.map((each) => each.offsetWidth)")) <= 620


def test_groups_and_likely_leaks_are_pointed_out():
    table = mixed_table(150)
    twice = pd.concat([table, table.assign(age=table["age"] + 1)])
    body = report_body(nearkin.train(twice, "grade", id="patient"))
    assert "150 groups" in body and "rows with one patient" in body
    assert 'class="notice error">Likely leak: &#39;cost&#39;' in body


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
