"""How well found notes agree with a recording's labels."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import spearmanr

from benchmarks.studies.sound_notes.recordings import Recording
from benchmarks.studies.sound_notes.scores import is_on_top
from surprise_live import Engine

FOUND = np.dtype([("time", "f8"), ("pitch", "f8"), ("arrived", "f8"), ("confidence", "f8")])


class Agreement(NamedTuple):
    found: np.ndarray  # Of FOUND.
    is_right: np.ndarray  # For each found note.
    labelled: int
    delays: np.ndarray  # Seconds from a label's onset until its note arrived.

    @property
    def precision(self) -> float:
        return self.is_right.sum() / max(len(self.found), 1)

    @property
    def recall(self) -> float:
        return self.is_right.sum() / self.labelled

    @property
    def f1(self) -> float:
        return 2 * self.is_right.sum() / (len(self.found) + self.labelled)


def agreement(recordings: list[Recording], finds: list[np.ndarray], tolerance: float) -> Agreement:
    """Pooled over recordings. A note is right if it has a label of its own within 50 cents."""
    judged, is_right, delays, labelled = [], [], [], 0
    for (_, notes, start), found in zip(recordings, finds, strict=True):
        notes, found = notes[notes[:, 0] >= start], found[found["time"] >= start - 1e-9]
        ours, theirs = _pairs(found, notes, tolerance, 0.5)
        judged.append(found)
        is_right.append(np.isin(np.arange(len(found)), ours))
        delays.append(found["arrived"][ours] - notes[theirs, 0])
        labelled += len(notes)
    return Agreement(*map(np.concatenate, (judged, is_right)), labelled, np.concatenate(delays))


def surprisal_correlation(
    recordings: list[Recording], finds: list[np.ndarray], tolerance: float
) -> float:
    """Spearman's rho between the melody model's surprisal of found notes and of their labels.

    Each side is scored as it stands, with its own missing and extra notes. They are then paired
    by onset alone, so a wrong pitch counts. A labelled double stop counts as its top note.
    """
    pairs = []
    for (_, notes, start), found in zip(recordings, finds, strict=True):
        notes = notes[is_on_top(notes[:, 0], notes[:, 2])]
        ours, theirs = _pairs(found, notes, tolerance, np.inf)
        heard = _surprisals(found["time"], found["pitch"].round())[ours]
        true = _surprisals(notes[:, 0], _in_own_tuning(notes[:, 2]))[theirs]
        pairs.append(np.stack([heard, true], axis=1)[notes[theirs, 0] >= start])
    return spearmanr(np.concatenate(pairs)).statistic


def _pairs(found: np.ndarray, notes: np.ndarray, seconds: float, semitones: float):
    """Indices of the most pairs that can be made, the closest among equals."""
    late = np.abs(found["time"][:, None] - notes[:, 0])
    sharp = np.abs(found["pitch"][:, None] - notes[:, 2])
    fits = (late <= seconds + 1e-9) & (sharp <= semitones)
    ours, theirs = linear_sum_assignment(np.where(fits, late + 0.01 * sharp.clip(0, 1), 1e3))
    return ours[fits[ours, theirs]], theirs[fits[ours, theirs]]


def _in_own_tuning(pitches: np.ndarray) -> np.ndarray:
    """Labels as note numbers, once the whole recording's tuning is taken out."""
    return (pitches - np.angle(np.exp(2j * np.pi * pitches).sum()) / (2 * np.pi)).round()


def _surprisals(times: np.ndarray, pitches: np.ndarray) -> np.ndarray:
    engine = _engine().fork()
    notes = zip(pitches.astype(int).tolist(), times.tolist(), strict=True)
    return np.array([engine.note_on(pitch, time).surprisal for pitch, time in notes])


@cache
def _engine() -> Engine:
    return Engine(harmony=None, all_notes=True)
