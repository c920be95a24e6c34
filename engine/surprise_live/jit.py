"""The one way that this project compiles a function."""

import hashlib
import logging
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.registry import CPUDispatcher

from surprise_live.linking import linked

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": True,
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_OWN_IMPORT = re.compile(r"^from (surprise_[\w.]+) import (\([^)]*\)|[\w, ]*)", re.MULTILINE)


class _Progress(event.Listener):  # type: ignore[misc]
    """numba tells it of real compiling only, and not of loading from the cache."""

    def __init__(self) -> None:
        self._modules: set[str] = set()

    def on_start(self, started: Any) -> None:
        dispatcher, log = started.data["dispatcher"], logging.getLogger(__name__)
        module = dispatcher.py_func.__module__
        if isinstance(dispatcher, _Kernel) and module not in self._modules:
            if not self._modules:
                log.info("compiling for this computer; later starts are quick")
            self._modules.add(module)
            log.info("  %s", module.partition(".")[2])

    def on_end(self, _ended: Any) -> None:
        return


event.register("numba:compile", _Progress())


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    @cached_property
    def _numba_type_(self) -> Any:
        """What another kernel calls."""
        return linked(self)


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and run without the GIL.

    numba's allocator is switched off, so a kernel that would allocate does not compile.
    Fast math assumes finite numbers: check them before the call.
    """
    compiled = _Kernel(function, targetoptions=_OPTIONS)
    with suppress(RuntimeError):  # No cache folder is writable: compile at every start.
        compiled.enable_caching()
        # numba checks only the kernel's own file, though cached code also holds the kernels and
        # constants of other files. It has no public way to add those. The version is checked
        # before anything is unpickled, which matters when a cached type's module has since gone.
        compiled._cache._cache_file._version = numba.__version__, _fingerprint(function.__module__)
    return cast(Function, compiled)


def specialise(function: Function, *examples: Any) -> Function:
    """Compile a kernel now for arguments like `examples`, and return a direct way in.

    The result skips numba's type checks, which cost as much as a small kernel: only call it with
    arguments of exactly those types.
    """
    dispatcher: Any = function
    return cast(Function, dispatcher.compile(tuple(map(numba.typeof, examples))))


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
