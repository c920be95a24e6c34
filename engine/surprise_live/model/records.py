"""The state that kernels work on, and how it is copied, shared and pickled.

It is kept in NumPy records, so that a fork is one copy.
"""

from types import BuiltinFunctionType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Records = NDArray[np.void]
Record = Any  # One element of `Records`, whose fields numba shows as attributes.


def copy_records(records: Records) -> Records:
    """Copied as bytes: NumPy would go field by field."""
    return np.frombuffer(bytearray(records.view(np.uint8)), records.dtype)


def read_only(array: NDArray[np.float64]) -> NDArray[np.float64]:
    """The same array, which forks can now share: NumPy refuses to write into it.

    A kernel called through `jit.specialise` does not look at the flag, and can still fill it.
    """
    array.setflags(write=False)
    return array


class UsesKernels:
    """Lets an object that holds results of `jit.specialise` be pickled, with its state.

    Machine code is left out of the pickle, and `_specialise` finds it again in the new process.
    """

    def _specialise(self) -> None:
        """Set every attribute that holds a specialised kernel."""

    def __copy__(self) -> Self:
        """Without this, `copy.copy` would go the slow way, through the two methods below."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def __getstate__(self) -> tuple[dict[str, Any], list[str]]:
        kept = {
            name: value
            for name, value in vars(self).items()
            if not isinstance(value, BuiltinFunctionType)
        }
        arrays = {name: value for name, value in kept.items() if isinstance(value, np.ndarray)}
        return kept, [name for name, array in arrays.items() if not array.flags.writeable]

    def __setstate__(self, state: tuple[dict[str, Any], list[str]]) -> None:
        kept, locked = state
        vars(self).update(kept)
        for name in locked:  # Only pickle's protocol 5 keeps the flag.
            read_only(kept[name])
        self._specialise()
