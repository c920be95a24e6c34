"""What the bundled model practises on besides the melodies, and what it is calibrated on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.paths import DATA
from surprise_live.events import PITCHES, NoteOn
from surprise_live.midi.reader import MidiFile
from surprise_live.sources.library import find_files
from surprise_live.training.corpus import Melody, provenance, read_melody, read_usable

SCORES = DATA / "polyphonic" / "train"

_UPPER_PARTS = 4
_FEWEST_NOTES, _MOST_REPEATED = 30, 0.4
_REWRITTEN_SHARE = 0.15


def leading_parts(collection: str) -> Iterator[Melody]:
    """Of each score, the highest part that is a single line and not a drone, if it has one."""
    for source in find_files([SCORES / f"{collection}.zip"]):
        file = MidiFile(source.read())
        for track in range(1, min(_UPPER_PARTS, len(file.track_names())) + 1):
            notes = [event for event in file.events([track]) if isinstance(event, NoteOn)]
            pitches = np.array([note.pitch for note in notes])
            times = np.array([note.time for note in notes])
            is_a_line = len(notes) >= _FEWEST_NOTES and (np.diff(times) > 0).all()
            if is_a_line and (np.diff(pitches) == 0).mean() < _MOST_REPEATED:
                yield Melody(*provenance(source), pitches, times)
                break


def unfamiliar() -> list[Melody]:
    """From two collections that neither the network nor its teacher has learned."""
    chopin = read_usable(find_files([SCORES / "classical-chopin.zip"]), read_melody)
    return [*chopin, *leading_parts("classical-orchestra")]


def variant(melody: Melody, random: np.random.Generator) -> Melody:
    """Some two-note figures end a step or two away in its own scale, wherever they come.

    Its repeats still repeat, but the teacher cannot know it by heart.
    """
    pitches, scale = melody.pitches, np.unique(melody.pitches)
    figures, figure = np.unique(PITCHES * np.roll(pitches, 1) + pitches, return_inverse=True)
    steps = random.choice([-2, -1, 1, 2], len(figures), p=[0.2, 0.3, 0.3, 0.2])
    steps *= random.random(len(figures)) < _REWRITTEN_SHARE
    degrees = np.searchsorted(scale, pitches) + steps[figure]
    return replace(melody, pitches=scale[degrees.clip(0, len(scale) - 1)])
