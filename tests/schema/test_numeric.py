import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import inf, nan
from numpy.testing import assert_array_equal

from nearkin.schema.notation import Notation, Separators
from nearkin.schema.numeric import Numeric


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *[(cell, nan) for cell in ("", " ", "?", "NA", "N/A", "n/a", "NaN", "#N/A", "NULL")],
        *[
            (cell, inf)
            for cell in (
                "None",
                "1_0",
                "0x10",
                "inf",
                "-inf",
                "1e999",
                "true",
                "1,234",
                "5 kg",
                "1,2,3",
            )
        ],
        *[
            (cell, 0.5)
            for cell in (".5", "+0.5", " 0.5\xa0", "0,5", "0,500", "5E-1", "\uff10\uff0e\uff15")
        ],
        *[(cell, 1234.5) for cell in ("1,234.5", "1.234,5", "1 234,5", "1'234.5", "1234,500")],
        ("\u22123", -3),
        ("007", 7),
        ("1.234", 1.234),
        ("1,234,567", 1234567),
        pytest.param("1" * 100_000 + "x", inf, id="long"),
    ],
)
def test_what_a_cell_means(cell, number):
    (found,) = Numeric().parse_column([cell], Notation())
    assert_array_equal(abs(found) if math.isinf(found) else found, number)


@given(
    st.one_of(
        st.text("0123456789.,-+eE <", max_size=8),
        st.floats().map(repr),
        st.integers().map(str),
        st.floats(allow_nan=False) | st.integers() | st.sampled_from([None, -9, 10**400]),
        st.sampled_from(
            ["NaN", "-NaN", "NA", "Infinity", "Na", "null", "nUll", "?", "-9", "-9,0", "x"]
        ),
    ),
    st.sampled_from([(".", ""), (".", ","), (",", ""), (",", "."), (".,", ""), ("", "")]),
    st.sampled_from([(), ("-9", "x", "Infinity")]),
)
def test_a_cell_means_the_same_whatever_its_neighbours(cell, separators, missing):
    notation = Notation(missing, Separators(*separators))
    expected = Numeric().parse(cell, notation)
    for others in [], [None], [7.5], ["NA"], ["forces the slow path"]:
        assert_array_equal(Numeric().parse_column([cell, *others], notation)[0], expected)


@pytest.mark.parametrize(
    ("unit", "cell", "number"),
    [
        *[("", cell, 0.5) for cell in ("<0.5", "< 0,5", "<=.5", "≤0.5", ">0.5", "0.5+")],
        *[("", cell, nan) for cell in (".", ".a", "#NULL!", "#DIV/0!", "#VALUE!", "999", 999)],
        *[("", cell, inf) for cell in ("<", "5%", "$5", "120/80", "1-2", "<<5", "09JAN20")],
        *[("kg", cell, 5) for cell in ("5 kg", "5KG", "5 kgs", "5", 5, "<5 kg")],
        *[("kg", cell, inf) for cell in ("5 lb", "5 g", "kg", "1,234 kg")],
        *[("$", cell, -1834.9) for cell in ("-$1,834.90", "$-1834.9", "-1834,9 $")],
        *[("s", cell, 95_400) for cell in ("26:30:00", "1 days 02:30:00", "95400 s")],
        ("\u00b5g/L", "3 \u03bcg/l", 3),
        ("", ">999", 999),
    ],
)
def test_limits_units_and_codes(unit, cell, number):
    kind = Numeric(unit=unit, missing_codes=(999,))
    assert_array_equal(kind.parse_column([cell], Notation()), [number])
