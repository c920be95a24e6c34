"""Ways to play a passage. Most of the corpus is scores, and the model must hear people too."""

import numpy as np
from numpy.typing import NDArray

from surprise_live.model.harmony.memory import KEYS, LOWEST
from surprise_live.training.harmony.pieces import Notes, Spans
from surprise_live.training.harmony.progression import progression_of

PEDAL = -1  # In place of a pitch.
# One thing that a player does. A velocity of 0 lets the key or the pedal up.
ACTION = np.dtype([("time", "f8"), ("pitch", "i8"), ("velocity", "i8")])
Actions = NDArray[np.void]

NO_PEDAL = np.empty((0, 2))
_SHORTEST_NOTE = 0.02


def in_order(notes: Notes, pedal: Spans, *, rising: bool = True) -> Actions:
    """At one instant, releases come first and keys rise; or else they keep their tracks' order."""
    actions = np.zeros(2 * len(notes) + pedal.size, ACTION)
    downs, ups, presses = np.split(actions, [len(notes), 2 * len(notes)])
    downs["time"], downs["velocity"] = notes["start"], notes["velocity"]
    ups["time"] = np.maximum(notes["end"], notes["start"] + 1e-6)
    downs["pitch"] = ups["pitch"] = notes["pitch"]
    presses["time"], presses["pitch"], presses["velocity"][::2] = pedal.ravel(), PEDAL, 1
    if rising:
        return actions[np.lexsort((actions["pitch"], actions["velocity"] > 0, actions["time"]))]
    # Tracks mostly run from the top down, each with its release just before its next key.
    track_order = np.r_[np.arange(len(notes)), np.zeros(len(notes) + pedal.size)]
    return actions[np.lexsort((track_order, actions["velocity"] > 0, actions["time"]))]


def render(notes: Notes, pedal: Spans, is_played: bool, random: np.random.Generator) -> Actions:
    """The passage in some key, at some tempo, by a sequencer or by a person."""
    notes = notes.copy()
    shift, stretch = random.integers(-5, 7), 2 ** random.normal(0, 0.15 if is_played else 0.3)
    notes["pitch"] = (notes["pitch"] + shift).clip(LOWEST, LOWEST + KEYS - 1)
    notes["start"] *= stretch
    notes["end"] *= stretch
    pedal = pedal * stretch if random.random() < 0.85 else NO_PEDAL
    manner = random.random()
    if is_played:
        if manner < 0.3:
            notes["start"] += random.normal(0, random.uniform(0.001, 0.012), len(notes))
        if random.random() < 0.1:
            notes["velocity"] = 80
        return in_order(notes, pedal)
    if manner < 0.5:
        notes = notes if random.random() < 0.5 else _without_unisons(notes)
        return in_order(notes, pedal, rising=manner < 0.38)
    return in_order(*_by_hand(_without_unisons(notes), random))


def _without_unisons(notes: Notes) -> Notes:
    """Two parts on one note are one key."""
    _, first = np.unique(notes["start"] + 1j * notes["pitch"], return_index=True)
    return notes[np.sort(first)]


def _by_hand(notes: Notes, random: np.random.Generator) -> tuple[Notes, Spans]:
    """With rubato, uneven fingers, a leading tune, loose hands, rolled chords, touch and pedal."""
    notes = notes[np.lexsort((notes["pitch"], notes["start"]))]
    onsets, first, chord, sizes = np.unique(
        notes["start"], return_index=True, return_inverse=True, return_counts=True
    )
    count, place = len(notes), np.arange(len(notes)) - first[chord]
    is_top = (place == sizes[chord] - 1) & (notes["pitch"] >= np.median(notes["pitch"]))
    is_left = notes["pitch"] < np.quantile(notes["pitch"], 0.4)

    beats = np.r_[onsets, notes["end"].max() + 1]
    sway = np.sin(beats[:-1] * random.uniform(0.3, 1.5) + random.uniform(0, 7))
    pace = random.uniform(0, 0.2) * sway + random.normal(0, random.uniform(0.02, 0.12), len(onsets))
    played = beats[0] + np.r_[0, np.cumsum(np.diff(beats) * np.exp(pace))]
    start, end = np.interp(notes["start"], beats, played), np.interp(notes["end"], beats, played)
    length = end - start

    start += random.normal(0, random.uniform(0.002, 0.016), count)
    start -= is_top * random.uniform(0, 0.02)
    looseness = random.choice([0.004, 0.012, 0.03], p=[0.45, 0.4, 0.15])
    start += is_left * random.normal(random.normal(0, looseness), looseness, len(onsets))[chord]
    is_rolled = random.random(len(onsets)) < random.choice([0, 0.04, 0.6], p=[0.5, 0.44, 0.06])
    is_rolled &= (sizes > 2) & (np.diff(played) > 0.3)
    start += place * (is_rolled * random.uniform(0.015, 0.06, len(onsets)))[chord]

    length *= random.uniform(0.55, 1.05) * np.exp(random.normal(0, 0.2, count))
    length += random.uniform(-0.02, 0.04)
    order = np.lexsort((start, notes["pitch"]))  # A key comes up before it goes down again.
    room = np.where(np.diff(notes["pitch"][order]) == 0, np.diff(start[order]) - 0.02, np.inf)
    length[order[:-1]] = np.minimum(length[order[:-1]], room)

    touch = 62 + random.uniform(0, 18) * is_top + 10 * sway[chord] + random.normal(0, 6, count)
    pedal = NO_PEDAL
    if random.random() < 0.5:
        changes = np.interp(progression_of(notes).starts, beats, played)
        pedal = np.c_[changes[:-1] + 0.15, changes[1:] + 0.02]
        pedal = pedal[(pedal[:, 0] < pedal[:, 1]) & (random.random(len(pedal)) < 0.8)]
    notes["start"], notes["end"] = start, start + length.clip(_SHORTEST_NOTE)
    notes["velocity"] = touch.clip(1, 127) if random.random() < 0.85 else 80
    return notes, pedal
