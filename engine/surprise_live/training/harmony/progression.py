"""The harmonies of a passage, found with hindsight: what the model learns to name in advance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from surprise_live.jit import kernel
from surprise_live.model.harmony.layout import HARMONIES, QUALITIES
from surprise_live.scoring.chords import CHORD_SECONDS
from surprise_live.training.harmony.pieces import Notes

TONES = np.array(
    [
        np.isin((np.arange(12) - root) % 12, tones)
        for tones in QUALITIES.values()
        for root in range(12)
    ]
)  # (HARMONIES, 12)

# A harmony gives nine tenths of its notes to its own tones, and likes its root in the bass.
_SIZES = TONES.sum(axis=1, keepdims=True)
_TONE_FIT = np.log(np.where(TONES, 0.9 / _SIZES, 0.1 / (12 - _SIZES))).T
_BASS_FIT = 0.8 * (np.arange(12)[:, None] == np.arange(HARMONIES) % 12)
_CHANGE_COST = np.repeat([4.0, 4.0, 4.5, 5.0, 5.5, 5.5, 6.0, 6.0, 6.5, 7.0], 12)  # By quality.
_WEIGHT_OF_A_SECOND = 4.0
_HIGHEST_BASS = 60


class Progression(NamedTuple):
    starts: NDArray[np.float64]  # Seconds.
    harmonies: NDArray[np.int64]
    classes: NDArray[np.float64]  # (harmonies, 12): the share of the time that each one sounds.
    basses: NDArray[np.int64]  # Pitch classes.


def sonorities_of(
    notes: Notes,
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]:
    """Each onset's time, its sounding classes as (onsets, 12) of 0 and 1, and its lowest pitch."""
    is_onset = np.diff(notes["start"], prepend=-np.inf) > CHORD_SECONDS
    onsets, first = notes["start"][is_onset], np.cumsum(is_onset) - 1
    after = np.maximum(np.searchsorted(onsets, notes["end"] - 2 * CHORD_SECONDS), first + 1)
    sounding, lowest = np.zeros((len(onsets), 12)), np.full(len(onsets), 127)
    _sound(notes["pitch"].astype(np.int64), first, after, sounding, lowest)
    return onsets, sounding, lowest


def progression_of(notes: Notes) -> Progression:
    """The likeliest run of harmonies, by Viterbi's algorithm over the onsets."""
    onsets, sounding, lowest = sonorities_of(notes)
    seconds = np.diff(onsets, append=onsets[-1] + 0.5).clip(max=1)[:, None]
    bass = np.eye(12)[lowest % 12] * np.where(lowest <= _HIGHEST_BASS, 1, 0.2)[:, None]
    fit = _WEIGHT_OF_A_SECOND * seconds * (sounding @ _TONE_FIT + bass @ _BASS_FIT)
    path = np.empty(len(onsets), np.int64)
    _best_path(fit, path)

    changes = np.flatnonzero(np.diff(path, prepend=-1))
    classes = np.add.reduceat(sounding * seconds, changes) / np.add.reduceat(seconds, changes)
    return Progression(onsets[changes], path[changes], classes, lowest[changes] % 12)


@kernel
def _sound(
    pitches: NDArray[np.int64],
    first: NDArray[np.int64],
    after: NDArray[np.int64],
    sounding: NDArray[np.float64],
    lowest: NDArray[np.int64],
) -> None:
    for note, pitch in enumerate(pitches):
        for onset in range(first[note], after[note]):
            sounding[onset, pitch % 12] = 1
            lowest[onset] = min(lowest[onset], pitch)


@kernel
def _best_path(fit: NDArray[np.float64], path: NDArray[np.int64]) -> None:
    """`fit` (onsets, HARMONIES) becomes the score of the best path that ends at each place."""
    best = 0.0
    for onset in range(len(fit)):
        for harmony in range(HARMONIES):
            changed = best - _CHANGE_COST[harmony]
            fit[onset, harmony] += max(fit[onset - 1, harmony], changed) if onset else changed
        path[onset] = fit[onset].argmax()
        best = fit[onset, path[onset]]
    for onset in range(len(fit) - 2, -1, -1):
        following = path[onset + 1]
        if fit[onset, following] >= fit[onset, path[onset]] - _CHANGE_COST[following]:
            path[onset] = following
