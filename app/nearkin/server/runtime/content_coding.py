"""Request bodies that were sent compressed."""

import gzip
import io
import zlib
from collections.abc import Callable

from nearkin.errors import LimitError
from nearkin.server.errors import Refused

_HEADER = ("header", "content-encoding")


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(f"The body is larger than the limit of {limit:,} bytes. Send it in parts.")


def check_coding(coding: bytes) -> None:
    if coding not in _UNPACKERS:
        message = "Send the body as it is, or with a Content-Encoding of gzip or deflate."
        raise Refused(415, message, loc=_HEADER, headers={"Accept-Encoding": "gzip, deflate"})


def unpack(body: bytes, coding: bytes, limit: int) -> bytes:
    """It stops one byte past the limit, however far the body would go on."""
    try:
        plain = _UNPACKERS[coding](body, limit + 1)
    except (zlib.error, gzip.BadGzipFile, EOFError):
        message = f"The body is not whole {coding.decode()} data, as its Content-Encoding says."
        raise Refused(422, message, loc=_HEADER) from None
    check_size(len(plain), limit)
    return plain


def _gunzip(body: bytes, most: int) -> bytes:
    return gzip.GzipFile(fileobj=io.BytesIO(body)).read(most)


def _inflate(body: bytes, most: int) -> bytes:
    stream = zlib.decompressobj()
    plain = stream.decompress(body, most)
    if len(plain) < most and (stream.unused_data or not stream.eof):
        raise EOFError
    return plain


_UNPACKERS: dict[bytes, Callable[[bytes, int], bytes]] = {
    b"identity": lambda body, _: body,
    b"gzip": _gunzip,
    b"x-gzip": _gunzip,
    b"deflate": _inflate,
}
