import csv
import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearkin.tables.write.csv_text import csv_columns, csv_text


def parsed(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize(
    "cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", '=A("b",1)', "-"]
)
def test_a_formula_stays_text(cell):
    assert parsed(csv_text([["a", 1], [cell, 2]])) == [["a", "1"], ["'" + cell, "2"]]


def test_numbers_stay_numbers():
    assert csv_text([["-1.5", -2.5, -1e-7, "+3", "-1,5", None]]) == '-1.5,-2.5,-1e-7,+3,"-1,5",\n'


def test_columns_give_the_same_text_as_rows():
    assert csv_columns([("a", "b"), [1, None]]) == csv_text([["a", 1], ["b", None]]) == "a,1\nb,\n"
    assert csv_text([]) == ""


@given(st.lists(st.lists(st.text('a,"\n ;'), min_size=2, max_size=2), max_size=4))
def test_text_survives_a_round_trip(rows):
    assert parsed(csv_text(rows)) == rows


def test_stored_numbers_are_written_as_a_sheet_shows_them():
    assert (
        csv_columns([[5.0, 10, None, 0.05], [math.inf, 1.0, None, 2]]) == "5,inf\n10,1\n,\n0.05,2\n"
    )
