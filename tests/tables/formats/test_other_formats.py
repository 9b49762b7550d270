"""Archives, statistical packages, ARFF, and the odd types of workbooks and Parquet."""

import gzip
import sys
import zipfile
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from numpy.testing import assert_array_equal

import nearkin
from nearkin.errors import TableError
from nearkin.schema.ordered import Ordered
from nearkin.tables.formats import archive
from nearkin.tables.layout.header import Expected
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.records import RecordReader
from support import run_cli

CODED = pd.DataFrame(
    {
        "age": [30.5, np.nan, 41, 52, 60, 33] * 5,
        "ward": [1, 2, 3, 3, 2, 1] * 5,
        "pain": [0, 3, 10, 7, 5, 0] * 5,
        "label": [0, 1, 1, 0, 1, 0] * 5,
    }
)
LABELS = {"ward": {1: "Süd", 2: "Ost", 3: "Nord"}, "label": {0: "well", 1: "sick"}}
CLEAN = CODED.assign(**{name: CODED[name].map(LABELS[name]) for name in LABELS})
WITH_ENDS = LABELS | {"pain": {0: "none", 10: "worst"}}


def zipped(path, **files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("__MACOSX/._table.csv", "")
        for name, content in files.items():
            file.writestr(name, content)
    return path


def as_arff(path):
    top = "% a\n@RELATION r\n@attribute age real\n@attribute 'ward' {Süd,Ost,Nord}\n"
    top += "@attribute pain numeric\n@attribute label {well,sick}\n@data\n"
    path.write_text(top + CLEAN.to_csv(index=False, header=False, na_rep="?"), "utf-8")


WRITERS = {
    "sav": lambda path: pyreadstat.write_sav(CODED, path, variable_value_labels=WITH_ENDS),
    "dta": lambda path: pyreadstat.write_dta(CODED, path, variable_value_labels=WITH_ENDS),
    "xpt": lambda path: pyreadstat.write_xport(CLEAN, path),
    "arff": as_arff,
    "gz": lambda path: path.write_bytes(gzip.compress(CLEAN.to_csv(index=False).encode())),
    "zip": lambda path: zipped(path, table=CLEAN.to_parquet()),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_it_trains_and_scores_as_the_csv_does(load, tmp_path, suffix):
    path = tmp_path / "no suffix"
    WRITERS[suffix](path)
    found, clean = load(path), load(CLEAN.to_csv(index=False))
    assert (found.features, found.target) == (clean.features, clean.target)
    assert_array_equal(found.values, clean.values)
    assert_array_equal(found.outcomes, clean.outcomes)
    with open_table(path, ReadOptions(), Expected(features=clean.schema.names)) as table:
        (chunk,) = table.chunks()
        assert_array_equal(RecordReader(table, clean.schema).read(chunk).values, clean.values)


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_that_is_cut_short_gets_a_message(load, tmp_path, suffix):
    WRITERS[suffix](tmp_path / "whole")
    with pytest.raises(TableError, match="damaged"):
        load((tmp_path / "whole").read_bytes()[:60])


def test_spss_states_orders_descriptions_and_its_own_missing_values(load, tmp_path):
    pyreadstat.write_sav(
        CODED,
        tmp_path / "a.sav",
        variable_value_labels=LABELS,
        variable_measure={"ward": "ordinal"},
        column_labels={"age": "Age at entry"},
        missing_ranges={"pain": [7]},
    )
    dataset = load(tmp_path / "a.sav")
    assert dataset.features[0].description == "Age at entry"
    assert dataset.features[1].kind == Ordered(("Süd", "Ost", "Nord"))
    assert np.isnan(dataset.values[3, 2])


def test_a_files_own_codes_mean_what_its_labels_said(tmp_path):
    table = CODED.assign(smoke=2 - CODED["label"])
    labels = LABELS | {"smoke": {1: "No", 2: "Yes"}}
    pyreadstat.write_sav(table, tmp_path / "a.sav", variable_value_labels=labels)
    run_cli("train", tmp_path / "a.sav", "--target", "label", "--models-dir", tmp_path)
    model = nearkin.load(tmp_path / "a.joblib")
    coded, named = {"ward": 3, "smoke": 1}, {"ward": "Nord", "smoke": False}
    assert model.predict(coded | {"age": 40, "pain": 5}) == model.predict(
        named | {"age": 40, "pain": 5}
    )
    assert model.target.kind.parse("1", model.schema.notation) == model.target.labels.index("sick")


def test_without_pyreadstat_it_says_what_to_install(load, tmp_path, monkeypatch):
    WRITERS["sav"](tmp_path / "a.sav")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(TableError, match=r"\.\[stats\]"):
        load(tmp_path / "a.sav")


def test_an_archive_must_hold_one_table_of_bounded_size(load, tmp_path, monkeypatch):
    with pytest.raises(TableError, match="holds 'a', 'b'"):
        load(zipped(tmp_path / "two.zip", a="", b=""))
    monkeypatch.setattr(archive, "_LEAST_LIMIT", 0)
    with pytest.raises(TableError, match="200 times its size"):
        load(gzip.compress(b"0" * 5_000_000))


def test_durations_are_seconds_and_periods_are_dates(load, tmp_path):
    stays = [timedelta(hours=hours) for hours in (1.5, 30, 0.25, 200)] * 12
    labels = ["a", "b"] * 24
    months = pd.period_range("2020-01", periods=48, freq="M")
    table = pa.Table.from_pandas(pd.DataFrame({"stay": stays, "month": months, "label": labels}))
    table = table.append_column("far", pa.array([2**62, 0] * 24, pa.timestamp("s")))
    pq.write_table(table.drop_columns("far"), tmp_path / "a.parquet")
    huge = table.set_column(0, "stay", pa.array([2**62, 1] * 24, pa.duration("ms")))
    pq.write_table(
        huge.set_column(3, "far", huge["far"].cast("int64").cast("timestamp[ms]")),
        tmp_path / "huge.parquet",
    )
    book = openpyxl.Workbook()
    for row in [("stay", "label"), *zip(stays, labels, strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")

    for name in "a.parquet", "a.xlsx":
        dataset = load(tmp_path / name)
        assert dataset.values[:4].tolist() == [[5400], [108_000], [900], [720_000]]
    assert load(tmp_path / "huge.parquet").values[:2].tolist() == [[2**62 / 1000], [0.001]]


def test_a_far_stray_cell_is_named_and_mere_formatting_is_not(load, tmp_path):
    book = openpyxl.Workbook()
    for row in [("x", "label"), (1, "a"), (5, "b")]:
        book.active.append(row)
    book.active["ZZ100000"].number_format = "0.00"
    book.create_sheet("Other")["ZZ100000"] = 1
    book.save(tmp_path / "a.xlsx")
    assert len(load(tmp_path / "a.xlsx")) == 2
    with pytest.raises(TableError, match="Sheet 'Other' reaches to cell ZZ100000,"):
        load(tmp_path / "a.xlsx", sheet="Other")
