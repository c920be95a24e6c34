"""What is played: short stretches of tunes and of keyboard music, at any speed and in any range."""

import pickle

import numpy as np
from numpy.random import Generator

from benchmarks.paths import DATA, results
from benchmarks.studies.melody.pieces import on_one_keyboard, read_piece
from surprise_live.sources.library import find_files
from surprise_live.take import open_take

SECONDS = 8  # Of one clip.
NOTE = np.dtype([("onset", "f8"), ("release", "f8"), ("pitch", "f8"), ("velocity", "f8")])
TUNES = [
    f"train/{name}.zip"
    for name in ("classical-lieder", "classical-quartets", "hymn-freehymns", "jazz-weimar")
]
TEXTURES = [
    f"polyphonic/train/{name}.zip"
    for name in ("classical-chopin", "classical-lieder", "classical-quartets", "hymn-freehymns")
]
_FILES_EACH = 80
_TOGETHER = 0.035  # Seconds.


class Scores:
    def __init__(self) -> None:
        path = results("sound_notes") / "scores.pickle"
        if not path.exists():
            path.write_bytes(pickle.dumps([_read(TUNES), _read(TEXTURES)]))
        self._tunes, self._textures = pickle.loads(path.read_bytes())

    def tune(self, gap: float, low: float, high: float, random: Generator) -> np.ndarray:
        """One note at a time, about `gap` seconds apart, each held until the next or a rest."""
        notes = _stretch(self._tunes, 120, random)
        gaps = np.diff(notes["onset"], append=notes["onset"][-1] + 1)
        gaps = (gaps / np.median(gaps)).clip(0.4, 6) ** random.uniform(0.3, 1) * gap
        gaps = np.maximum(gaps * random.lognormal(0, 0.08, len(gaps)), 0.07)
        gaps += (random.random(len(gaps)) < 0.03 * gap) * random.uniform(1, 3)
        rests = (random.random(len(gaps)) < 0.2 * gap) * random.exponential(0.5, len(gaps))
        notes["onset"] = _lead_in(random) + np.cumsum(gaps + rests) - gaps - rests
        notes["release"] = notes["onset"] + gaps
        # Stray notes, so that the network learns to listen and not to guess from the key.
        strays = random.random(len(notes)) < random.choice([0.05, 0.15, 0.5])
        notes["pitch"] += strays * random.normal(0, 4, len(notes)).round()
        again = np.flatnonzero(random.random(len(notes) - 1) < random.choice([0, 0.1, 0.3]))
        notes["pitch"][again + 1] = notes["pitch"][again]
        notes["velocity"] = random.uniform(55, 100) + random.normal(0, 7, len(notes))
        notes = notes[notes["onset"] < SECONDS]
        return _into_range(notes, low, high, random.uniform(low + 4, high - 4))

    def texture(self, low: float, high: float, random: Generator) -> np.ndarray:
        """Chords and parts, with a player's unevenness."""
        notes = _stretch(self._textures, 400, random)
        gaps = np.diff(notes["onset"])
        gap = np.exp(random.uniform(np.log(0.09), np.log(0.45)))
        scale = gap / np.median(np.append(gaps[gaps > 0.03], 0.25))
        start = notes["onset"][0] - _lead_in(random) / scale
        notes["onset"], notes["release"] = ((notes[end] - start) * scale for end in NOTE.names[:2])
        notes = notes[notes["onset"] < SECONDS]
        held = (notes["release"] - notes["onset"]) * random.uniform(0.4, 1.15)
        notes["onset"] += np.abs(random.normal(0, random.uniform(0.003, 0.02), len(notes)))
        notes["release"] = notes["onset"] + (held * random.lognormal(0, 0.2, len(notes))).clip(0.04)
        notes["velocity"] = random.uniform(50, 90) + random.normal(0, 8, len(notes))
        notes["velocity"] += random.uniform(0, 0.6) * (notes["pitch"] - notes["pitch"].mean())
        return _into_range(notes, low, high, np.median(notes["pitch"]) + random.uniform(-7, 11))


def playable(notes: np.ndarray) -> np.ndarray:
    """In order, and with no key struck twice at once or while it is down."""
    notes = notes[np.lexsort((notes["onset"], notes["pitch"]))]
    is_double = (np.diff(notes["pitch"]) == 0) & (np.diff(notes["onset"]) < 0.07)
    notes = np.delete(notes, np.flatnonzero(is_double) + 1)
    again = np.flatnonzero(np.diff(notes["pitch"]) == 0)
    notes["release"][again] = np.minimum(notes["release"][again], notes["onset"][again + 1])
    return np.sort(notes, order="onset")


def is_on_top(onsets: np.ndarray, pitches: np.ndarray) -> np.ndarray:
    """For each note, whether it is the highest of those that begin with it."""
    is_together = np.abs(onsets - onsets[:, None]) < _TOGETHER
    return ~(is_together & (pitches > pitches[:, None])).any(axis=1)


def _lead_in(random: Generator) -> float:
    return random.choice([0, random.uniform(0, 0.2), random.uniform(0, 1.5)], p=[0.15, 0.35, 0.5])


def _stretch(pieces: list[np.ndarray], count: int, random: Generator) -> np.ndarray:
    piece = pieces[random.integers(len(pieces))]
    return piece[random.integers(len(piece) - 40) :][:count].copy()


def _into_range(notes: np.ndarray, low: float, high: float, centre: float) -> np.ndarray:
    pitches = notes["pitch"] + round(centre - np.median(notes["pitch"]))
    pitches += 12 * np.ceil((low - pitches) / 12).clip(0)
    notes["pitch"] = pitches - 12 * np.ceil((pitches - high) / 12).clip(0)
    return notes


def _read(archives: list[str]) -> list[np.ndarray]:
    pieces = []
    for archive in archives:
        files = list(find_files([DATA / archive]))
        for file in files[:: max(len(files) // _FILES_EACH, 1)]:
            notes = read_piece(open_take(file).events()).notes
            notes = on_one_keyboard(notes[np.isfinite(notes["release"])])
            if len(notes) > 40:
                pieces.append(notes[list(NOTE.names)].astype(NOTE))
    return pieces
