import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearkin.schema.feature import Feature
from nearkin.tables.formats.plain_csv import plain_numbers
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.records import RecordReader

FEATURES = [Feature("a"), Feature("b")]
NUMBERS = st.floats(allow_nan=False, allow_infinity=False).map(repr) | st.integers().map(str) | st.just("1.234")


@given(st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1), st.sampled_from(["\n", "\r\n"]), st.sampled_from([",", ", "]))
def test_the_shortcut_gives_what_the_reader_gives(rows, end, comma):
    body = end.join(["a,b", *map(comma.join, rows), ""]).encode()
    with open_table(body, ReadOptions(), ["a", "b"]) as table:
        (chunk,) = table.chunks()
        np.testing.assert_array_equal(plain_numbers(body, FEATURES), RecordReader(table, FEATURES).read(chunk).values)


@pytest.mark.parametrize(
    "body",
    [
        b"b,a\n1,2",
        b"a,b\n",
        b"a,b\n1,2\n\n3,4",
        b"a,b\n1,\n",
        b"a,b\n1,2,3\n4",
        b"a,b\n1,2],[3,4",
        b"a,b\n1,1e999",
        b"a,b\n1,true",
        b'a,b\n"1,5",2',
        b"a,b\n1,\r2",
        b"a,b\n1,null",
    ],
)
def test_anything_else_is_left_to_the_reader(body):
    assert plain_numbers(body, FEATURES) is None
