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

SCHEMA = Schema((Feature("a"), Feature("b")), missing_tokens=("9.97e6", "0"))
NUMBERS = (
    st.floats(1e-5, 1e12).map(repr)
    | st.integers(-(10**15), 10**15).map(str)
    | st.sampled_from(["1.234", "9.97e6", ""])
)


@given(
    st.lists(st.tuples(NUMBERS, NUMBERS).filter(any), min_size=1),
    st.sampled_from(["\n", "\r\n"]),
)
def test_the_shortcut_gives_what_the_reader_gives(rows, end):
    body = end.join(["a,b", *map(",".join, rows), ""]).encode()
    with open_table(body, ReadOptions(), Expected(features=SCHEMA.names)) as table:
        (chunk,) = table.chunks()
        np.testing.assert_array_equal(
            read_plain_csv(body, SCHEMA, 1000), RecordReader(table, SCHEMA).read(chunk).values
        )


@pytest.mark.parametrize(
    "body",
    [
        b"b,a\n1,2",
        b"a,b\n",
        b"a,b\n1,2\n\n3,4",
        b"a,b\n1,2\n,\n3,4",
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
    assert read_plain_csv(body, SCHEMA, 1000) is None
