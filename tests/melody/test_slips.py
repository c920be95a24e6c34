"""Slips of the finger."""

from random import Random

import pytest

from surprise_live.events import NoteOff, NoteOn
from surprise_live.scoring.melody.line import melody_of

TUNE = [72, 74, 76, 72, 67, 64, 60, 64, 67, 72, 71, 72]


def heard(notes):
    events = [NoteOn(on, pitch, velocity) for pitch, on, _, velocity in notes]
    events += [NoteOff(off, pitch) for pitch, _, off, _ in notes]
    return [note.pitch for note in melody_of(sorted(events, key=lambda event: event.time))]


@pytest.mark.parametrize("length", [0.2, 0.28])
@pytest.mark.parametrize("neighbour", [-3, -2, -1])
@pytest.mark.parametrize("lead", [-0.004, 0.004])
def test_a_brushed_key_costs_the_line_nothing(length, neighbour, lead):
    tune = [(pitch, index / 4, index / 4 + length, 80) for index, pitch in enumerate(TUNE)]
    assert heard([*tune, (76 + neighbour, 0.5 + lead, 0.54, 40)]) == TUNE


@pytest.mark.parametrize("chord", [(48,), (48, 52, 55)])
@pytest.mark.parametrize("seed", range(5))
def test_a_tune_of_wrong_notes_over_a_left_hand_is_all_scored(chord, seed):
    pitches = Random(seed).choices(range(60, 76), k=40)
    tune = [(pitch, index * 0.4, index * 0.4 + 0.36, 80) for index, pitch in enumerate(pitches)]
    left = [(pitch, on + 0.01, off, 80) for _, on, off, _ in tune[::4] for pitch in chord]
    assert heard(tune + left) == pitches
