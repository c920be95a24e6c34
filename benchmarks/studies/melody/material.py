"""What the melody tracker is fitted on: labelled pieces, variations of them, and arranged tunes."""

import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.paths import DATA
from surprise_live.events import SUSTAIN, SWITCH_ON, Control, Event, NoteOff, NoteOn
from surprise_live.scoring.melody.history import CHORD_SECONDS
from surprise_live.sources.library import MusicFile, find_files
from surprise_live.take import open_take

NOTE = np.dtype(
    [("onset", "f8"), ("release", "f8"), ("pitch", "i8"), ("velocity", "i8"), ("melody", "?")]
)
PEDAL, UP, DOWN = range(3)  # Kinds of event, in their order at one instant.
TRUTH = DATA / "test" / "melody-truth.zip"
TUNES = ("folk-nottingham", "folk-essen", "hymn-freehymns", "classical-lieder", "jazz-openewld")

# Each accompaniment is a cycle of strokes, and each stroke lists chord tones from the bass up.
_PATTERNS = {
    "block": ([(0, 1, 2)], [(0, 1, 2, 3)], [(0, 2)], [(0, 3)]),
    "bass": ([(0,)], [(0,), (2,)], [(0,), (1,), (2,), (1,)]),
    "repeated": ([(0, 1, 2)] * 4, [(0, 1, 2)] * 2, [(), (0, 1, 2)] * 2),
    "oom-pah": ([(-3,), (0, 1, 2)], [(-3,), (0, 1, 2), (0, 1, 2)], [(0,), (1, 2), (1, 2)]),
    "Alberti": ([(0,), (2,), (1,), (2,)], [(0,), (2,), (1,), (2,)] * 2),
    "broken": ([(0,), (1,), (2,)], [(-3,), (-1,), (0,), (1,), (2,), (1,), (0,), (-1,)]),
}
STYLES = (*_PATTERNS, "chorale")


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
    notes, pedal, held = [], [], {}
    for event in events:
        if isinstance(event, NoteOn | NoteOff) and event.pitch in held:
            held.pop(event.pitch)[1] = event.time
        if isinstance(event, NoteOn):
            held[event.pitch] = [event.time, np.inf, event.pitch, event.velocity, True]
            notes.append(held[event.pitch])
        elif isinstance(event, Control) and event.controller == SUSTAIN:
            pedal.append((event.time, event.value >= SWITCH_ON))
    return Piece(np.array(list(map(tuple, notes)), NOTE), np.reshape(pedal, (-1, 2)))


def read_labelled(source: MusicFile) -> Piece:
    piece = read_piece(open_take(source).events())
    with zipfile.ZipFile(source.path) as archive:
        table = archive.read(source.member.removesuffix("mid") + "csv").decode().splitlines()
    onsets, pitches, labels = np.loadtxt(table, delimiter=",", skiprows=1, unpack=True)
    np.testing.assert_array_equal(piece.notes["pitch"], pitches)
    np.testing.assert_allclose(piece.notes["onset"], onsets, atol=1e-4)
    piece.notes["melody"] = labels
    return piece


