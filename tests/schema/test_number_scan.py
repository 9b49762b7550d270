"""The scan must give what the real readers give, or nothing."""

import json
import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from nearkin.schema.feature import Feature
from nearkin.schema.number_scan import scan_numbers
from nearkin.schema.numeric import Numeric
from nearkin.schema.parser import RecordParser
from nearkin.schema.records import Records, Schema
from nearkin.schema.typed_json import TypedDecoder

SCHEMA = Schema(tuple(Feature(name, Numeric()) for name in ("x1", "dose 2", "z")))
DECODER = TypedDecoder(SCHEMA.kinds, ["id"])
ROWS = [
    {"z": z, "id": at, "x1": None if at % 7 == 3 else at, "dose 2": -round(z, 2)}
    for at, z in enumerate(np.random.default_rng(0).normal(size=500).tolist())
]


def scan(text, most_rows=10**6):
    return scan_numbers(text.encode(), [b","], gap=b"null", most_rows=most_rows)


@pytest.mark.parametrize("spelling", ["{!r}", "{:.4g}", "{:.17g}", "{:.6E}", "{:.0f}"])
def test_numbers_are_read_to_the_last_bit(spelling):
    random = np.random.default_rng(0)
    numbers = random.choice([-1, 1], 100_000) * 10 ** random.uniform(-5, 12, 100_000)
    texts = [spelling.format(number) for number in numbers.tolist()]
    assert scan(",".join(texts)).ravel().tolist() == list(map(float, texts))


@given(
    st.text("0123456789.-+eEnul, ", max_size=8)
    | st.from_regex(r"[0-9]{1,21}\.[0-9]{1,21}", fullmatch=True)
)
@example("9007199254740993")
@example("9007199254740992.5")
@example("4503599627370497.5")
@example("1e18446744073709551617")
@example("01")
@example("1.")
def test_any_text_is_read_as_json_reads_it_or_not_at_all(text):
    if (found := scan(text)) is not None:
        expected = [math.nan if each is None else float(each) for each in json.loads(f"[{text}]")]
        np.testing.assert_array_equal(found.ravel(), expected)


def test_it_stops_at_the_row_limit():
    assert (len(scan("1,2,3", most_rows=3)), scan("1,2,3", most_rows=2)) == (3, None)


@pytest.mark.parametrize("style", [{}, {"indent": 2}, {"separators": (",", ":")}])
def test_records_in_any_one_layout_are_scanned(style):
    body = json.dumps(ROWS, **style).encode() + b"\n"
    np.testing.assert_array_equal(
        DECODER.numbers(body, 500), SCHEMA.parse_rows(DECODER.array(body))
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [('"id"', '"z"'), ('"id"', '"other"'), ('"id": ', '"id": 1, "id": '), ("}]", "}]]"), ("[", "")],
)
def test_a_layout_that_the_decoder_refuses_is_not_scanned(old, new):
    assert DECODER.numbers(json.dumps(ROWS).replace(old, new).encode(), 500) is None


@given(st.integers(0, 10**6), st.sampled_from(b'09.-e,:"{}[] n'))
def test_one_changed_byte_never_gives_other_values_than_the_decoder(place, byte):
    body = bytearray(json.dumps(ROWS).encode())
    body[place % len(body)] = byte
    if (found := DECODER.numbers(bytes(body), 500)) is not None:
        np.testing.assert_array_equal(found, SCHEMA.parse_rows(DECODER.array(bytes(body))))


def test_a_missing_code_is_a_gap_in_a_scanned_batch_too():
    schema = Schema((Feature("x1", Numeric(missing_codes=(5.0,))), *SCHEMA.features[1:]), ("6",))
    parser = RecordParser(schema, ["id"])
    scanned = Records.concatenate(parser.parse_json_array(json.dumps(ROWS).encode(), 500))
    np.testing.assert_array_equal(scanned.values, parser.parse(ROWS).values)
    assert np.isnan(scanned.values[5:7, 0]).all()
