"""What the commands write loses nothing, and opens as the input did."""

import gzip
import io
import os
import subprocess
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from support import NEARKIN, run_cli


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("output")
    random = np.random.default_rng(0)
    table = pd.DataFrame({"dose": random.uniform(1, 3, 80).round(3)})
    table["cells"] = [f"{each:,}" for each in random.integers(900, 400_000, 80)]
    table["sick"] = np.where(table["dose"] > 2, "ja", "nö")
    table.to_csv(folder / "doses.csv", index=False)
    run_cli("train", folder / "doses.csv", "--target", "sick", "--models-dir", folder)
    return folder / "doses.joblib"


def predict(model, tmp_path, content, *options, name="out.csv"):
    (tmp_path / "new").write_bytes(content if isinstance(content, bytes) else content.encode())
    outcome = run_cli("predict", model, tmp_path / "new", "-o", tmp_path / name, *options)
    assert outcome.code == 0, outcome.err
    return tmp_path / name


def risks(path, **options):
    return pd.read_csv(path, **options)["probability_ja"].tolist()


def test_a_file_is_read_as_training_was_whatever_its_other_rows(model, tmp_path):
    expected = risks(predict(model, tmp_path, "dose,cells\n1.2340,225000\n2.5170,1200\n"))
    rows = 'dose,cells\n1.234,"225,000"\n2.517,"1,200"\n'
    for other in "", '"1.234,5",1000\n', '"1,5","2,5"\n':
        assert risks(predict(model, tmp_path, rows + other))[:2] == expected
    stated = predict(model, tmp_path, "dose|cells\n1,234|225.000\n2,517|1.200\n", "--decimal", ",")
    assert risks(stated, sep="|", decimal=",") == expected


def test_a_number_that_training_does_not_settle_is_refused(model, tmp_path):
    scored = pd.read_csv(predict(model, tmp_path, "dose;cells\n1,5;1000\n1,5;225.000\n"), sep=";")
    assert "ambiguous" in scored["error"][1]


def test_a_workbooks_text_is_not_taken_to_have_decimal_points(model, tmp_path):
    book = io.BytesIO()
    table = pd.DataFrame({"dose": [1.517, "1.517", "1,5"], "cells": [225_000, "225000", "225.000"]})
    table.to_excel(book, index=False)
    scored = pd.read_csv(predict(model, tmp_path, book.getvalue()))
    assert scored["probability_ja"][0] == scored["probability_ja"][1]
    assert "ambiguous" in scored["error"][2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_semicolon_file_comes_back_in_its_own_conventions(model, tmp_path, encoding):
    content = 'wer;dose;cells\n"Müller; A";1,5;1000\n'.encode(encoding)
    written = predict(model, tmp_path, content).read_bytes()
    assert written[:3] == content[:3]
    (row,) = pd.read_csv(io.BytesIO(written), sep=";", decimal=",", encoding=encoding).to_numpy()
    assert row[:4].tolist() == ["Müller; A", 1.5, 1000, "nö"]
    assert row[4] + row[5] == pytest.approx(1)


def test_rows_that_are_no_records_and_surplus_cells_are_kept(model, tmp_path):
    body = "".join(f"p{row},1.5,1000\n" for row in range(9))
    content = f"who,dose,cells\n,mg,per µL\n{body}x,1.5,1000,extra\nTotal,15,9000\nA note\n"
    scored = pd.read_csv(predict(model, tmp_path, content))
    assert scored["prediction"].notna().tolist() == [False, *[True] * 9, False, False, False]
    assert scored["cells"][10] == "1000,extra"
    assert scored["error"].str.contains("no record", na=False).sum() == 3


def test_a_workbook_has_numbers_dates_and_text_that_stays_text(model, tmp_path):
    content = "id;note;seen;dose;cells\n007;=1+1;2024-01-31;1,5;1000\n8;http://a;;oops;1000\n"
    header, first, second = openpyxl.load_workbook(
        predict(model, tmp_path, content, name="out.xlsx")
    ).active
    assert [cell.value for cell in header[4:7]] == ["cells", "prediction", "probability_ja"]
    values = [cell.value for cell in first]
    assert values[:6] == ["007", "=1+1", datetime(2024, 1, 31), 1.5, 1000, "nö"]
    assert (first[1].data_type, values[6] + values[7]) == ("s", pytest.approx(1))
    assert (second[1].hyperlink, second[6].value) == (None, None)
    assert "not a finite number" in second[-1].value


def test_a_workbook_holds_the_numbers_that_were_scored_and_spoils_no_code(model, tmp_path):
    content = 'icd,dose,cells\n250.10,1.234,"1,200"\n250.1,"1.234,5",900\n"1,2",2,900\n'
    sheet = openpyxl.load_workbook(predict(model, tmp_path, content, name="out.xlsx")).active
    rows = [row[:3] for row in sheet.values][1:]
    assert rows == [("250.10", 1.234, 1200), (250.1, 1234.5, 900), ("1,2", 2, 900)]


def test_standard_input_and_an_appended_standard_output(model, tmp_path):
    (tmp_path / "old.csv").write_text("earlier\n")
    with (tmp_path / "old.csv").open("a") as output:
        command = [*NEARKIN, "predict", model, "-", "-o", "/dev/stdout"]
        content = gzip.compress(b"dose,cells\n1.5,1000\n")
        subprocess.run(command, input=content, stdout=output, check=True)
    lines = (tmp_path / "old.csv").read_text("utf-8").splitlines()
    assert (lines[0], len(lines)) == ("earlier", 3)


def test_a_full_disk_gets_a_message(model):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [*NEARKIN, "predict", model, model.with_suffix(".csv")]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("Error: Cannot write the output: No space left on device.\n")
    assert "Traceback" not in done.stderr


def test_a_report_does_not_replace_data(model):
    data = model.with_suffix(".csv")
    before = data.read_bytes()
    assert "would be lost" in run_cli("report", model, "-o", data).err
    assert data.read_bytes() == before


def test_a_file_name_that_is_not_utf8(model, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.csv")
    path.write_bytes(model.with_suffix(".csv").read_bytes())
    assert run_cli("train", path, "--target", "sick", "--models-dir", tmp_path).code == 0
    assert run_cli("report", tmp_path / "caf.joblib", "-o", path.with_suffix(".html")).code == 0


@pytest.mark.parametrize(
    "option", ["--ordered=x", "--ordered=x=a", "--ordered=x=a,A", "--range=x=5", "--range=x=2:1"]
)
def test_a_malformed_declaration_shows_an_example(model, option):
    assert "as in" in run_cli("train", model.with_suffix(".csv"), "--target", "sick", option).err
