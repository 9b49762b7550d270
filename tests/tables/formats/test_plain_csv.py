import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearkin.schema.feature import Feature
from nearkin.schema.records import Schema
from nearkin.tables.formats.plain_csv import read_plain_csv
from nearkin.tables.layout.header import Expected
from nearkin.tables.reader import ReadOptions, open_table
from nearkin.tables.records import RecordReader

SCHEMA = Schema((Feature("a"), Feature("b")), missing_tokens=("9.97e36", "0"))
NUMBERS = (
    st.floats(allow_nan=False, allow_infinity=False).map(repr)
    | st.integers().map(str)
    | st.sampled_from(["1.234", "9.97e36"])
)


@given(
    st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([",", ", "]),
)
def test_the_shortcut_gives_what_the_reader_gives(rows, end, comma):
    body = end.join(["a,b", *map(comma.join, rows), ""]).encode()
    with open_table(body, ReadOptions(), Expected(features=SCHEMA.names)) as table:
        (chunk,) = table.chunks()
        np.testing.assert_array_equal(
            read_plain_csv(body, SCHEMA), RecordReader(table, SCHEMA).read(chunk).values
        )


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
    assert read_plain_csv(body, SCHEMA) is None
