"""Decorators that compile loops with numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_ALWAYS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(brief: bool = False, **options: Any) -> Callable[[Function], Function]:
    """Compile at the first call, and keep the machine code on disk.

    A kernel releases the GIL unless it is `brief`, which means quicker than the wait to get it back.
    """

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(nogil=not brief, **_ALWAYS, **options)(function)
        with suppress(RuntimeError):  # No writable cache folder: compile at each start instead.
            compiled.enable_caching()
        return cast(Function, compiled)

    return compile_lazily


def helper(function: Function) -> Function:
    """For functions that only kernels call. They allocate nothing, so they skip reference counting."""
    options: dict[str, Any] = _ALWAYS | {"_nrt": False, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))
