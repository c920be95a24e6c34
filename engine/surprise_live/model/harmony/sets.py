"""Sets of pitch classes, as 12-bit numbers with C in the lowest bit: a C major triad is 145."""

import numpy as np

from surprise_live.jit import kernel

SETS = 4096
MEMBERS = (np.arange(SETS)[:, None] >> np.arange(12) & 1).astype(np.float32)  # (SETS, 12)
SIZES = MEMBERS.sum(axis=1).astype(np.int16)

# A shape is a set without its transposition: all twelve major triads have one.
_TRANSPOSITIONS = [(np.arange(SETS) * (SETS + 1) >> step) % SETS for step in range(12)]
SHAPE_OF = np.unique(np.min(_TRANSPOSITIONS, axis=0), return_inverse=True)[1].astype(np.int16)
SHAPES = int(SHAPE_OF.max()) + 1


@kernel
def transpose(classes: int, semitones: int) -> int:
    """The set moved up by any number of semitones: `transpose(0b1, 2)` is `0b100`."""
    return (classes * (SETS + 1) >> (-semitones % 12)) % SETS
