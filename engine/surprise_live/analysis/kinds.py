"""Each kind of row: what must be heard for it, its columns, and its summary."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import asdict

from surprise_live.analysis import rows
from surprise_live.analysis.hearing import Hearing
from surprise_live.events import PITCHES, Event

Record = dict[str, Any]
Columns = Mapping[str, type]  # With the type of each one's array.

FRAMES = "frames"

_INT, _FLOAT, _TEXT, _ANY = np.int64, np.float64, np.str_, np.object_


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What is worked out besides the signals, which need everything."""

    melody: bool = False
    harmony: bool = False
    chords: bool = True  # With harmony.
    tracker: bool = True
    outlook: bool = False  # The melody's timing entropy.
    memories: bool = False  # And each of its model's memories alone.


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: str
    needs: Needs
    records: Callable[[Hearing, Iterable[Event]], Iterator[Record]]
    columns: Columns
    last_columns: Columns = field(default_factory=dict)  # After the models and the signals.
    means: Sequence[str]  # A summary's `mean_COLUMN`, and `weighted_COLUMN` by duration.
    distribution: int = 0  # The length of a record's `next`, if it has one.
    places: Columns = field(default_factory=dict)  # Last of all, for a score.


def _notes(hearing: Hearing, events: Iterable[Event]) -> Iterator[Record]:
    for row in rows.note_rows(hearing, hearing.messages(events)):
        record = asdict(row.note)
        record["duration"], record["signals"] = row.duration, row.signals
        record["next"], record["place"] = row.after and row.after.probabilities, row.place
        if row.outlook:
            record |= row.outlook.columns(row.note)
        yield record


def _keys(hearing: Hearing, events: Iterable[Event]) -> Iterator[Record]:
    for row in rows.key_rows(hearing, hearing.heard(events)):
        record = asdict(row.key)
        record["duration"], record["signals"] = row.duration, row.signals
        record["is_melody"], record["place"] = row.is_melody, row.place
        yield record


def _chords(hearing: Hearing, events: Iterable[Event]) -> Iterator[Record]:
    for row in rows.chord_rows(hearing, hearing.heard(events)):
        record = asdict(row.chord)
        record["next_chord"], record["next_chord_probability"] = row.chord.next_chords[0]
        record["next"], record["signals"] = row.chord.next_chroma, row.signals
        record["place"] = row.place
        yield record


def frames(rate: float) -> Kind:
    def records(hearing: Hearing, events: Iterable[Event]) -> Iterator[Record]:
        for row in rows.frame_rows(hearing, events, rate):
            yield {"time": row.time, "voice": row.voice, "signals": row.signals}

    columns: Columns = {"time": _FLOAT, "voice": _ANY}
    return Kind(name=FRAMES, needs=Needs(), records=records, columns=columns, means=())


_BAR: Columns = {"bar": _FLOAT, "beat": _FLOAT}
_PLACE: Columns = {**_BAR, "part": _ANY, "spelling": _ANY}
_WEIGHTED = "mean_surprisal", "mean_entropy", "weighted_surprisal", "weighted_entropy"

NOTES = Kind(
    name="notes",
    needs=Needs(melody=True, outlook=True),
    records=_notes,
    columns={
        "index": _INT,
        "time": _FLOAT,
        "pitch": _INT,
        "velocity": _INT,
        "surprisal": _FLOAT,
        "probability": _FLOAT,
        "entropy": _FLOAT,
        "timing_surprisal": _FLOAT,
        "position": _INT,
        "voice": _ANY,
    },
    last_columns={"confidence": _FLOAT, "duration": _FLOAT, "timing_entropy": _FLOAT},
    means=(*_WEIGHTED, "mean_timing_surprisal"),
    distribution=PITCHES,
    places=_PLACE,
)
KEYS = Kind(
    name="keys",
    needs=Needs(harmony=True, chords=False),
    records=_keys,
    columns={
        "time": _FLOAT,
        "pitch": _INT,
        "velocity": _INT,
        "surprisal": _FLOAT,
        "entropy": _FLOAT,
        "is_melody": np.bool_,
        "duration": _FLOAT,
        "joins": np.bool_,
        "voice": _ANY,
    },
    last_columns={"confidence": _FLOAT},
    means=_WEIGHTED,
    places=_PLACE,
)
CHORDS = Kind(
    name="chords",
    needs=Needs(harmony=True, tracker=False),
    records=_chords,
    columns={
        "time": _FLOAT,
        "pitches": list,
        "name": _TEXT,
        "surprisal": _FLOAT,
        "entropy": _FLOAT,
        "rarity": _FLOAT,
        "next_entropy": _FLOAT,
        "next_chord": _TEXT,
        "next_chord_probability": _FLOAT,
        "voice": _ANY,
    },
    means=("mean_surprisal", "mean_entropy", "mean_rarity"),
    distribution=12,
    places=_BAR,
)
KINDS = {kind.name: kind for kind in (NOTES, KEYS, CHORDS)}
