"""What a batch's Content-Type and Accept headers ask for."""

import codecs
from email.message import Message
from functools import lru_cache
from typing import NamedTuple

from nearkin.server.errors import Refused

JSON = "application/json"
CSV = "text/csv"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
PARQUET = "application/vnd.apache.parquet"

# Browsers on Windows give a CSV file the type of an old workbook.
_TABLES = (CSV, "application/csv", "text/tab-separated-values", "application/vnd.ms-excel")
_REPLIES = (JSON, CSV, XLSX)  # The first wins a tie.
_MOST_RANGES = 50
_NO_CHARSETS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7")


class BodyType(NamedTuple):
    """A workbook or Parquet file shows itself, whatever this says."""

    is_table: bool
    charset: str | None


@lru_cache(16)
def body_type(content_type: bytes) -> BodyType:
    header = _parsed(content_type)
    is_table = header.get_content_type() in (*_TABLES, XLSX, PARQUET)
    charset = header.get_content_charset() if is_table else None  # JSON is always Unicode.
    return BodyType(is_table, _codec(charset) if charset else None)


@lru_cache(16)
def reply_type(accept: bytes) -> str:
    """The one with the highest quality, and then the one named first (RFC 9110, 12.5.1)."""
    ranges = list(map(_parsed, accept.split(b",")[:_MOST_RANGES]))
    names = [each.get_content_type() for each in ranges]

    def preference(offer: str) -> tuple[float, ...]:
        covering = offer, offer.partition("/")[0] + "/*", "*/*"
        for breadth, name in enumerate(covering):
            if name in names and (quality := _quality(ranges[names.index(name)])) > 0:
                return quality, -breadth, -names.index(name)
            if name in names:
                break
        return (0,)

    return max(_REPLIES, key=preference)


def _parsed(value: bytes) -> Message:
    message = Message()
    media_type, _, parameters = value.decode("latin-1").partition(";")
    # In mail a star in a parameter's name calls for further decoding, which can fail.
    message["content-type"] = f"{media_type};{parameters.replace('*', '_')}"
    return message


def _quality(media_range: Message) -> float:
    try:
        return float(str(media_range.get_param("q", "1")))
    except ValueError:
        return 0


def _codec(charset: str) -> str:
    try:
        codec = codecs.lookup(
            charset.replace("windows-31j", "cp932").replace("windows-", "cp")
        ).name
        b"text".decode(codec, "replace")  # Python also has codecs, such as zlib, for no text.
    except (ValueError, LookupError):
        codec = None
    if codec is None or codec in _NO_CHARSETS:
        message = "The charset is unknown. Name one such as utf-8 or windows-1252."
        raise Refused(415, message, loc=("header", "content-type"))
    return codec
