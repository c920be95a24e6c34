"""The thesis's preprocessing (its section 3.2): strictly monophonic, long enough, and no copies."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from surprise_live.errors import SurpriseError
from surprise_live.events import NoteOff, NoteOn, Tempo
from surprise_live.toolkit.pieces import Melody, MusicFile, open_take, provenance
from surprise_plugins.predictors.running_key import running_keys
from surprise_plugins.predictors.thesis.features import DEFAULT_BEAT

FEWEST_NOTES = 5
STRETCH = 64  # Notes: the length of the melodies that the thesis trained on.
_FINGERPRINT_NOTES = 10


@dataclass(frozen=True, slots=True)
class Line(Melody):
    """A melody with what else the thesis's features need."""

    durations: NDArray[np.float64]
    beat: float
    keys: NDArray[np.int64] | None = None  # See `with_keys`.


def read_line(source: MusicFile) -> Line:
    beat, last_onset = DEFAULT_BEAT, 0.0
    notes: list[tuple[int, float, float]] = []
    held: defaultdict[int, deque[float]] = defaultdict(deque)  # Onsets, by pitch.
    for event in open_take(source).events():
        if isinstance(event, Tempo):
            beat = event.beat
        elif isinstance(event, NoteOn):
            held[event.pitch].append(event.time)
            last_onset = event.time
        elif isinstance(event, NoteOff) and held[event.pitch]:
            notes.append((event.pitch, held[event.pitch].popleft(), event.time))
    notes += [(pitch, onset, last_onset + beat) for pitch in held for onset in held[pitch]]
    if len(notes) < FEWEST_NOTES:
        raise SurpriseError(f"fewer than {FEWEST_NOTES} notes")
    pitches, onsets, ends = map(np.array, zip(*sorted(notes, key=lambda n: n[1:]), strict=True))
    if (ends[:-1] > onsets[1:]).any():
        raise SurpriseError("its notes overlap, and the thesis keeps only strict monophony")
    return Line(*provenance(source), pitches, onsets, ends - onsets, beat)


def distinct(lines: Iterable[Line]) -> list[Line]:
    """Without those that open with the same ten pitches and durations as an earlier one."""
    first_seen: dict[tuple[bytes, bytes], Line] = {}
    for line in lines:
        milliseconds = np.rint(1000 * line.durations[:_FINGERPRINT_NOTES] + 1e-6)
        fingerprint = line.pitches[:_FINGERPRINT_NOTES].tobytes(), milliseconds.tobytes()
        first_seen.setdefault(fingerprint, line)
    return list(first_seen.values())


def with_keys(lines: Iterable[Line]) -> list[Line]:
    """Adds the running key at each note, from the finder that will follow it in play."""
    return [
        replace(line, keys=running_keys(line.pitches, line.times)) if line.keys is None else line
        for line in lines
    ]


def stretches(line: Line) -> Iterator[Line]:
    """A long line in parts that each stand as a melody, starting within its first beat."""
    for start in range(0, len(line.pitches) - FEWEST_NOTES + 1, STRETCH):
        part = slice(start, start + STRETCH)
        origin = line.times[start] // line.beat * line.beat if start else 0
        yield replace(
            line,
            pitches=line.pitches[part],
            times=line.times[part] - origin,
            durations=line.durations[part],
            keys=None if line.keys is None else line.keys[part],
        )
