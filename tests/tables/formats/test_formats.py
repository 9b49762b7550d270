import datetime
import random
import sys
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from nearkin.errors import TableError
from nearkin.schema.categorical import Categorical
from nearkin.schema.feature import Feature
from nearkin.schema.records import Schema
from nearkin.tables.layout.header import Expected
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.records import RecordReader

CLEAN = (
    "size,town,age,label\n1.5,Köln,30,sick\n-2.25,Bonn,41,well\n3,Köln,?,well\n4.5,Bonn,30,sick\n"
)
VALUES = [[1.5, 1, 30], [-2.25, 0, 41], [3, 1, nan], [4.5, 0, 30]]
FEATURES = (Feature("size"), Feature("town", Categorical(("Bonn", "Köln"))), Feature("age"))
GRID = [
    ["size", "town", "age", "label"],
    [1.5, "Köln", 30, "sick"],
    [-2.25, "Bonn", 41, "well"],
    [3, "Köln", None, "well"],
    [4.5, "Bonn", 30, "sick"],
]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "runs of spaces": "  " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "decimal commas": EUROPEAN,
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "quoted decimal commas": "".join(
        '"' + line.replace(";", '","') + '"\n' for line in EUROPEAN.split()
    ),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "cr": CLEAN.replace("\n", "\r"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "ctrl-z": CLEAN + "\x1a",
    "no last line end": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n , ,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separator in the header": CLEAN.replace("\n", ",\n", 1),
    "stray spaces": CLEAN.replace(",", " , "),
    "spaces around quotes": CLEAN.replace("Köln", ' "Köln" '),
    "title": "Ward 3 study\nExported by: A, B\n\n" + CLEAN,
    "padded title": "Ward 3 study,,,\n,,,\n" + CLEAN,
    "title as wide as the table": "Ward,3,exported,2024\n" + CLEAN,
    "sep line": "sep=;\n" + EUROPEAN,
}


def assert_reads_as_clean(load, path):
    dataset = load(path)
    assert dataset.features == FEATURES
    assert_array_equal(dataset.values, VALUES)
    assert dataset.target.labels == ("sick", "well")
    assert dataset.outcomes.tolist() == [0, 1, 1, 0]
    with open_table(path, ReadOptions(), Expected(features=["size", "town", "age"])) as table:
        (chunk,) = table.chunks()
        assert_array_equal(RecordReader(table, Schema(FEATURES)).read(chunk).values, VALUES)
        assert table.progress == 1
    return dataset


