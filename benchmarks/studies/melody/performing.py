"""Turns scores into playing: touch, loose and rolled hands, pedal, ornaments and wrong notes."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from benchmarks.studies.melody.pieces import NO_PEDAL, Piece, on_one_keyboard

_TOGETHER = 0.03  # Seconds. Notes of a score this close are meant as one chord.


def shuffled(piece: Piece, random: Generator) -> Piece:
    """Simultaneous keys in any order. The order in a file can give its melody track away."""
    notes = piece.notes
    return replace(piece, notes=notes[np.lexsort((random.random(len(notes)), notes["onset"]))])


def flattened(piece: Piece) -> Piece:
    notes = piece.notes.copy()
    notes["velocity"] = 80
    return replace(piece, notes=notes)


def sequenced(piece: Piece, random: Generator) -> Piece:
    """As written, in another key, and at a slightly different tempo and level."""
    piece = _moved(piece, random.uniform(-0.12, 0.12), random)
    notes = piece.notes
    louder = random.integers(-8, 6) + random.integers(-3, 4) * notes["melody"]
    notes["velocity"] = np.clip(notes["velocity"] + louder, 1, 127)
    return _on_the_wire(notes, piece.pedal, random)


def loosened(piece: Piece, random: Generator) -> Piece:
    """With its own touch and pedal, but with no two keys at quite the same instant."""
    notes = piece.notes.copy()
    notes["onset"] += random.uniform(0.002, 0.012) * random.normal(size=len(notes))
    return _on_the_wire(notes, piece.pedal, random)


def performed(piece: Piece, random: Generator, *, slower: float = 0.0) -> Piece:
    """By one of many players, from a sequencer to a romantic. `slower` is a log of tempo."""
    piece = _moved(piece, slower + random.uniform(-0.3, 0.3), random)
    notes, pedal = piece.notes, piece.pedal
    lead = random.choice([0, random.uniform(-4, 12), random.uniform(8, 30)], p=[0.17, 0.33, 0.5])
    if lead < 12 or random.random() < 0.7:
        notes = _with_tune_on_top(notes, random)
    if random.random() < 0.3:
        _play_wrong_notes(notes, random)
    chords = np.cumsum(np.diff(notes["onset"], prepend=-np.inf) > _TOGETHER) - 1
    _touch(notes, chords, lead, random)
    if random.random() < 0.3:
        pedal = NO_PEDAL
    elif not len(pedal) and random.random() < 0.7:
        pedal = _pedalling(notes, random)
    lengths = _articulated(notes, len(pedal) > 0, random)
    if random.random() < 0.85:
        notes["onset"] += _looseness(notes, chords, random)
    notes["release"] = notes["onset"] + lengths
    if len(pedal) and random.random() < 0.15:  # As transcribed from sound: held by the pedal.
        lifts = np.append(np.sort(pedal[pedal[:, 1] == 0, 0]), np.inf)
        lifted = lifts[np.searchsorted(lifts, notes["release"] - 0.1)]
        notes["release"] = np.clip(lifted, notes["release"], notes["release"] + 2)
    if random.random() < 0.3:
        notes = _with_grace_notes(notes, random)
    played = _on_the_wire(notes, pedal, random)
    if random.random() < 0.04:
        played.notes["release"] = np.inf  # A program that sends only key-downs.
    return played


def _moved(piece: Piece, slower: float, random: Generator) -> Piece:
    notes, pedal = piece.notes.copy(), piece.pedal.copy()
    notes["pitch"] += random.integers(-5, 7)
    for times in (notes["onset"], notes["release"], pedal[:, 0]):
        times *= np.exp(slower)
    return Piece(notes[np.argsort(notes["onset"], kind="stable")], pedal)


def _on_the_wire(notes: np.ndarray, pedal: np.ndarray, random: Generator) -> Piece:
    """Simultaneous keys go rising, falling, or in any order."""
    notes["pitch"] = np.clip(notes["pitch"], 0, 127)
    notes["release"] = np.maximum(notes["release"], notes["onset"] + 0.02)
    notes = on_one_keyboard(notes)
    order = (notes["pitch"], -notes["pitch"], *[random.random(len(notes))] * 2)[random.integers(4)]
    return Piece(notes[np.lexsort((order, notes["onset"]))], pedal)


def _with_tune_on_top(notes: np.ndarray, random: Generator) -> np.ndarray:
    """As a pianist would arrange a song: the tune up an octave if need be, and nothing above it."""
    is_melody = notes["melody"]
    if notes["pitch"][is_melody].mean() < random.uniform(60, 72):
        notes["pitch"][is_melody] += 12
    tune = notes[is_melody]
    sounding = np.searchsorted(tune["onset"], notes["onset"] + _TOGETHER) - 1
    return notes[is_melody | (notes["pitch"] < tune["pitch"][np.maximum(sounding, 0)])]


def _play_wrong_notes(notes: np.ndarray, random: Generator) -> None:
    """Surprising notes matter most, so the tracker must not learn to drop them."""
    floor = np.percentile(notes["pitch"][~notes["melody"]], 95) if not notes["melody"].all() else 0
    is_wrong = notes["melody"] & (random.random(len(notes)) < random.choice([0.03, 0.03, 0.1, 0.8]))
    wrong = notes["pitch"] + np.rint(random.laplace(1, 5, len(notes))).astype(int)
    is_wrong &= wrong > np.minimum(floor + 1, notes["pitch"])
    notes["pitch"][is_wrong] = wrong[is_wrong]


def _touch(notes: np.ndarray, chords: np.ndarray, lead: float, random: Generator) -> None:
    """Set the velocities, with the melody louder by `lead`. With no lead, all are the same."""
    level, count = random.uniform(35, 90), len(notes)
    if lead:
        phrasing, balance = (_drift(notes["onset"], random) for _ in range(2))
        level += (
            lead * notes["melody"] * (1 + 0.3 * balance)
            + random.uniform(0, 12) * phrasing
            + random.uniform(0, 6) * _drift(notes["onset"], random) * ~notes["melody"]
            + random.uniform(-0.2, 0.4) * (notes["pitch"] - 60)
            + random.uniform(0, 6) * random.normal(size=count)[chords]
            + random.choice([0, 3, 5, 7, 9]) * random.normal(size=count)
            + random.uniform(0, 0.4) * (notes["velocity"] - notes["velocity"].mean())
        )
    notes["velocity"] = np.clip(level, 1, 127)


def _drift(times: np.ndarray, random: Generator) -> np.ndarray:
    """A slow wander, of about unit size."""
    knots = np.arange(times[0], times[-1] + 8, random.uniform(1.5, 6))
    return np.interp(times, knots, random.normal(size=len(knots)))


def _pedalling(notes: np.ndarray, random: Generator) -> np.ndarray:
    """Changed just after the lower notes."""
    low = notes["onset"][notes["pitch"] <= np.percentile(notes["pitch"], random.uniform(10, 40))]
    changes = low[np.diff(low, prepend=-np.inf) > 0.3] + random.uniform(0, 0.08)
    downs = changes + random.uniform(0.08, 0.25)
    return np.stack([changes, 0 * changes, downs, 0 * downs + 1], axis=1).reshape(-1, 2)


def _articulated(notes: np.ndarray, has_pedal: bool, random: Generator) -> np.ndarray:
    """How long each key is held. With the pedal, fingers leave early."""
    lengths, count = notes["release"] - notes["onset"], len(notes)
    if random.random() < 0.2:
        return lengths * random.choice([0.8, 0.95, 1])
    shortest = 0.3 if has_pedal else 0.5
    share = np.where(notes["melody"], random.uniform(0.7, 1.05), random.uniform(shortest, 1.05))
    share *= 1 - random.uniform(0, 0.5) * random.random(count) ** 3
    overlap = random.uniform(0, 0.08) * random.normal(0.7, 0.7, count)
    return np.maximum(lengths * share + overlap, 0.04)


def _looseness(notes: np.ndarray, chords: np.ndarray, random: Generator) -> np.ndarray:
    """Seconds by which each key is late."""
    count, onsets = len(notes), notes["onset"]
    late = random.uniform(0, 0.014) * random.normal(size=count)
    # On an acoustic piano, a louder key's hammer arrives sooner.
    late -= random.choice([0, random.uniform(0, 0.002)]) * (notes["velocity"] - 64)
    # Rubato, as far as the nearest neighbours allow.
    gaps = np.diff(onsets[np.diff(chords, prepend=-1) > 0], prepend=onsets[0] - 1)
    room = np.minimum(gaps, np.append(gaps[1:], 1))
    late += (random.uniform(0, 0.1) * np.minimum(room, 0.5) * random.normal(size=len(room)))[chords]
    if random.random() < 0.4:  # One hand is ahead of the other: always, or now and then.
        is_left = ~notes["melody"] & (notes["pitch"] < random.choice([55, 60, 128]))
        ahead = random.uniform(-0.03, 0.06) + random.choice([0, 0.025]) * random.normal(size=count)
        late -= ahead[chords] * is_left
    if random.random() < 0.3:  # Rolled chords.
        rising = np.lexsort((notes["pitch"], chords))
        rank = np.empty(count)
        rank[rising] = np.arange(count) - np.searchsorted(chords, chords)
        is_rolled = (random.random(len(room)) < random.choice([0.1, 0.3, 1])) & (room > 0.3)
        late += random.uniform(0.01, 0.065) * rank * is_rolled[chords]
    return late


def _with_grace_notes(notes: np.ndarray, random: Generator) -> np.ndarray:
    graces = notes[notes["melody"] & (random.random(len(notes)) < 0.04)]
    graces["release"] = graces["onset"] + random.uniform(-0.03, 0.03, len(graces))
    graces["onset"] -= random.uniform(0.06, 0.15, len(graces))
    graces["pitch"] += random.choice([-2, -1, 1, 2, 2, 3], len(graces))
    graces["velocity"] = np.maximum(graces["velocity"] - random.integers(15), 1)
    return np.concatenate([notes, graces])
