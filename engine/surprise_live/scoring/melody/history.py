"""What the tracker remembers of the playing: the latest keys, and its usual pitch and velocity."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from surprise_live.jit import kernel

CHORD_SECONDS = 0.035
_ROUNDING = 1e-9
_LONG_AGO = 60.0  # Seconds: the age of whatever has not happened yet.

Records = NDArray[np.void]
Record = Any  # One element of `Records`, whose fields numba shows as attributes.

# The latest keys are kept newest first. A place that is not yet filled has a velocity of 0.
KEYS = 24
KEY = np.dtype(
    [
        ("onset", "f8"),
        ("release", "f8"),  # Meaningless while `held`.
        ("pitch", "i2"),
        ("velocity", "i2"),
        ("melody", "?"),  # The verdict on it.
        ("held", "?"),
        ("lifted", "?"),  # Its release was heard, and not inferred from the key being struck again.
    ],
    align=True,
)

# A habit is a running mean and mean deviation, over about this many keys.
_HABIT_KEYS = 200
MEAN, DEVIATION, COUNT = range(3)


@kernel
def remember(keys: Records, pitch: int, time: float, velocity: int, melody: bool) -> None:
    for place in range(KEYS - 1, 0, -1):
        keys[place] = keys[place - 1]
    key: Record = keys[0]
    key.onset, key.pitch, key.velocity = time, pitch, velocity
    key.melody, key.held, key.lifted = melody, True, False


@kernel
def release(keys: Records, pitch: int, time: float, lifted: bool) -> None:
    key: Record
    for key in keys:
        if key.held and key.pitch == pitch:
            key.held, key.release, key.lifted = False, time, lifted
            return


@kernel
def form_habit(habit: NDArray[np.float64], value: int) -> None:
    habit[COUNT] = min(habit[COUNT] + 1, _HABIT_KEYS)
    habit[MEAN] += (value - habit[MEAN]) / habit[COUNT]
    habit[DEVIATION] += (abs(value - habit[MEAN]) - habit[DEVIATION]) / habit[COUNT]


@kernel
def age(key: Record, time: float) -> float:
    """Seconds since the key went down."""
    return _since(key.onset, time) if key.velocity else _LONG_AGO


@kernel
def rest(key: Record, time: float) -> float:
    """Seconds since the key came up."""
    if key.held:
        return 0.0
    return _since(key.release, time) if key.velocity else _LONG_AGO


@kernel
def is_within(key: Record, time: float, seconds: float) -> bool:
    return age(key, time) <= seconds + _ROUNDING


@kernel
def in_chord(key: Record, time: float) -> bool:
    """Whether a key going down now makes a chord with this one."""
    return is_within(key, time, CHORD_SECONDS) if key.held else False


@kernel
def _since(then: float, now: float) -> float:
    return min(max(now - then, 0.0), _LONG_AGO)
