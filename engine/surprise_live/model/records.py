"""Predictors keep their state in NumPy records, so that a fork is one copy."""

import numpy as np
from numpy.typing import NDArray


def copy_records(records: NDArray[np.void]) -> NDArray[np.void]:
    """Copied as bytes: NumPy would go field by field."""
    return np.frombuffer(bytearray(records.view(np.uint8)), records.dtype)
