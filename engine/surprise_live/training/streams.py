"""Endless, varied performances of a corpus: what the network practises on.

Each lane plays one tune after another, with its state carried from window to window. Most lanes
start afresh soon after a tune ends; a few never do, which is what a long set on stage is like.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.model.features import Hearing
from surprise_live.training.batches import Batch, make_batch
from surprise_live.training.corpus import Melody

WINDOW = 48
_ENDLESS_SHARE = 1 / 8
_RESET_CHANCE = 0.85
_SAME_COLLECTION_CHANCE = 0.7


class Streams:
    def __init__(
        self,
        melodies: Sequence[Melody],
        lanes: int,
        rng: np.random.Generator,
        hearing: Hearing,
        longest_excerpt: int = 800,  # Notes: a whole song, so that its memory is of use.
    ) -> None:
        self._rng, self._hearing, self._longest_excerpt = rng, hearing, longest_excerpt
        self._everything = _Pool(melodies, longest_excerpt)
        grouped = defaultdict(list)
        for melody in melodies:
            grouped[melody.collection].append(melody)
        self._collections = {name: _Pool(group, longest_excerpt) for name, group in grouped.items()}
        self._contexts = hearing.fresh_contexts(lanes)
        self._lanes = [_Lane() for _ in range(lanes)]

    def next_batch(self, device: torch.device) -> tuple[Batch, NDArray[np.bool_]]:
        """The next window of every lane, and which lanes have just started afresh."""
        fresh = np.zeros(len(self._lanes), bool)
        for index, lane in enumerate(self._lanes):
            endless = index < _ENDLESS_SHARE * len(self._lanes)
            if lane.changed_tune and not endless and self._rng.random() < _RESET_CHANCE:
                self._lanes[index] = _Lane()
                fresh[index] = True
        self._contexts[fresh] = self._hearing.fresh_contexts(1)
        pitches, times = zip(*map(self._window, self._lanes), strict=True)
        return make_batch(self._contexts, np.stack(pitches, 1), np.stack(times, 1), device), fresh

    def _window(self, lane: "_Lane") -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        lane.changed_tune = False
        while len(lane.pitches) <= WINDOW:
            self._queue_tune(lane)
        window = lane.pitches[: WINDOW + 1], lane.times[: WINDOW + 1]
        lane.pitches, lane.times = lane.pitches[WINDOW:], lane.times[WINDOW:]
        return window

    def _queue_tune(self, lane: "_Lane") -> None:
        rng = self._rng
        stay = lane.collection is not None and rng.random() < _SAME_COLLECTION_CHANCE
        melody = (self._collections[lane.collection or ""] if stay else self._everything).draw(rng)
        pitches, times = _perform(melody, self._longest_excerpt, rng)
        if len(lane.times):
            typical_gap = np.median(np.diff(times))
            times += lane.times[-1] + min(typical_gap * 2 ** rng.uniform(0.5, 3.7), 9)
            lane.changed_tune = True
        lane.collection = melody.collection
        lane.pitches = np.concatenate([lane.pitches, pitches])
        lane.times = np.concatenate([lane.times, times])


class _Lane:
    """The notes that one lane has yet to play."""

    def __init__(self) -> None:
        self.pitches = np.empty(0, np.int64)
        self.times = np.empty(0, np.float64)
        self.collection: str | None = None
        self.changed_tune = False


class _Pool:
    """Draws melodies so that each is heard in proportion to the square root of its length."""

    def __init__(self, melodies: Sequence[Melody], longest_excerpt: int) -> None:
        self._melodies = melodies
        lengths = np.array([len(melody.pitches) for melody in melodies])
        self._cumulative = np.cumsum(np.sqrt(lengths) / np.minimum(lengths, longest_excerpt))

    def draw(self, rng: np.random.Generator) -> Melody:
        return self._melodies[
            int(self._cumulative.searchsorted(rng.uniform(0, self._cumulative[-1])))
        ]


def _perform(
    melody: Melody, longest_excerpt: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """An excerpt from time zero, at some tempo, in some key, and more or less in time."""
    start = rng.integers(max(1, len(melody.pitches) - longest_excerpt + 1))
    excerpt = slice(start, start + longest_excerpt)
    pitches, gaps = melody.pitches[excerpt], np.diff(melody.times[excerpt])
    if rng.random() < 0.5:
        pitches = pitches + np.clip(
            rng.integers(-7, 8), -pitches.min(), PITCHES - 1 - pitches.max()
        )
    gaps = gaps * 2 ** rng.normal(0, 0.4)
    if rng.random() < 0.6:
        looseness = rng.random()
        jitter = np.diff(rng.normal(0, 0.025 * looseness, len(pitches)))
        gaps = np.maximum(gaps * 2 ** rng.normal(0, 0.08 * looseness, len(gaps)) + jitter, gaps / 2)
    return pitches, np.concatenate([[0], np.cumsum(gaps)])
