"""When to call a note: at once if the network is sure, and later if it is not."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from surprise_live.jit import kernel, specialise
from surprise_live.sound.notes.network import AGES, Beliefs
from surprise_live.sound.notes.spectrum import HOP, LOWEST, RATE, ROWS

FRAME_SECONDS = HOP / RATE
LONGEST_WAIT = 0.2  # Seconds after its onset. No note is called later,
_GRACE = 0.05  # nor more than this after a rule's patience has run out.
_REACH = 3  # Frames either side of an onset over which its chance is gathered.
_AUDIBLE = 0.03  # Seconds of a note before anything can be said of it.
_SAME_PITCH = 0.6  # Semitones within which two neighbouring rows speak of one note.
_ONE_CHORD = 0.04  # Seconds by which a note may have begun before one that was called earlier.


class Rule(NamedTuple):
    """What a note needs in order to be called. Each bar falls steadily as the note ages."""

    earliest: float  # The age, in seconds, from which it can be called.
    sure: float  # The chance that it needs at that age.
    in_tune: float  # The semitones by which it may be out of tune at that age.
    patience: float  # The age from which any pitch will do.
    likely: float  # The chance that it needs from then on.
    gap: float  # The least seconds between two onsets of a line, or of one key.
    is_line: bool


RULES = {
    "line": Rule(0.045, 0.97, 0.25, patience=0.15, likely=0.55, gap=0.06, is_line=True),
    "voice": Rule(0.095, 0.8, 0.3, patience=0.18, likely=0.5, gap=0.12, is_line=True),
    "keys": Rule(0.035, 0.93, 0.5, patience=0.1, likely=0.6, gap=0.06, is_line=False),
}


class Onset(NamedTuple):
    time: float
    row: int
    pitch: float  # As measured: a fractional MIDI number.
    chance: float


class Onsets:
    """Calls each note once, from the beliefs of one frame after another."""

    def __init__(self, rule: Rule, beliefs: Beliefs) -> None:
        self.rule = rule
        self._beliefs = beliefs
        self._not_before = np.full(ROWS, -np.inf)  # The earliest onset that would be a new note.
        self._oldest = specialise(_oldest, beliefs, self._not_before, 0.0, 0.0, rule)

    def call(self, now: float, tuning: float, *, is_last: bool = False) -> list[Onset]:
        """`now` is the end of the frame, and `tuning` the player's, in semitones above concert.

        At the last frame, waiting would tell no more.
        """
        rule = self.rule
        called: list[Onset] = []
        if is_last:
            rule = rule._replace(earliest=_AUDIBLE, sure=rule.likely, in_tune=0.5)
        while True:
            onset = Onset(*self._oldest(self._beliefs, self._not_before, now, tuning, rule))
            if onset.row < 0:
                return called
            called.append(onset)
            is_same = np.abs(self._beliefs.pitches - onset.pitch) < _SAME_PITCH
            is_same[onset.row] = True
            bars = np.where(is_same | rule.is_line, rule.gap, -_ONE_CHORD) + onset.time
            np.maximum(self._not_before, bars, out=self._not_before)


@kernel
def _oldest(
    beliefs: Beliefs,
    not_before: NDArray[np.float64],
    now: float,
    tuning: float,
    rule: Rule,
) -> tuple[float, int, float, float]:
    """The fields of the Onset to call next, with a row of -1 if there is none."""
    best, best_rank = (0.0, -1, 0.0, 0.0), -1.0
    for row in range(ROWS):
        # A pitch between two rows shares its chance between them.
        pitch = np.float64(beliefs.pitches[row])
        other = min(max(row + (1 if pitch > LOWEST + row else -1), 0), ROWS - 1)
        is_shared = other != row and abs(beliefs.pitches[other] - pitch) < _SAME_PITCH
        ages = int(min((now - not_before[row]) / FRAME_SECONDS + 0.5, AGES))
        peak = 0
        for age in range(ages):
            if beliefs.began[row, age] > beliefs.began[row, peak]:
                peak = age
        own = shared = frames = 0.0
        for age in range(max(peak - _REACH, 0), min(peak + _REACH + 1, ages)):
            own += beliefs.began[row, age]
            shared += beliefs.began[other, age] * is_shared
            frames += beliefs.began[row, age] * (age + 0.5)
        if own <= shared or own < 0.1:
            continue
        waited, chance = frames / own * FRAME_SECONDS, min(own + shared, 1.0)
        pitch += (beliefs.pitches[other] - pitch) * shared / (own + shared)
        ripeness = min((waited - rule.earliest) / (rule.patience - rule.earliest), 1.0)
        is_ready = (
            rule.earliest <= waited <= min(rule.patience + _GRACE, LONGEST_WAIT)
            and chance >= rule.sure + (rule.likely - rule.sure) * ripeness
            and abs((pitch - tuning + 0.5) % 1 - 0.5)
            <= rule.in_tune + (0.5 - rule.in_tune) * ripeness**2
        )
        rank = waited + _ONE_CHORD * chance  # Of notes that began together, the surest is first.
        if is_ready and rank > best_rank:
            best, best_rank = (now - waited, row, pitch, chance), rank
    return best
