"""Compiling loops with numba. No other module imports it.

Four things here rest on numba's internals, and tests/test_jit.py fails when they change:

- The cache. numba takes machine code to be fresh while the kernel's own file is unchanged, though
  helpers and constants from other files are compiled into it.
- The options `_nrt`, `no_cpython_wrapper` and `no_cfunc_wrapper`. They leave out reference counts
  and wrappers that nothing calls, which slow the search and its compilation.
- The library of a helper. numba would make machine code of each, which nothing calls, and again
  of each helper that includes it. That takes a third of the time of a first start.
- `cgutils`, for the loops and variables of hand-written LLVM instructions.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba import types
from numba.core import caching, cgutils, codegen, compiler
from numba.extending import intrinsic, models, register_model

Function = TypeVar("Function", bound=Callable[..., Any])

INT64: Any = types.int64
FLOAT64: Any = types.float64

# For `fastmath`. Each row is still computed alone, in one fixed order, and NaN keeps its meaning.
VECTORISED_SUMS = {"reassoc", "contract"}

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "forceinline": True}

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from nearkin([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(
    *, holds_gil: bool = False, fastmath: bool | set[str] = False
) -> Callable[[Function], Function]:
    """Compile a function at its first call, and keep the machine code on disk.

    `holds_gil` suits a kernel that is quicker than the wait to get the GIL back.
    """

    def decorate(function: Function) -> Function:
        compiled: Any = numba.njit(nogil=not holds_gil, fastmath=fastmath, **_OPTIONS)(function)
        with suppress(RuntimeError):  # No folder is writable, so each start compiles.
            compiled._cache = _SourceKeyedCache(function)
        return cast(Function, compiled)

    return decorate


def helper(function: Function) -> Function:
    """Compile a function into the kernels that call it. It must allocate nothing."""
    decorate = numba.njit(pipeline_class=_HelperCompiler, **_OPTIONS, **_HELPER_OPTIONS)
    return cast(Function, decorate(function))


class _HelperCompiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        generator = self.state.targetctx.codegen()
        self.state.library = _LinkOnlyLibrary(generator, function.__qualname__)  # type: ignore[no-untyped-call]
        return super().compile_extra(function)  # type: ignore[no-untyped-call]


class _LinkOnlyLibrary(codegen.JITCodeLibrary):
    """LLVM code that is optimised and turned into machine code only within a kernel."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()  # type: ignore[no-untyped-call]
        return 0

    @property
    def codegen(self) -> Any:
        """numba asks it to store the address of the function's environment, which none needs."""
        return SimpleNamespace(set_env=lambda name, environment: None)


class _SourceKeyedCache(caching.FunctionCache):
    """Stale once the kernel's module changes, or any of ours that it imports, however far down."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        stamp = _source_digest(Path(function.__code__.co_filename))
        self._cache_file = caching.IndexDataCacheFile(  # type: ignore[no-untyped-call]
            self.cache_path, self._impl.filename_base, stamp
        )


@cache
def _source_digest(module: Path) -> str:
    sources: dict[Path, str] = {}
    pending = [module]
    while pending:
        path = pending.pop()
        if path not in sources and path.is_file():
            sources[path] = path.read_text("utf-8")
            pending += _imported_files(sources[path])
    return hashlib.sha256("".join(sources.values()).encode()).hexdigest()


def _imported_files(source: str) -> Iterator[Path]:
    """`from nearkin.a import b` reads a.py or a/b.py."""
    for dotted, names in _IMPORT.findall(source):
        origin = _PACKAGE.joinpath(*dotted.split("."))
        yield origin.with_suffix(".py")
        for name in re.findall(r"\w+", names):
            yield origin / f"{name}.py"


class _LlvmType(types.Type):
    """A value that kernels pass around whole, and only instructions look into."""

    def __init__(self, llvm_type: Any) -> None:
        super().__init__(name=str(llvm_type))
        self.llvm_type = llvm_type


@register_model(_LlvmType)  # type: ignore[untyped-decorator]
def _data_model(manager: Any, numba_type: _LlvmType) -> Any:
    return models.PrimitiveModel(manager, numba_type, numba_type.llvm_type)  # type: ignore[no-untyped-call]


def has_avx512() -> bool:
    """Whether kernels are compiled for its 32 wide registers."""
    stated = os.environ.get("NUMBA_CPU_FEATURES")
    return "+avx512f" in (binding.get_host_cpu_features().flatten() if stated is None else stated)


def value_type(llvm_type: Any) -> Any:
    """An LLVM type as one that an instruction can return."""
    return _LlvmType(llvm_type)


def instruction(result_type: Any, arity: int) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *operands)` callable from kernels. Arrays arrive as pointers."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = []
            for operand_type, value in zip(signature.args, values, strict=True):
                if isinstance(operand_type, types.Array):
                    value = context.make_array(operand_type)(context, builder, value).data
                operands.append(value)
            return emit(builder, *operands)

        # numba reads the number of operands from the typing function's signature.
        by_arity = {
            1: lambda _, a: (result_type(a), generate),
            2: lambda _, a, b: (result_type(a, b), generate),
            3: lambda _, a, b, c: (result_type(a, b, c), generate),
            5: lambda _, a, b, c, d, e: (result_type(a, b, c, d, e), generate),
        }
        return intrinsic(by_arity[arity])

    return decorate


def emit_variable(builder: Any, initial: Any) -> Any:
    """The address of a new local variable."""
    return cgutils.alloca_once_value(builder, initial)  # type: ignore[no-untyped-call]


@contextmanager
def emit_loop(builder: Any, start: Any, stop: Any, step: int) -> Iterator[Any]:
    """What is emitted inside runs for each index of `range(start, stop, step)`."""
    with cgutils.for_range_slice(builder, start, stop, start.type(step)) as (index, _):
        yield index