def workbook(path, corner=(1, 1), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row, cells in enumerate(rows, corner[0]):
            for column, cell in enumerate(cells, corner[1]):
                sheet.cell(row, column, cell)
    book.save(path / "book.xlsx")
    return path / "book.xlsx"


@pytest.mark.parametrize("form", FORMS)
def test_a_resaved_file_reads_as_the_clean_one(load, tmp_path, form):
    content, path = FORMS[form], tmp_path / "form.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    dataset = assert_reads_as_clean(load, path)
    assert any("Skipped" in note for note in dataset.provenance.notes) == (
        "title" in form or "sep line" in form
    )


@pytest.mark.parametrize("separator", [" ", ";", "\t"])
def test_decimal_commas_without_a_header(load, separator):
    content = "1,5 2,5 1\n3,5 4,5 0\n".replace(" ", separator)
    assert load(content, "c3", header=False).values.tolist() == [[1.5, 2.5], [3.5, 4.5]]


def test_another_encoding_can_be_named(load):
    dataset = load("x,label\n1,да\n2,нет\n".encode("cp1251"), encoding="cp1251")
    assert dataset.target.labels == ("да", "нет")


def test_data_on_a_later_sheet_is_found_and_reported(load, tmp_path):
    legend = [["column", "meaning"], *[[name, "text"] for name in GRID[0] * 5]]
    path = workbook(
        tmp_path, (3, 2), Cover=[["Study"]], Empty=[], Legend=legend, Data=[["Title"], [], *GRID]
    )
    dataset = assert_reads_as_clean(load, path)
    assert "Read sheet 'Data' and skipped 'Cover', 'Empty', 'Legend'" in dataset.provenance.notes[0]
    assert dataset.provenance.left_out == {}
    assert len(load(path, sheet="data").values) == 4
    with pytest.raises(TableError, match=r"no sheet 'Dta'. Did you mean 'Data'"):
        load(path, sheet="Dta")
    with pytest.raises(TableError, match="empty"):
        load(path, sheet="Empty")


def test_stray_text_is_placed_by_its_row_on_the_sheet(load, tmp_path):
    path = workbook(tmp_path, (3, 2), Data=[*GRID, ["oops", "Bonn", 3, "well"]])
    with pytest.raises(TableError, match="Column 'size', row 8"):
        load(path)


def test_dates_and_booleans_in_a_workbook(load, tmp_path):
    rows = [
        ["seen", "x", "label"],
        [datetime.date(2024, 1, 2), 4, True],
        [datetime.datetime(2024, 1, 3, 9), 6, False],
    ]
    dataset = load(workbook(tmp_path, Data=rows))
    assert dataset.provenance.left_out == {"seen": "dates or times"}
    assert dataset.target.labels == ("FALSE", "TRUE")


@pytest.fixture
def parquet(tmp_path):
    path = tmp_path / "table.parquet"
    pq.write_table(pa.table({name: cells for name, *cells in zip(*GRID, strict=True)}), path)
    return path


def test_parquet_reads_as_the_clean_file(load, parquet):
    assert_reads_as_clean(load, parquet)


def test_parquet_without_pyarrow_says_what_to_install(load, parquet, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(TableError, match="pip install pyarrow"):
        load(parquet)


def test_damaged_files_give_a_message(load, parquet, tmp_path):
    for whole in parquet.read_bytes(), workbook(tmp_path, Data=GRID).read_bytes():
        with pytest.raises(TableError, match="damaged"):
            load(whole[: len(whole) // 2])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("\n ,\n", {}, "empty"),
        ("x,label\n", {}, "no rows"),
        ('[{"x": 1, "label": "a"}]', {}, "JSON, not CSV"),
        (random.Random(0).randbytes(500), {}, "binary"),
        (b"\x1f\x8b\x08\x00\x00\x00", {}, "archive or workbook is damaged"),
        (CLEAN, {"encoding": "klingon"}, "not an encoding"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "not valid utf-8"),
        (CLEAN, {"sheet": "Data"}, "Only a workbook"),
        (CLEAN + "1,Bonn,3,4,well\n", {}, "Line 6 has 5 cells where the table has 4"),
        (CLEAN + "\n1,3,well\n", {}, "Line 7 has 3 cells where the table has 4"),
        ((CLEAN + "1,3,well\n").replace("\n", ",\n"), {}, "Line 6 has 3 cells"),
        (CLEAN.replace("Bonn", '"Bonn', 1), {}, "Line 3 opens a quote"),
        (CLEAN.replace("Bonn", '"Bonn'), {}, "Line 3 opens a quote"),
        ("label,x,label\n1,2,a\n", {}, "Columns 1 and 3 are both named 'label'"),
        (CLEAN + "1," + "a" * 200_000 + ",3,well\n", {}, "Line 6 has a cell longer than the limit"),
        (
            "x," * 10_000 + "label\n" + "1," * 10_000 + "a\n",
            {},
            "10,001 columns and the limit is 10,000",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unreadable_file_names_the_cause(load, content, options, message):
    with pytest.raises(TableError, match=message):
        load(content, **options)


def test_paths_that_are_not_files(load, tmp_path):
    with pytest.raises(TableError, match="is a folder"):
        load(tmp_path)
    with pytest.raises(TableError, match="No such file"):
        load(tmp_path / "absent.csv")
    with pytest.raises(TableError, match="Cannot read"):
        load(tmp_path / ("long" * 100))


def test_a_stored_number_is_never_reread_as_text(load, tmp_path):
    grid = [["dose", "note", "label"], [1.015, "1,2", "a"], [2.125, "3,4", "b"]]
    columns = {name: cells for name, *cells in zip(*grid, strict=True)}
    pq.write_table(pa.table(columns), tmp_path / "table.parquet")
    for path in tmp_path / "table.parquet", workbook(tmp_path, Data=grid):
        assert load(path).values[:, 0].tolist() == [1.015, 2.125]
    one_column = [["dose", "label"], [1.015, "a"], ["1,2", "b"], ["1.234,5", "a"]]
    assert load(workbook(tmp_path, Data=one_column)).values[:, 0].tolist() == [1.015, 1.2, 1234.5]


def test_parquet_numbers_of_every_type_keep_their_digits(load, tmp_path):
    columns = {
        "single": pa.array([17.99, nan, None], pa.float32()),
        "decimal": pa.array([Decimal("1.015"), None, Decimal("2.675")]),
        "whole": pa.array([7, None, 9], pa.int8()),
        "label": [1.0, 0.0, 1.0],
    }
    pq.write_table(pa.table(columns), tmp_path / "table.parquet")
    dataset = load(tmp_path / "table.parquet")
    assert_array_equal(dataset.values, [[17.99, 1.015, 7], [nan, nan, nan], [nan, 2.675, 9]])
    assert dataset.target.labels == ("0", "1")


def test_parquet_keeps_extreme_numbers_long_decimals_and_rows_of_gaps(tmp_path):
    columns = {
        "single": pa.array([9.97e36, 3e-30, nan], pa.float32()),
        "decimal": pa.array([Decimal("12345678901234567.89"), Decimal("0.50"), None]),
    }
    pq.write_table(pa.table(columns), tmp_path / "table.parquet")
    with open_table(tmp_path / "table.parquet", ReadOptions(), Expected()) as table:
        (chunk,) = table.chunks()
    assert chunk.rows == [[9.97e36, "12345678901234567.89"], [3e-30, 0.5], [None, None]]


def test_a_stored_number_matches_its_token_beside_decimal_commas(load, tmp_path):
    grid = [["dose", "label"], [9.999, "a"], ["1,2", "b"], ["1.234,5", "a"]]
    dataset = load(workbook(tmp_path, Data=grid), missing=["9.999"])
    assert_array_equal(dataset.values[:, 0], [nan, 1.2, 1234.5])


def test_a_repeated_header_of_stored_numbers_is_skipped(load, tmp_path):
    grid = [["dose", 2019, "label"], [1, 2, "a"], [3, 4, "b"]] * 2
    assert load(workbook(tmp_path, Data=grid)).values.tolist() == [[1, 2], [3, 4]] * 2
