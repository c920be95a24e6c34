"""A note as each of the twelve possible tonics sees it. Training and playing share this code."""

import math

import numpy as np
from numpy.typing import NDArray

from surprise_live.toolkit.models import kernel

TONICS = 12
# A tonic's inputs: this note's degree, the last note's degree times its length, then these.
_DEGREE, _LAST_DEGREE = 0, 12
_FIRST, _TOGETHER, _LENGTH, _INTERVAL, _HEIGHT, _LOWEST, INPUTS = range(24, 31)
# What is carried from note to note.
_HEARD, _PITCH, _TIME, _GAPS, _PACE, _CENTRE, _FLOOR, _MEMORY = range(8)

_TOGETHER_SECONDS = 0.04
_LONGEST_GAP = 4.0
_RECENT_NOTES = 12


def fresh_memory() -> NDArray[np.float64]:
    return np.zeros(_MEMORY)


@kernel
def describe(
    memory: NDArray[np.float64], pitch: int, time: float, inputs: NDArray[np.float32]
) -> None:
    """Fill `inputs`, of shape (TONICS, INPUTS). Neither transposing nor the tempo changes them."""
    first = memory[_HEARD] == 0
    if first:
        memory[_PITCH] = memory[_CENTRE] = memory[_FLOOR] = pitch
    gap = time - memory[_TIME]
    together = not first and gap < _TOGETHER_SECONDS
    length = 0.0  # Of the last note, in doublings of the recent pace.
    if not (first or together):
        log_gap = math.log2(min(gap, _LONGEST_GAP))
        memory[_GAPS] = min(memory[_GAPS] + 1, _RECENT_NOTES)
        memory[_PACE] += (log_gap - memory[_PACE]) / memory[_GAPS]
        length = log_gap - memory[_PACE]

    for tonic in range(TONICS):
        row = inputs[tonic]
        for index in range(INPUTS):
            row[index] = 0
        row[_DEGREE + (pitch - tonic) % 12] = 1
        row[_LAST_DEGREE + (int(memory[_PITCH]) - tonic) % 12] = length
        row[_FIRST], row[_TOGETHER], row[_LENGTH] = first, together, length
        row[_INTERVAL] = _squash((pitch - memory[_PITCH]) / 6)
        row[_HEIGHT] = _squash((pitch - memory[_CENTRE]) / 8)
        row[_LOWEST] = pitch <= memory[_FLOOR]

    memory[_HEARD] = min(memory[_HEARD] + 1, _RECENT_NOTES)
    memory[_CENTRE] += (pitch - memory[_CENTRE]) / memory[_HEARD]
    memory[_FLOOR] = min(memory[_FLOOR] + 1, pitch)  # It rises, to find the next bass note.
    memory[_PITCH], memory[_TIME] = pitch, time


@kernel
def _squash(x: float) -> float:
    return 2 * x / (1 + abs(x))
