"""Arrays as little-endian bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.artifact import stored


def store_array(array: NDArray[Any]) -> stored.Array:
    if array.dtype.kind == "i":
        return stored.Array("<i8", list(array.shape), array.astype("<i8", copy=False).tobytes())
    return stored.Array("<f8", list(array.shape), array.astype("<f8", copy=False).tobytes())


def load_array(array: stored.Array) -> NDArray[Any]:
    native = np.int64 if array.dtype == "<i8" else np.float64
    return np.frombuffer(array.data, array.dtype).astype(native).reshape(array.shape)