def read_tunes(each: int) -> list[np.ndarray]:
    """Up to `each` tunes, evenly spaced, from each of several training sets."""
    sets = [find_files([DATA / "train" / f"{name}.zip"]) for name in TUNES]
    sources = [source for found in sets for source in found[:: -(-len(found) // each)]]
    tunes = [read_piece(open_take(source).events()).notes[:64] for source in sources]
    return [tune for tune in tunes if len(tune) >= 24]


def shuffled(piece: Piece, random: np.random.Generator) -> Piece:
    """Simultaneous keys in any order. The order in a file can give its melody track away."""
    notes = piece.notes
    return replace(piece, notes=notes[np.lexsort((random.random(len(notes)), notes["onset"]))])


def flattened(piece: Piece) -> Piece:
    notes = piece.notes.copy()
    notes["velocity"] = 80
    return replace(piece, notes=notes)


def rebalanced(piece: Piece, random: np.random.Generator) -> Piece:
    """The melody brought out more or less, and sometimes moved down among the chords."""
    notes, melody = piece.notes.copy(), piece.notes["melody"]
    louder = random.normal(0, 0.25)
    if notes["pitch"][melody].mean() > 69 and random.random() < 0.25:
        notes["pitch"][melody] -= 12
        louder = random.uniform(0.2, 0.8)
    notes["velocity"][melody] += round(louder * notes["velocity"].std())
    return replace(piece, notes=notes)


def varied(piece: Piece, random: np.random.Generator) -> Piece:
    """The piece in another key and tempo, by another player, on another keyboard."""
    notes, pedal = piece.notes.copy(), piece.pedal.copy()
    notes["pitch"] += random.integers(-6, 7)
    slower = np.exp(random.uniform(-0.3, 0.3))
    notes["onset"] *= slower
    notes["release"] *= slower
    pedal[:, 0] *= slower

    touch = notes["velocity"] - notes["velocity"].mean()
    touch *= random.uniform(0.6, 1.4)
    notes["velocity"] = np.clip(np.round(75 + touch), 1, 127)

    if random.random() < 0.3:  # Every chord made exact, and then perhaps spread anew.
        starts = np.diff(notes["onset"], prepend=-1) > CHORD_SECONDS
        notes["onset"] = notes["onset"][starts][np.cumsum(starts) - 1]
        notes["onset"] += random.uniform(0, random.choice([0, CHORD_SECONDS]), len(notes))
    notes["release"] = np.maximum(notes["release"], notes["onset"] + 0.02)
    if random.random() < 0.05:
        notes["release"] = np.inf
    if random.random() < 0.25:
        pedal = pedal[:0]
    return shuffled(Piece(notes, pedal), random)


def arranged(tune: np.ndarray, style: str, random: np.random.Generator) -> Piece:
    """A tune over a plain accompaniment, which may stop and leave it alone."""
    tune = tune.copy()
    lengths = tune["release"] - tune["onset"]
    pulse = np.median(np.diff(tune["onset"]))
    slower = np.exp(random.uniform(np.log(0.09), np.log(0.7))) / pulse
    tune["onset"] = (tune["onset"] - tune["onset"][0]) * slower
    tune["release"] = tune["onset"] + lengths * slower * random.choice([0.5, 0.8, 0.9, 1, 1.1])
    tune["pitch"] += random.integers(64, 90) - int(tune["pitch"].mean())
    tune["velocity"] = 0

    if style in _PATTERNS:
        under = np.array(_accompany(tune, style, pulse * slower, random), NOTE)
    else:
        under = np.array(_harmonise(tune, random), NOTE)
    if random.random() < 0.2:
        stop = tune["onset"][len(tune) // 2]
        under = under[under["onset"] < stop]
        alone = tune["onset"] >= stop + 0.01
        tune["pitch"][alone] += random.choice([0, 0, -7, -12, 12])

    notes = np.concatenate([tune, under])
    notes["velocity"] = 75
    if random.random() < 0.5:
        lead, unevenness = random.uniform(-3, 20), random.uniform(2, 10)
        notes["velocity"] += random.normal(lead * notes["melody"], unevenness).astype(int)
    notes["onset"] += random.uniform(0, random.choice([0, 0.01, 0.025, 0.035]), len(notes))
    if random.random() < 0.08:
        notes["release"] = np.inf
    pedal = np.array([[0.0, random.random() < 0.2]])
    return shuffled(Piece(notes, pedal), random)


def _accompany(tune: np.ndarray, style: str, pulse: float, random: np.random.Generator) -> list:
    strokes = _PATTERNS[style][random.integers(len(_PATTERNS[style]))]
    gap = pulse * random.choice([2, 3, 4, 8] if len(strokes) == 1 else [0.5, 1, 1, 2])
    gap = max(gap, pulse * np.ceil(0.25 / pulse) / 2)
    length = gap * random.choice([0.4, 0.8, 0.95, 1, 1.05])
    ceiling = min(tune["pitch"].min(), 74) - random.integers(1, 10)
    start = random.choice([0, 0, 0, pulse, -gap * len(strokes)])
    notes = []
    for index, onset in enumerate(np.arange(start, tune["onset"][-1] + gap, gap)):
        if index % len(strokes) == 0:
            shape = ((0, 4, 7), (0, 3, 7), (0, 3, 8), (0, 5, 9), (0, 4, 10))[random.integers(5)]
            highest = max(_tone(shape, degree) for stroke in strokes for degree in stroke)
            bass = ceiling - highest - random.integers(6)
        for degree in strokes[index % len(strokes)]:
            notes.append((onset, onset + length, bass + _tone(shape, degree), 0, False))
    return notes


def _tone(shape: tuple[int, ...], degree: int) -> int:
    return 12 * (degree // 3) + shape[degree % 3]


def _harmonise(tune: np.ndarray, random: np.random.Generator) -> list:
    """Chords that move with the tune, close beneath it."""
    voices, often = random.integers(1, 4), random.choice([0.5, 1, 1])
    return [
        (onset, release, pitch - below, 0, False)
        for onset, release, pitch, _, _ in tune.tolist()
        if random.random() < often
        for below in np.cumsum(random.choice([3, 3, 4, 4, 5, 7, 8, 9, 12], voices))
    ]
