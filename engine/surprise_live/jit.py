"""The one way that this project compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy", "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and run without the GIL.

    numba's allocator is switched off, so a kernel that would allocate does not compile.
    Fast math assumes finite numbers: check them before the call.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # No cache folder is writable: compile at every start.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def specialise(function: Function, *examples: Any) -> Function:
    """Compile a kernel now for arguments like `examples`, and return a direct way in.

    The result skips numba's type checks, which cost as much as a small kernel: only call it with
    arguments of exactly those types.
    """
    dispatcher: Any = function
    return cast(Function, dispatcher.compile(tuple(map(numba.typeof, examples))))
