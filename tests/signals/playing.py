"""Messages to give to a bank, with and without a model."""

import random

import numpy as np

from surprise_live.ensemble import Ensemble
from surprise_live.events import NoteOff, NoteOn
from surprise_live.live.settings import resolve
from surprise_live.messages import Chord, Key, Note
from surprise_live.model.loading import load_predictor
from surprise_live.signals.bank import SignalBank
from surprise_live.signals.listeners import CheckedListener


def bank_of(listen=(), start=CheckedListener, **formulas):
    signals = {name: {"formula": formula} for name, formula in formulas.items()}
    return SignalBank(resolve({"signal": signals, "listen": list(listen)}), start)


def note(position, time, pitch=60, surprisal=2.0, entropy=2.0, replaces=False):
    return Note(
        position, time, pitch, 80, surprisal, 2**-surprisal, entropy, None, position, replaces
    )


def chord(time, pitches, rarity=0.0):
    return Chord(time, time + 0.05, pitches, "", 2.0, 2.0, 2.0, np.full(12, 0.25), [], None, rarity)


def wander(seed, count=80):
    """(pitch, onset, release) for a line of uneven steps and gaps."""
    chance, pitch, time, notes = random.Random(seed), 67, 0.0, []
    for _ in range(count):
        pitch = min(max(pitch + chance.choice([-7, -2, -2, -1, 1, 2, 2, 5]), 55), 84)
        gap = chance.choice([0.125, 0.25, 0.25, 0.5, 1.0])
        notes.append((pitch, time, time + 0.75 * gap))
        time += gap
    return notes


def perform(notes, **options):
    """What the bundled model says to these notes."""
    events = [NoteOn(on, pitch, 80) for pitch, on, _ in notes]
    events += [NoteOff(off, pitch) for pitch, _, off in notes]
    ensemble = Ensemble(resolve({"all_notes": True, **options}), load_predictor("lstm"))
    events.sort(key=lambda event: event.time)
    return [message for event in events for message in ensemble.handle(event)]


def follow(bank, messages):
    """The signals after each key goes down or up."""
    readings = []
    for message in messages:
        bank.hear(message)
        if isinstance(message, Key):
            readings.append(bank.read(message.time))
    return readings
