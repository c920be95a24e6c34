"""The one way that this project compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and run without the GIL.

    numba's allocator is switched off, so a kernel that would allocate does not compile.
    Fast math assumes finite numbers: check them before the call.
    """
    return _compile(function, fastmath=True)


def exact_kernel(function: Function) -> Function:
    """A kernel whose sums are added in the order written.

    Given a free hand, LLVM orders a long sum one way when it has just compiled it and another way
    from the cache, and a first run would differ from later ones in the last digit.
    """
    return _compile(function, fastmath={"nnan", "ninf", "nsz"})


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, fastmath=fastmath, **_OPTIONS)(function))
    except RuntimeError:  # No cache folder is writable: compile at every start.
        return cast(Function, numba.njit(fastmath=fastmath, **_OPTIONS)(function))


def specialise(function: Function, *examples: Any) -> Function:
    """Compile a kernel now for arguments like `examples`, and return a direct way in.

    The result skips numba's type checks, which cost as much as a small kernel: only call it with
    arguments of exactly those types.
    """
    dispatcher: Any = function
    return cast(Function, dispatcher.compile(tuple(map(numba.typeof, examples))))
