"""What an Ensemble sends for a piece, and how that compares with the marked melody."""

from collections.abc import Iterable

import numpy as np

from benchmarks.studies.melody.pieces import Piece
from benchmarks.studies.thesis.statistics import Estimate, bootstrap, pooled_mean
from surprise_live.ensemble import Ensemble
from surprise_live.events import NoteOn
from surprise_live.messages import Note
from surprise_live.model.loading import DEFAULT_MODEL, load_predictor
from surprise_live.scoring import Scoring
from surprise_live.scoring.chords import CHORD_SECONDS

STARTLING_BITS = 8

# A melody note that went out.
SENT = np.dtype(
    [("bits", "f8"), ("confidence", "f8"), ("waited", "?"), ("replaced", "?"), ("right", "?")]
)


def sent_notes(pieces: Iterable[Piece]) -> list[np.ndarray]:
    """For each piece, an array of SENT."""
    unplayed = Ensemble(Scoring(harmony="off"), load_predictor(DEFAULT_MODEL))
    return [_perform(piece, unplayed.afresh()) for piece in pieces]


def share(parts: Iterable[float], wholes: Iterable[float]) -> Estimate:
    """Pooled over notes, and resampled by piece."""
    return bootstrap(pooled_mean, np.array(list(parts)), np.array(list(wholes)))


def f1(pieces: list[Piece], choices: list[np.ndarray]) -> Estimate:
    """Each of `choices` says, of every note that was finally chosen, whether it is right."""
    true = np.array([piece.notes["melody"].sum() for piece in pieces])
    return share((2 * right.sum() for right in choices), true + list(map(len, choices)))


def final_choices(sent: list[np.ndarray]) -> list[np.ndarray]:
    return [notes["right"][~notes["replaced"]] for notes in sent]


def false_alarms(sent: list[np.ndarray]) -> Estimate:
    """Of the notes sent at STARTLING_BITS or more, the share that was then replaced."""
    startling = [notes["replaced"][notes["bits"] >= STARTLING_BITS] for notes in sent]
    return share(map(np.sum, startling), map(len, startling))


def calibration_error(sent: list[np.ndarray]) -> float:
    """The mean gap between confidence and accuracy, over ten equal bands of confidence."""
    notes = np.concatenate(sent)
    notes = notes[~notes["replaced"]]
    bands = np.minimum(notes["confidence"] * 10, 9).astype(int)
    return np.abs(np.bincount(bands, notes["confidence"] - notes["right"])).sum() / len(notes)


def skyline(piece: Piece) -> np.ndarray:
    """Chooses each note with no higher key in its chord or held across it."""
    onset, release, pitch = (piece.notes[field] for field in ("onset", "release", "pitch"))
    later = onset[:, None] + CHORD_SECONDS
    is_covered = (onset <= later) & (release > later) & (pitch > pitch[:, None])
    return piece.notes["melody"][~is_covered.any(axis=1)]


def _perform(piece: Piece, ensemble: Ensemble) -> np.ndarray:
    melody = set(piece.notes[piece.notes["melody"]][["onset", "pitch"]].tolist())
    answers = [(event, ensemble.handle(event)) for event in piece.events()]
    rows = []
    for event, messages in [*answers, (None, ensemble.finish())]:
        cause = (event.time, event.pitch) if isinstance(event, NoteOn) else None
        for note in messages:
            if isinstance(note, Note):
                if note.replaces:
                    rows[-1][3] = True
                key = note.time, note.pitch
                rows.append([note.surprisal, note.confidence, key != cause, False, key in melody])
    return np.array(list(map(tuple, rows)), SENT)
