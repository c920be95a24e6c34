"""Notes as people have them in Python: a list, an array or a DataFrame."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import Event
from surprise_live.sources.note_table import read_table
from surprise_live.sources.sheet import GAP, Sheet, WrittenNote

Notes = Iterable[int | Sequence[float]] | NDArray[Any] | Mapping[str, Iterable[Any]]

_SHAPE = "a pitch, or (pitch, time[, duration[, velocity]])"
_MOST_FIELDS = 4


def sheet_of(notes: Notes) -> Sheet:
    """Bare pitches are half a second apart. A note with no duration lasts until the next."""
    if isinstance(notes, Mapping) or hasattr(notes, "columns"):
        table: Any = notes
        names = list(getattr(table, "columns", table))
        rows = enumerate(zip(*(table[name] for name in names), strict=True))
        cells = ((f"row {index}", list(map(str, row))) for index, row in rows)
        return read_table(list(map(str, names)), cells)
    if isinstance(notes, bytes) or not isinstance(notes, Iterable):
        raise ValueError(f"cannot score {type(notes).__name__}; give a path, notes or a DataFrame")
    return Sheet([_parse(note, index) for index, note in enumerate(notes)])


def note_events(notes: Notes) -> list[Event]:
    return [event for event, _ in sheet_of(notes).placed_events()]


def _parse(note: Any, index: int) -> WrittenNote:
    try:
        fields: list[Any] = list(map(float, note if np.ndim(note) else (note, index * GAP)))
        if len(fields) > _MOST_FIELDS:
            raise TypeError
        return WrittenNote(*fields)
    except TypeError:
        raise ValueError(f"note {index} must be {_SHAPE}, not {note!r}") from None
    except ValueError as error:
        raise ValueError(f"note {index}: {error}") from None
