import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import inf, nan
from numpy.testing import assert_array_equal

from nearkin.errors import TableError
from nearkin.schema.notation import CellRules


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *[(cell, nan) for cell in ("", " ", "?", "NA", "N/A", "n/a", "NaN", "#N/A", "NULL")],
        *[(cell, inf) for cell in ("None", "1_0", "0x10", "inf", "-inf", "1e999", "true", "1,234", "5 kg", "1,2,3")],
        *[(cell, 0.5) for cell in (".5", "+0.5", " 0.5\xa0", "0,5", "0,500", "5E-1", "\uff10\uff0e\uff15")],
        *[(cell, 1234.5) for cell in ("1,234.5", "1.234,5", "1 234,5", "1'234.5", "1234,500")],
        ("\u22123", -3),
        ("007", 7),
        ("1.234", 1.234),
        ("1,234,567", 1234567),
        pytest.param("1" * 100_000 + "x", inf, id="long"),
    ],
)
def test_what_a_cell_means(cell, number):
    (found,) = CellRules().numbers([cell])
    assert_array_equal(abs(found) if math.isinf(found) else found, number)


@given(
    st.one_of(
        st.text("0123456789.,-+eE ", max_size=8),
        st.floats().map(repr),
        st.integers().map(str),
        st.sampled_from(["NaN", "-NaN", "NA", "Infinity", "?", "-9", "-9,0", "x"]),
    ),
    st.sampled_from([(".", ""), (".", ","), (",", ""), (",", ".")]),
    st.sampled_from([(), ("-9", "x", "Infinity")]),
)
def test_a_cell_means_the_same_whatever_its_neighbours(cell, marks, missing):
    rules = CellRules(missing, *marks)
    assert_array_equal(rules.numbers([cell])[0], rules.numbers([cell, "forces the slow path"])[0])


@pytest.mark.parametrize(
    ("rows", "numbers"),
    [
        ("1,234;7;a\n2,5;7;b", [1.234, 2.5]),
        ("1,234;7,5;a\n2,345;7;b", [1.234, 2.345]),
        ("1,234;7;a\n2,345.5;7;b", [1234, 2345.5]),
        ("1.234;7;a\n2.345,5;7;b", [1234, 2345.5]),
    ],
)
def test_other_numbers_settle_a_two_way_number(load, rows, numbers):
    assert load("x;y;label\n" + rows).values[:, 0].tolist() == numbers


@pytest.mark.parametrize("rows", ["1,234;7;a\n2,345;7;b", "1,234;7.5;a\n999;7;b", "1.234;7,5;a\n999;7;b"])
def test_an_ambiguous_column_is_refused_by_name(load, rows):
    with pytest.raises(TableError, match="Column 'x', line 2: the value is ambiguous"):
        load("x;y;label\n" + rows)


def test_a_missing_number_matches_in_any_notation(load):
    dataset = load("x;label\n-200;a\n-200,0;a\n-200.0;b\nLost;b\n1;b\n", missing=("-200", "lost"))
    assert_array_equal(dataset.values[:, 0], [nan, nan, nan, nan, 1])
    assert dataset.missing_tokens == ("-200", "lost")
