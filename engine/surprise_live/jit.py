"""The one way that this project compiles a function."""

import hashlib
import logging
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
_OWN_IMPORT = re.compile(r"^from (surprise_[\w.]+) import (\([^)]*\)|[\w, ]*)", re.MULTILINE)


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """numba tells it of real compiling only, and not of loading from the cache."""

    has_begun = False

    def on_start(self, _event: object) -> None:
        if not self.has_begun:
            self.has_begun = True
            logging.getLogger(__name__).info("compiling for this computer; later starts are quick")

    def on_end(self, _event: object) -> None:
        return


event.register("numba:compile", _FirstCompilation())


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


def specialise(function: Function, *examples: Any) -> Function:
    """Compile a kernel now for arguments like `examples`, and return a direct way in.

    The result skips numba's type checks, which cost as much as a small kernel: only call it with
    arguments of exactly those types.
    """
    dispatcher: Any = function
    return cast(Function, dispatcher.compile(tuple(map(numba.typeof, examples))))


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    try:
        compiled = numba.njit(cache=True, fastmath=fastmath, **_OPTIONS)(function)
    except RuntimeError:  # No cache folder is writable: compile at every start.
        return cast(Function, numba.njit(fastmath=fastmath, **_OPTIONS)(function))
    # numba checks only the kernel's own file, though cached code also holds the kernels and
    # constants of other files. It has no public way to add those. The version is checked before
    # anything is unpickled, which matters when a cached type's module has since gone.
    compiled._cache._cache_file._version = numba.__version__, _fingerprint(function.__module__)
    return cast(Function, compiled)


@cache
def _fingerprint(module: str) -> bytes:
    """A hash of a loaded module's source, and of every module of ours that it rests on."""
    source = Path(sys.modules[module].__file__ or "").read_text("utf-8")
    digest = hashlib.sha256(source.encode())
    for origin, names in _OWN_IMPORT.findall(source):
        for name in re.findall(r"\w+", names):
            submodule = f"{origin}.{name}"
            digest.update(_fingerprint(submodule if submodule in sys.modules else origin))
    return digest.digest()
