"""Our finder and its peers, each as a function from sound to an array of FOUND."""

import numpy as np

from benchmarks.studies.sound_notes.measures import FOUND
from surprise_live.events import NoteOn
from surprise_live.sound.notes import Instrument, NoteFinder

PEERS_RATE = 44_100  # The recordings' own.
_AUBIO_HOP = 256
_AUBIO_LAG = 0.06  # It gives no onset, so a note is dated this long before it arrives.


def ours(sound: np.ndarray, instrument: Instrument) -> np.ndarray:
    finder = NoteFinder(instrument)
    notes = [event for event in finder.hear(sound) + finder.finish() if isinstance(event, NoteOn)]
    return np.array([(on.time, on.pitch, on.arrived, on.confidence) for on in notes], FOUND)


def aubio_notes(sound: np.ndarray) -> np.ndarray:
    """aubio's `notes`, live, as its own command runs it."""
    import aubio

    finder, found = aubio.notes("default", 2 * _AUBIO_HOP, _AUBIO_HOP, PEERS_RATE), []
    for end in range(_AUBIO_HOP, len(sound) + 1, _AUBIO_HOP):
        if pitch := finder(sound[end - _AUBIO_HOP : end])[0]:
            found.append((end / PEERS_RATE - _AUBIO_LAG, pitch, end / PEERS_RATE, np.nan))
    return np.array(found, FOUND)


def swift_f0_notes(sound: np.ndarray) -> np.ndarray:
    """SwiftF0 and its own segmenting, which needs the whole file. Pitches are fractional."""
    import swift_f0

    notes = swift_f0.segment_notes(swift_f0.SwiftF0(threads=1).detect(sound, PEERS_RATE))
    pitches = 69 + 12 * np.log2([note.pitch_hz / 440 for note in notes])
    rows = [(note.start, pitch, np.nan, np.nan) for note, pitch in zip(notes, pitches, strict=True)]
    return np.array(rows, FOUND)
