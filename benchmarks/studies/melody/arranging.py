"""Tunes over plain accompaniments, as people play them at home and no corpus holds them."""

import numpy as np
from numpy.random import Generator

from benchmarks.studies.melody.pieces import NO_PEDAL, NOTE, Piece

# Each accompaniment is a cycle of strokes, and each stroke lists chord tones from the bass up.
_PATTERNS = {
    "block": ([(0, 1, 2)], [(0, 1, 2, 3)], [(0, 2)], [(0, 3)]),
    "bass": ([(0,)], [(0,), (2,)], [(0,), (1,), (2,), (1,)]),
    "repeated": ([(0, 1, 2)] * 4, [(0, 1, 2)] * 2, [(), (0, 1, 2)] * 2),
    "off-beat": ([(), (0,)], [(), (0,), (), (2,)], [(), (0, 1, 2)], [(), (-3,), (), (1, 2)]),
    "oom-pah": ([(-3,), (0, 1, 2)], [(-3,), (0, 1, 2), (0, 1, 2)], [(0,), (1, 2), (1, 2)]),
    "Alberti": ([(0,), (2,), (1,), (2,)], [(0,), (2,), (1,), (2,)] * 2),
    "broken": ([(0,), (1,), (2,)], [(-3,), (-1,), (0,), (1,), (2,), (1,), (0,), (-1,)]),
}
STYLES = (*_PATTERNS, "chorale")


def arranged(tune: np.ndarray, style: str, random: Generator) -> Piece:
    """The tune may hold a long note or rest, and the accompaniment may leave it alone."""
    tune = tune[np.diff(tune["onset"], append=np.inf) > 0.04]
    gaps = np.diff(tune["onset"], append=tune["onset"][-1] + 1)
    pulse = np.exp(random.uniform(np.log(0.13), np.log(0.8)))
    gaps *= pulse / np.median(gaps)
    lengths = np.minimum(gaps, 4 * pulse)
    if style in _PATTERNS and random.random() < 0.4:
        for index in random.integers(len(tune), size=2):
            gaps[index] += pulse * 4 * np.ceil(random.uniform(0.5, 2) / pulse)
            lengths[index] = gaps[index] if random.random() < 0.8 else lengths[index]
    tune["onset"] = np.cumsum(gaps) - gaps
    tune["release"] = tune["onset"] + lengths
    tune["pitch"] += random.integers(64, 86) - int(tune["pitch"].mean())
    tune["velocity"] = 0

    if style in _PATTERNS:
        under = np.array(_accompany(tune, style, pulse, random), NOTE)
    else:
        under = np.array(_harmonise(tune, random), NOTE)
    if random.random() < 0.2:
        stop = tune["onset"][len(tune) // 2]
        under = under[under["onset"] < stop]
        tune["pitch"][tune["onset"] >= stop + 0.01] += random.choice([0, 0, -7, -12, 12])
    return Piece(np.concatenate([tune, under]), NO_PEDAL)


def _accompany(tune: np.ndarray, style: str, pulse: float, random: Generator) -> list:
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


def _harmonise(tune: np.ndarray, random: Generator) -> list:
    """Chords that move with the tune, close beneath it."""
    voices, often = random.integers(1, 4), random.choice([0.5, 1, 1])
    return [
        (onset, release, pitch - below, 0, False)
        for onset, release, pitch, _, _ in tune.tolist()
        if random.random() < often
        for below in np.cumsum(random.choice([3, 3, 4, 4, 5, 7, 8, 9, 12], voices))
    ]
