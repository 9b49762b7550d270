"""Each untidy file reads as its clean twin, which pandas makes here with no help from nearkin."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.io import arff

from nearkin.schema.boolean import Boolean
from nearkin.schema.ordered import Ordered


def text(path, **options):
    return pd.read_csv(path, dtype=str, keep_default_na=False, **options)


def workbook(path, **options):
    return pd.read_excel(path, engine="openpyxl", **options)


def without(characters):
    return lambda path: text(path).replace(f"[{characters}]", "", regex=True)


def blanked(*cells):
    return lambda path: text(path).replace(dict.fromkeys(cells, ""))


def merged(path):
    names = ["Age", "Blood pressure Systolic", "Blood pressure Diastolic", "Outcome"]
    return workbook(path, header=None, skiprows=2, names=names)


def redcap(path):
    return text(path).rename(columns={"Complete?": "Complete? (1)", "Complete?.1": "Complete? (2)"})


def weka(path):
    table = pd.DataFrame(arff.loadarff(path)[0])
    return table.assign(sick=table["sick"].str.decode("ascii"))


# By file: its twin, and some words that training must say of it.
TWINS = {
    "censored_few.csv": (without("<>"), "that limit"),
    "censored_many.csv": (without("<>"), "that limit"),
    "age_band.csv": (without("+"), "that limit"),
    "code_999.csv": (blanked("999", "-99"), "read 999 as not measured"),
    "currency.csv": (without("$,"), "numbers in '$'"),
    "percent.csv": (without("%"), "numbers in '%'"),
    "thousands.csv": (without(","), "--decimal"),
    "sas_dot.csv": (blanked("."), ""),
    "sas_dot_target.csv": (blanked("."), "9 rows without a target"),
    "error_cell.csv": (blanked("#DIV/0!"), ""),
    "spss_null.xlsx": (workbook, ""),
    "dates_compact.csv": (lambda path: text(path)[["age", "sick"]], ""),
    "footnote.csv": (lambda path: text(path)[:60], "1 line with footnotes"),
    "footnote_target_first.csv": (lambda path: text(path)[:60], "1 line with footnotes"),
    "stray_cell_blank_heading.csv": (lambda path: text(path).iloc[:, :4], ""),
    "survey_3_headers_text.csv": (lambda path: text(path)[2:], "2 lines with headings"),
    "merged_header.xlsx": (merged, "header's two rows"),
    "redcap_labels.csv": (redcap, ""),
    "weka.arff": (weka, ""),
}
TARGETS = {"survey": "Q3", "merged": "Outcome", "redcap": "Outcome"}


@pytest.mark.parametrize("name", TWINS)
def test_a_case_reads_as_its_clean_twin(load, shared_cases, name):
    twin, note = TWINS[name]
    target = TARGETS.get(name.split("_")[0], "sick")
    found = load(shared_cases / name, target)
    clean = load(twin(shared_cases / name).to_csv(index=False), target)
    assert found.schema.names == clean.schema.names
    assert [each.categories for each in found.features] == [f.categories for f in clean.features]
    assert found.target.labels == clean.target.labels
    assert_array_equal(found.values, clean.values)
    assert_array_equal(found.outcomes, clean.outcomes)
    assert note in " ".join(found.provenance.notes)


@pytest.mark.parametrize(
    ("name", "column", "kind"),
    [
        ("booleans.csv", "smoker", Boolean(("FALSE", "TRUE"))),
        ("ordinal.csv", "drinks", Ordered(("never", "rarely", "monthly", "weekly", "daily"))),
        ("age_band.csv", "tumor", Ordered(("0-4", "5-9", "10-14"))),
        ("age_band.csv", "band", Ordered(tuple(f"[{n}-{n + 10})" for n in range(30, 80, 10)))),
    ],
)
def test_kinds(load, shared_cases, name, column, kind):
    dataset = load(shared_cases / name, "sick")
    at = dataset.schema.names.index(column)
    assert dataset.features[at].kind == kind
    written = np.array(kind.categories)[dataset.values[:, at].astype(int)]
    assert written.tolist() == text(shared_cases / name)[column].tolist()


@pytest.mark.parametrize("name", ["multiselect.csv", "multiselect3.csv"])
@pytest.mark.parametrize("delimiter", ",;")
def test_a_list_of_choices_is_no_number(load, shared_cases, name, delimiter):
    table = text(shared_cases / name)
    dataset = load(table.to_csv(index=False, sep=delimiter), "sick")
    assert set(dataset.features[1].categories) == set(table["symptoms"])


def test_aligned_numbers_and_then_a_tab(load, shared_cases):
    path = shared_cases / "spaces_then_tab.data"
    dataset = load(path, "c1", header=False)
    clean = pd.read_csv(path, sep=r"\s+", header=None)
    assert_array_equal(np.column_stack([dataset.outcomes, dataset.values]), clean.iloc[:, :3])
