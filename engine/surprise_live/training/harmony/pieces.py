"""Pieces to learn harmony from: every key, with its release, and the pedal."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from surprise_live.errors import SurpriseError
from surprise_live.events import SUSTAIN, SWITCH_ON, Control, Event, NoteOff, NoteOn
from surprise_live.sources.library import MusicFile
from surprise_live.take import open_take
from surprise_live.training.corpus import provenance

NOTE = np.dtype([("start", "f8"), ("end", "f8"), ("pitch", "i2"), ("velocity", "i2")])
Notes = NDArray[np.void]  # Of NOTE, in the order that they start.
Spans = NDArray[np.float64]  # (presses, 2): when the pedal goes down, and when it comes up.

_FEWEST_KEYS = 8
_UNRELEASED_SECONDS = 1.0
_FEWEST_PLAYED_VELOCITIES = 12


@dataclass(frozen=True, slots=True)
class Piece:
    collection: str  # The zip or folder that it came from.
    piece: str
    notes: Notes
    pedal: Spans

    @property
    def pitches(self) -> NDArray[np.int16]:
        return self.notes["pitch"]

    @property
    def is_played(self) -> bool:
        """Whether it has a player's touch, and is not a score."""
        return len(np.unique(self.notes["velocity"])) >= _FEWEST_PLAYED_VELOCITIES


def read_piece(file: MusicFile) -> Piece:
    notes, pedal = notes_and_pedal(open_take(file).events())
    if len(notes) < _FEWEST_KEYS:
        raise SurpriseError(f"fewer than {_FEWEST_KEYS} notes")
    return Piece(*provenance(file), notes, pedal)


def notes_and_pedal(events: Iterable[Event]) -> tuple[Notes, Spans]:
    notes: list[list[float]] = []
    presses: list[list[float]] = []
    held: dict[tuple[int, int], list[list[float]]] = {}
    for event in events:
        if isinstance(event, NoteOn):
            note = [event.time, event.time + _UNRELEASED_SECONDS, event.pitch, event.velocity]
            notes.append(note)
            held.setdefault((event.channel, event.pitch), []).append(note)
        elif isinstance(event, NoteOff) and held.get((event.channel, event.pitch)):
            held[event.channel, event.pitch].pop(0)[1] = event.time
        elif isinstance(event, Control) and event.controller == SUSTAIN:
            is_down = bool(presses) and presses[-1][1] == np.inf
            if event.value >= SWITCH_ON and not is_down:
                presses.append([event.time, np.inf])
            elif event.value < SWITCH_ON and is_down:
                presses[-1][1] = event.time
    return np.array(list(map(tuple, notes)), NOTE), np.array(presses).reshape(-1, 2)
