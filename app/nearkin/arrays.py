"""Names for the array types in use."""

import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def float_array(numbers: Sequence[float | None]) -> Floats:
    """`np.array(numbers, float)` in half the time. None becomes NaN."""
    try:
        packed = struct.pack(f"{len(numbers)}d", *numbers)
    except struct.error:
        return np.array(numbers, np.float64)
    return np.frombuffer(bytearray(packed))


def float_matrix(rows: Sequence[Sequence[float | None]], width: int) -> Floats:
    """The same for rows of one width. Rows of another width raise ValueError."""
    pack = struct.Struct(f"{width}d").pack
    try:
        values = np.frombuffer(bytearray().join([pack(*row) for row in rows]))
    except struct.error:
        values = np.array(rows, np.float64)
    return values.reshape(len(rows), width)
