"""Our finder and its peers, each as a function from sound to an array of FOUND."""

import numpy as np

from benchmarks.studies.sound_notes.material import frames_of
from benchmarks.studies.sound_notes.measures import FOUND
from surprise_live.events import Instrument, NoteOn
from surprise_live.model.store import ModelFile
from surprise_live.sound.notes import NoteFinder
from surprise_live.sound.notes.network import FITTED, Network
from surprise_live.sound.notes.onsets import FRAME_SECONDS, RULES, Onsets
from surprise_live.sound.notes.tuning import Tuning

PEERS_RATE = 44_100  # The recordings' own.
_AUBIO_HOP = 256
_AUBIO_LAG = 0.06  # It gives no onset, so a note is dated this long before it arrives.


def ours(sound: np.ndarray, instrument: Instrument) -> np.ndarray:
    finder = NoteFinder(instrument)
    notes = [event for event in finder.hear(sound) + finder.finish() if isinstance(event, NoteOn)]
    return np.array([(on.time, on.pitch, on.arrived, on.confidence) for on in notes], FOUND)


def ours_unrounded(sound: np.ndarray, instrument: Instrument) -> np.ndarray:
    """The same notes with their pitches as measured, which events do not carry."""
    network, tuning, found = Network(ModelFile.load(FITTED), instrument), Tuning(), []
    onsets = Onsets(RULES[instrument], network.beliefs)
    for count, frame in enumerate(frames_of(sound), 1):
        network.hear(frame)
        for onset in onsets.call(count * FRAME_SECONDS, tuning.semitones):
            tuning.name(onset.pitch, onset.time)
            found.append((onset.time, onset.pitch, count * FRAME_SECONDS, np.nan))
    return np.array(found, FOUND)


def aubio_notes(sound: np.ndarray) -> np.ndarray:
    """aubio's `notes`, live, with its own command's window and hop."""
    import aubio

    finder, found = aubio.notes("default", 2 * _AUBIO_HOP, _AUBIO_HOP, PEERS_RATE), []
    for end in range(_AUBIO_HOP, len(sound) + 1, _AUBIO_HOP):
        if pitch := finder(sound[end - _AUBIO_HOP : end])[0]:
            found.append((end / PEERS_RATE - _AUBIO_LAG, pitch, end / PEERS_RATE, np.nan))
    return np.array(found, FOUND)


def swift_f0_notes(sound: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """SwiftF0's own notes, which need the whole file; and its median pitch within each label."""
    import swift_f0

    track = swift_f0.SwiftF0(threads=1).detect(sound, PEERS_RATE)
    own = [(note.start, note.pitch_hz) for note in swift_f0.segment_notes(track)]
    spans = np.searchsorted(track.timestamps, labels[:, :2])
    told = [np.median(track.pitch_hz[first : last + 1]) for first, last in spans]
    return _from_hertz(own), _from_hertz(zip(labels[:, 0], told, strict=True))


def _from_hertz(notes) -> np.ndarray:
    rows = [(time, 69 + 12 * np.log2(max(hertz, 1) / 440), np.nan, np.nan) for time, hertz in notes]
    return np.array(rows, FOUND)
