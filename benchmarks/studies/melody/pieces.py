"""Pieces with their melody marked: the corpora that the tracker is fitted on, and its test set."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.paths import DATA, results
from surprise_live.events import SUSTAIN, SWITCH_ON, Control, Event, NoteOff, NoteOn
from surprise_live.scoring.echoes import DOUBLE_SECONDS
from surprise_live.sources.library import MusicFile, find_files
from surprise_live.take import open_take

NOTE = np.dtype(
    [("onset", "f8"), ("release", "f8"), ("pitch", "i8"), ("velocity", "i8"), ("melody", "?")]
)
PEDAL, UP, DOWN = range(3)  # Kinds of event, in their order at one instant.
TRUTH = DATA / "test" / "melody-truth.zip"
CORPORA = {
    "songs": ["pop-pop909"],
    "lieder": ["classical-lieder"],
    "hymns": ["hymn-freehymns", "hymn-openhymnal"],
    "piano": ["classical-chopin"],
}
NO_PEDAL = np.zeros((0, 2))
_LONG_REST = 3.0  # Seconds.


@dataclass(frozen=True)
class Piece:
    notes: np.ndarray  # Of NOTE, in the order that the keys go down.
    pedal: np.ndarray  # Rows of a time, then 1 for down or 0 for up.

    def timeline(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each event's time, its kind, and its note's index or the pedal's position."""
        notes, pedal = self.notes, self.pedal
        times = np.concatenate([pedal[:, 0], notes["release"], notes["onset"]])
        kinds = np.repeat([PEDAL, UP, DOWN], [len(pedal), len(notes), len(notes)])
        values = np.concatenate([pedal[:, 1].astype(int), *[np.arange(len(notes))] * 2])
        order = np.argsort(times, kind="stable")[: np.isfinite(times).sum()]
        return times[order], kinds[order], values[order]

    def events(self) -> Iterator[Event]:
        notes = self.notes[["pitch", "velocity"]].tolist()
        for time, kind, value in zip(*(column.tolist() for column in self.timeline()), strict=True):
            if kind == PEDAL:
                yield Control(time, SUSTAIN, 127 * value)
            else:
                yield NoteOff(time, notes[value][0]) if kind == UP else NoteOn(time, *notes[value])


def read_piece(events: Iterable[Event]) -> Piece:
    """The notes on the first channel are marked as melody."""
    notes, pedal, held = [], [], defaultdict(list)
    for event in events:
        if isinstance(event, NoteOff) and held[event.channel, event.pitch]:
            held[event.channel, event.pitch].pop(0)[1] = event.time
        elif isinstance(event, NoteOn):
            notes.append([event.time, np.inf, event.pitch, event.velocity, event.channel == 1])
            held[event.channel, event.pitch].append(notes[-1])
        elif isinstance(event, Control) and event.controller == SUSTAIN:
            pedal.append((event.time, event.value >= SWITCH_ON))
    return Piece(np.array(list(map(tuple, notes)), NOTE), np.reshape(pedal, (-1, 2)))


def read_truth() -> dict[str, Piece]:
    """The test set, by name. Each name starts with `vienna4x22/` or `pop909/`."""
    sources = [source for source in find_files([TRUTH]) if source.member.endswith(".mid")]
    return {source.member: _read_labelled(source) for source in sources}


def read_corpus(corpus: str, *, validation: bool) -> list[Piece]:
    """A tenth of the files, chosen by name, are for validation."""
    pieces = []
    for archive in CORPORA[corpus]:
        with _parsed(archive) as arrays:
            names = [name.removesuffix(".notes") for name in arrays if name.endswith(".notes")]
            pieces += [
                Piece(arrays[f"{name}.notes"], arrays[f"{name}.pedal"])
                for name in names
                if (zlib.crc32(name.encode()) % 10 == 0) == validation
            ]
    return pieces


def passages(piece: Piece) -> Iterator[Piece]:
    """The stretches between the melody's long rests, in which some other part would be the tune."""
    notes, tune = piece.notes, piece.notes[piece.notes["melody"]]
    breaks = np.flatnonzero(tune["onset"][1:] - tune["release"][:-1] > _LONG_REST) + 1
    for stretch in np.split(tune, breaks):
        if len(stretch) >= 24:
            start, end = stretch["onset"][0], stretch["release"][-1]
            yield Piece(notes[(start <= notes["onset"]) & (notes["onset"] < end)], piece.pedal)


def with_outline(piece: Piece) -> Piece:
    """For music that has no singer: the melody is the upper edge of the right hand."""
    notes = piece.notes.copy()
    onset, release, pitch = (notes[field] for field in ("onset", "release", "pitch"))
    later, higher = onset - onset[:, None], pitch - pitch[:, None]
    is_near = np.abs(later) < 0.3
    is_held = (later < 0) & (release > onset[:, None] + 0.1)
    is_covered = (higher > 0) & (np.abs(later) < 0.05) | (higher > 7) & (is_near | is_held)
    notes["melody"] = ~is_covered.any(axis=1) & (pitch >= max(60, np.median(pitch)))
    return Piece(notes, piece.pedal)


def on_one_keyboard(notes: np.ndarray) -> np.ndarray:
    """Parts that strike a key together share it, and a key comes up before it is struck again."""
    notes = notes[np.lexsort((notes["onset"], notes["pitch"]))]
    is_double = (np.diff(notes["pitch"]) == 0) & (np.diff(notes["onset"]) <= DOUBLE_SECONDS)
    first = np.flatnonzero(is_double)
    notes = np.delete(notes, first + notes["melody"][first])
    again = np.flatnonzero(np.diff(notes["pitch"]) == 0)
    notes["release"][again] = np.minimum(notes["release"][again], notes["onset"][again + 1])
    return notes[np.argsort(notes["onset"], kind="stable")]


def _read_labelled(source: MusicFile) -> Piece:
    piece = read_piece(open_take(source).events())
    with zipfile.ZipFile(source.path) as archive:
        table = archive.read(source.member.removesuffix("mid") + "csv").decode().splitlines()
    onsets, pitches, labels = np.loadtxt(table, delimiter=",", skiprows=1, unpack=True)
    np.testing.assert_array_equal(piece.notes["pitch"], pitches)
    np.testing.assert_allclose(piece.notes["onset"], onsets, atol=1e-4)
    piece.notes["melody"] = labels
    return piece


def _parsed(archive: str) -> np.lib.npyio.NpzFile:
    """Parsing is slow, so it is done once."""
    path = results("melody") / f"{archive}.npz"
    if not path.exists():
        arrays = {}
        for source in find_files([DATA / "polyphonic" / "train" / f"{archive}.zip"]):
            piece = read_piece(open_take(source).events())
            notes = piece.notes if archive in CORPORA["songs"] else _with_top_line(piece.notes)
            arrays[f"{source.member}.notes"] = notes[np.isfinite(notes["release"])]
            arrays[f"{source.member}.pedal"] = piece.pedal
        np.savez(path, **arrays)
    return np.load(path)


def _with_top_line(notes: np.ndarray) -> np.ndarray:
    """Where the first part has chords or inner voices, only its top is the melody."""
    notes = notes[np.lexsort((-notes["pitch"], notes["onset"]))]
    top, until = 0, -np.inf
    for index, (onset, release, pitch, _, is_first_part) in enumerate(notes.tolist()):
        if is_first_part and pitch < top and onset < until:
            notes["melody"][index] = False
        elif is_first_part:
            top, until = pitch, max((onset + 3 * release) / 4, release - 0.1)
    return notes
