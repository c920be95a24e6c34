"""The listeners' responses and the test music. Results follow the order of these tables."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.paths import DATA
from surprise_live.events import PITCHES
from surprise_live.sources.library import MusicFile, find_files

Floats = NDArray[np.float64]

FOLK = DATA / "test" / "folk.zip"
_NOTE_NAMES = ["C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"]


@cache
def read(name: str) -> pd.DataFrame:
    """A table under the data folder. It is shared: do not change it."""
    return pd.read_csv(DATA / f"{name}.csv")


def stimulus(study: str, name: str) -> Path:
    return DATA / "human" / study / "stimuli" / f"{name}.mid"


def folk_songs() -> list[MusicFile]:
    return [MusicFile(FOLK, name) for name in read("test/folk-peers").file.unique()]


def pieces(name: str) -> list[MusicFile]:
    return find_files([DATA / "test" / f"{name}.zip"])


def liking() -> pd.Series:
    """The mean rating of each of Gold's rated excerpts."""
    return read("human/gold/ratings").groupby("stimulus").liking.mean()


@cache
def sung() -> Floats:
    """How many singers answered each cloze opening with each pitch, in their own octave."""
    responses = read("human/cloze/responses")
    openings = pd.Index(read("human/cloze/stimuli").stimulus)
    pitches = [
        _NOTE_NAMES.index(name[:-1]) + 12 * (int(name[-1]) + 1) for name in responses.sung_note
    ]
    counts = np.zeros((len(openings), PITCHES))
    np.add.at(counts, (openings.get_indexer(responses.stimulus), pitches), 1)
    return counts


def by_pitch_class(by_pitch: Floats) -> Floats:
    return np.stack([by_pitch[..., step::12].sum(-1) for step in range(12)], -1)
