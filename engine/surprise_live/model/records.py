"""Kernels keep their state in NumPy records, so that a fork is one copy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = NDArray[np.void]
Record = Any  # One element of `Records`, whose fields numba shows as attributes.


def copy_records(records: Records) -> Records:
    """Copied as bytes: NumPy would go field by field."""
    return np.frombuffer(bytearray(records.view(np.uint8)), records.dtype)
