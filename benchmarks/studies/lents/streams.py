"""Endless playing to train the key finder on: tune after tune, changing key, some accompanied."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.studies.lents.accompaniment import accompany
from benchmarks.studies.lents.songs import ESSEN, HYMNS, Song, transpose_key
from surprise_live.jit import kernel
from surprise_plugins.listeners.key.features import INPUTS, TONICS, describe, fresh_memory

LONGEST_STRETCH = 110
_ACCOMPANIED_SHARE = 0.25
_MINOR_BOOST = 4.0  # Players use minor keys far more than these collections do.
# Semitones from one tune's tonic to the next one's: the same and the nearest keys are likeliest.
_MODULATION = np.array([10, 1, 2, 2, 1, 4, 1, 4, 1, 2, 2, 1]) / 31


class Stream:
    """One player. Each note comes with the inputs that the finder would see, and its key."""

    def __init__(self, songs: Sequence[Song], rng: np.random.Generator) -> None:
        self._songs, self._rng = songs, rng
        self._chances = np.cumsum(_weights(songs))
        self.restart()

    def restart(self) -> None:
        self._notes, self._memory = self._play(), fresh_memory()

    def take(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Inputs of shape (count, TONICS, INPUTS), and keys."""
        pitches, times, keys = map(
            np.array, zip(*(next(self._notes) for _ in range(count)), strict=True)
        )
        return describe_all(self._memory, pitches, times), keys

    def _play(self) -> Iterator[tuple[int, float, int]]:
        rng, start, tonic = self._rng, 0.0, 0
        accompanied = rng.random() < _ACCOMPANIED_SHARE
        while True:
            song = self._songs[np.searchsorted(self._chances, rng.random() * self._chances[-1])]
            pitches, times = self._stretch(song)
            if accompanied:
                pitches, times = accompany(pitches, times, song.key, rng)
            shift = (tonic - song.key + 6) % 12 - 6
            key = transpose_key(song.key, shift)
            for pitch, time in zip((pitches + shift).tolist(), times.tolist(), strict=True):
                yield pitch, start + time, key
            start += times[-1] + np.diff(times).max() * rng.uniform(0.3, 1.5)
            tonic += rng.choice(12, p=_MODULATION)

    def _stretch(self, song: Song) -> tuple[np.ndarray, np.ndarray]:
        """Mostly from the start, and with the timing of a player, not of a score."""
        rng = self._rng
        first = 0 if rng.random() < 0.8 else rng.integers(len(song.pitches) // 2)
        notes = slice(first, first + LONGEST_STRETCH)
        gaps = np.diff(song.times[notes])
        if rng.random() < 0.07:  # An exercise, in even notes.
            gaps = np.full_like(gaps, 0.4)
        gaps = gaps * rng.lognormal(0, rng.uniform(0, 0.15), len(gaps))
        return song.pitches[notes], np.concatenate([[0], np.cumsum(gaps)])


def describe_all(memory: np.ndarray, pitches: np.ndarray, times: np.ndarray) -> np.ndarray:
    inputs = np.empty((len(pitches), TONICS, INPUTS), np.float32)
    _describe_each(memory, pitches, times, inputs)
    return inputs


def _weights(songs: Sequence[Song]) -> list[float]:
    """Songs and hymns are weighted above dance tunes, which are long and much alike."""
    shares = {ESSEN: 5.0, HYMNS[0]: 1.0, HYMNS[1]: 0.2}
    sizes = Counter(song.collection for song in songs)
    return [
        shares.get(song.collection, 0.3)
        / sizes[song.collection]
        * (1 if song.is_major else _MINOR_BOOST)
        for song in songs
    ]


@kernel
def _describe_each(
    memory: np.ndarray, pitches: np.ndarray, times: np.ndarray, inputs: np.ndarray
) -> None:
    for index in range(len(pitches)):
        describe(memory, pitches[index], times[index], inputs[index])
