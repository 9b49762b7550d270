"""Array types, and the decorator that compiles the loops over them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile with numba, release the GIL, and keep the machine code on disk where that is allowed."""

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        try:  # noqa: SIM105
            compiled.enable_caching()
        except RuntimeError:
            pass  # No writable cache folder: compile at each start instead.
        return cast(Function, compiled)

    return compile_lazily
