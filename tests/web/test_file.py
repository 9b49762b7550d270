"""Scoring a file on the page, and the drift that follows."""

import csv
import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from server.traffic import counted
from support import mixed_table, serving
from web.steps import CASE, is_within_the_screen, press, upload

GERMAN = "Name;age;marker;smoker;site\nMüller;61;9,5;yes;east\nGroß;40;3,25;no;west\n"


def scored(page, path):
    upload(page, path)
    return page.download(lambda: press(page, "Download the result"))


def test_each_answer_stands_beside_its_id_and_each_refusal_says_why(visit, server, tmp_path, width):
    table = mixed_table(30).dropna().drop(columns=["cost", "grade"]).astype({"age": object})
    table.insert(0, "note", 'a "b"')
    table.iloc[15, 2] = "old"
    table.to_csv(tmp_path / "cases.csv", index=False)
    first = server.client.post("/models/mixed/predict", json=table.iloc[0, 1:].to_dict()).json()
    with visit(f"{server.url}/?model=mixed&view=file", width=width) as page:
        saved = scored(page, tmp_path / "cases.csv")
        expect(page.locator("#scored")).to_contain_text(
            f"Answered {len(table) - 1} of {len(table)}"
        )
        expect(page.locator("#scored thead th")).to_have_text(["Line", "note", "patient", "Answer"])
        rows = page.locator("#scored tbody tr")
        expect(rows.first).to_contain_text(f"{table.iloc[0, 1]}{first['prediction']} (")
        expect(rows.last.locator("th")).to_have_text("17")
        expect(rows.last).to_contain_text("age: The value on line 17 is not a number.")
        reason = rows.last.locator(".error").bounding_box()
        assert reason["x"] + reason["width"] <= width and is_within_the_screen(page)
    assert saved.name == "cases-scored.csv"
    top, *_ = lines = list(csv.DictReader(saved.read_text().splitlines()))
    assert (top["note"], top["prediction"], len(lines)) == (
        'a "b"',
        first["prediction"],
        len(table),
    )


@pytest.mark.parametrize(
    ("text", "says"), [("age,marker,smoker,site\n", "no rows"), ("age,smoker\n61,yes\n", "marker")]
)
def test_a_file_without_rows_or_columns_is_no_success(visit, server, tmp_path, text, says):
    (tmp_path / "wrong.csv").write_text(text)
    with visit(f"{server.url}/?model=mixed&view=file", refusals=[422]) as page:
        upload(page, tmp_path / "wrong.csv")
        expect(page.get_by_role("alert")).to_contain_text(says)
        expect(page.get_by_role("button", name="Download the result")).to_have_count(0)


def test_a_charset_can_be_named(visit, server, tmp_path):
    (tmp_path / "ru.csv").write_text(GERMAN.replace("Müller", "Иванов").replace("ß", ""), "cp1251")
    with visit(f"{server.url}/?model=mixed&view=file") as page:
        upload(page, tmp_path / "ru.csv")
        expect(page.locator("#scored table")).to_be_visible()
        page.get_by_text("If the file is read wrongly").click()
        page.get_by_label("Charset").select_option(label="Cyrillic")
        press(page, "Score again")
        expect(page.locator("#scored table")).to_contain_text("Иванов")
        (tmp_path / "de.csv").write_text(GERMAN, "cp1252")
        upload(page, tmp_path / "de.csv")
        expect(page.locator("#scored table")).to_contain_text("Müller")


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_opens_the_downloads_as_it_did_the_inputs(visit, server, tmp_path):
    (tmp_path / "text.csv").write_text(GERMAN, "cp1252")
    table = pd.read_csv(tmp_path / "text.csv", sep=";", decimal=",", encoding="cp1252")
    table.to_excel(tmp_path / "book.xlsx", index=False, engine="openpyxl")
    answer = server.client.post("/models/mixed/predict", json=CASE).json()
    with visit(f"{server.url}/?model=mixed&view=file") as page:
        text = scored(page, tmp_path / "text.csv")
        upload(page, tmp_path / "book.xlsx")
        expect(page.locator("#scored thead")).to_contain_text("Row")
        book = page.download(lambda: press(page, "Download the result"))
    # Semicolons, quotes, the charset that the file's own mark gives, and a German user's numbers.
    for saved, options in (text, ["--infilter=CSV:59,34,0,1,,1031"]), (book, []):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        converting = "--headless", *options, "--convert-to", "xlsx", "--outdir", tmp_path / "opened"
        subprocess.run(["soffice", profile, *converting, saved], check=True, capture_output=True)
        sheet = openpyxl.load_workbook(tmp_path / "opened" / f"{saved.stem}.xlsx").active
        first, second = (
            dict(zip(next(sheet.values), row, strict=True)) for row in [*sheet.values][1:]
        )
        assert (first["Name"], second["Name"], second["marker"]) == ("Müller", "Groß", 3.25)
        assert first["prediction"] == answer["prediction"]
        assert first["probability_high"] == pytest.approx(answer["probabilities"]["high"])


def test_drift_is_named_for_a_file_and_for_recent_cases(visit, trained, tmp_path, width):
    table = mixed_table(400, seed=5)
    table.assign(marker=table["marker"] * 1.6).to_csv(tmp_path / "new.csv", index=False)
    with (
        serving(trained) as server,
        visit(f"{server.url}/?model=mixed&view=drift", width=width) as page,
    ):
        expect(page.locator("#drift")).to_contain_text("Too few cases to tell")
        press(page, "Score a file")
        scored(page, tmp_path / "new.csv")
        expect(page.locator("#scored")).to_contain_text("unlike the training data in marker.")
        assert counted(server, "nearkin_predictions_total") <= 400
        press(page, "Drift")
        expect(page.locator("#drift .notice")).to_contain_text(
            "last 400 cases differ from training"
        )
        expect(page.locator("#drift .drifted", has_text="marker")).to_contain_text("Higher")
        assert is_within_the_screen(page)
