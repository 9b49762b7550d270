import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from nearkin.errors import TableError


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


@pytest.mark.parametrize(
    "rows", ["1,234;7;a\n2,345;7;b", "1,234;7.5;a\n999;7;b", "1.234;7,5;a\n999;7;b"]
)
def test_an_ambiguous_column_is_refused_by_name(load, rows):
    with pytest.raises(TableError, match="Column 'x', line 2: the value is ambiguous"):
        load("x;y;label\n" + rows)


def test_a_missing_number_matches_in_any_notation(load):
    dataset = load("x;label\n-200;a\n-200,0;a\n-200.0;b\nLost;b\n1;b\n", missing=("-200", "lost"))
    assert_array_equal(dataset.values[:, 0], [nan, nan, nan, nan, 1])
    assert dataset.schema.missing_tokens == ("-200", "lost")
