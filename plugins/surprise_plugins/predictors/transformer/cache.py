"""The keys and values of recent notes, in a buffer that forks share until they part ways."""

from typing import NamedTuple

import numpy as np

from surprise_live.toolkit.models import Floats
from surprise_plugins.predictors.transformer.sizes import REACH

_ROOM = 2 * REACH


class Cache(NamedTuple):
    """Rows are written once and never changed, so a fork need not copy them."""

    rows: Floats  # (_ROOM, layers, 2 * width), oldest first.
    unclaimed: set[int]
    end: int

    @classmethod
    def empty(cls, layers: int, width: int) -> "Cache":
        """It has no room, so that each fork of it makes its own."""
        return cls(np.empty((0, layers, 2 * width), np.float32), set(), 0)

    def extended(self) -> "Cache":
        """With one more row, which is the caller's alone to write."""
        try:
            self.unclaimed.remove(self.end)  # Atomic, so of two threads only one gets the row.
        except KeyError:  # The buffer is full, or another fork has gone on from here.
            kept = self.recent()[1 - REACH :]
            rows = np.empty((_ROOM, *kept.shape[1:]), np.float32)
            rows[: len(kept)] = kept
            return Cache(rows, set(range(len(kept) + 1, _ROOM)), len(kept) + 1)
        return Cache(self.rows, self.unclaimed, self.end + 1)

    def recent(self) -> Floats:
        return self.rows[max(self.end - REACH, 0) : self.end]
