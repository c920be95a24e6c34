"""The training corpora by style, and the ways of holding some out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.paths import DATA
from surprise_live.sources.library import find_files
from surprise_live.training.corpus import Melody, read_melody, read_usable, split
from surprise_plugins.listeners.style import STYLES

NOTES = 32  # Heard before the verdict.
_HELD_OUT_SHARE = 0.1
_SAME_OPENING = 12  # Notes.

Division = tuple[list[Melody], list[Melody]]  # To learn from, and to judge.


def read_corpora() -> dict[str, list[Melody]]:
    paths = sorted((DATA / "train").glob("*.zip"))
    return {path.stem: read_usable(find_files([path]), read_melody) for path in paths}


def style_of(corpus: str) -> str:
    return corpus.partition("-")[0]


def by_piece(corpora: dict[str, list[Melody]]) -> Division:
    parts = [split(melodies, _HELD_OUT_SHARE) for melodies in corpora.values()]
    learned, judged = (
        [melody for part in side for melody in part] for side in zip(*parts, strict=True)
    )
    return learned, _unseen(judged, learned)


def by_corpus(corpora: dict[str, list[Melody]]) -> Iterator[Division]:
    """Each round leaves out the next corpus of every style that has several."""
    groups = [[name for name in corpora if style_of(name) == style] for style in STYLES]
    for turn in range(max(map(len, groups))):
        out = [group[turn] for group in groups if len(group) > max(turn, 1)]
        learned = [melody for name in corpora if name not in out for melody in corpora[name]]
        yield learned, _unseen([melody for name in out for melody in corpora[name]], learned)


def loosely(melody: Melody, random: np.random.Generator) -> Melody:
    """At another tempo, and with every note a little early or late."""
    times = melody.times * 2 ** random.uniform(-0.4, 0.4)
    return replace(melody, times=np.sort(times + random.normal(0, 0.015, len(times))))


def _unseen(judged: Sequence[Melody], learned: Sequence[Melody]) -> list[Melody]:
    """The openings of `judged`, but for any tune that is also in another corpus."""

    def opening(melody: Melody) -> bytes:
        return np.diff(melody.pitches[:_SAME_OPENING]).tobytes()

    seen = set(map(opening, learned))
    return [
        replace(melody, pitches=melody.pitches[:NOTES], times=melody.times[:NOTES])
        for melody in judged
        if len(melody.pitches) >= NOTES and opening(melody) not in seen
    ]
