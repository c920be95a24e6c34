"""A list of notes, as people write them in Python, turned into events."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES, Event, NoteOff, NoteOn

Notes = Iterable[int | Sequence[float]] | NDArray[Any]

_GAP = 0.5
_VELOCITY = 80
_SHAPE = "a pitch, or (pitch, time[, duration[, velocity]])"


def note_events(notes: Notes) -> list[Event]:
    """Bare pitches are half a second apart. A note with no duration lasts until the next."""
    parsed = [_parse(note, index) for index, note in enumerate(notes)]
    parsed.sort(key=lambda note: note[0].time)
    onsets = sorted({key.time for key, _ in parsed})
    following = dict(pairwise(onsets))
    events: list[Event] = []
    for key, duration in parsed:
        end = following.get(key.time, key.time + _GAP) if duration is None else key.time + duration
        events += key, NoteOff(end, key.pitch)
    # Stable, so at one instant earlier notes end before later ones start. Rounded, so that this
    # still holds for a repeated pitch when 0.1 + 0.2 comes out later than 0.3.
    for event in events:
        event.time = round(event.time, 9)
    return sorted(events, key=lambda event: event.time)


def _parse(note: Any, index: int) -> tuple[NoteOn, float | None]:
    try:
        return _key(*map(float, note if np.ndim(note) else (note, index * _GAP)))
    except TypeError:
        raise ValueError(f"note {index} must be {_SHAPE}, not {note!r}") from None
    except ValueError as error:
        raise ValueError(f"note {index}: {error}") from None


def _key(
    pitch: float, time: float, duration: float | None = None, velocity: float = _VELOCITY
) -> tuple[NoteOn, float | None]:
    if pitch not in range(PITCHES):
        raise ValueError(f"pitch must be a whole number from 0 to 127, not {pitch:g}")
    if velocity not in range(1, 128):
        raise ValueError(f"velocity must be from 1 to 127, not {velocity:g}")
    if not (0 <= time < math.inf and 0 <= (duration or 0) < math.inf):
        raise ValueError("time and duration must be 0 seconds or more")
    return NoteOn(time, int(pitch), int(velocity)), duration
