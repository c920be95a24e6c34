"""Plays notes through an Ensemble into a listener, as a show does."""

import numpy as np

from surprise_live.ensemble import Ensemble
from surprise_live.events import SUSTAIN, Control, Forget, NoteOff, NoteOn
from surprise_live.model.loading import DEFAULT_MODEL, load_predictor
from surprise_live.scoring import Scoring

TWINKLE = [60, 60, 67, 67, 69, 69, 67, 65, 65, 64, 64, 62, 62, 60]


class Player:
    def __init__(self, listener):
        self.listener, self.time = listener, 0.0
        self._ensemble = Ensemble(Scoring(), load_predictor(DEFAULT_MODEL))

    @property
    def signals(self):
        return self.listener.read(self.time)

    def press(self, *pitches, velocity=80):
        return self._send(*(NoteOn(self.time, pitch, velocity) for pitch in pitches))

    def release(self, *pitches):
        return self._send(*(NoteOff(self.time, pitch) for pitch in pitches))

    def pedal(self, down):
        return self._send(Control(self.time, SUSTAIN, 127 * down))

    def reset(self):
        return self._send(Forget(self.time))

    def wait(self, seconds):
        self.time += seconds
        return self.signals

    def play(self, notes, gap=0.4):
        """Pitches or chords, one after another. Returns the signals at the last key-down."""
        for note in notes:
            chord = note if isinstance(note, tuple) else (note,)
            signals = self.press(*chord)
            self.wait(gap)
            self.release(*chord)
        return signals

    def _send(self, *events):
        for event in events:
            for message in self._ensemble.handle(event):
                self.listener.hear(message)
        return self.signals


def moved(pitches, semitones):
    return [pitch + semitones for pitch in pitches]


def bash(player, seed):
    """Anything at all, at any pace. Yields the signals after each gesture."""
    rng = np.random.default_rng(seed)
    for _ in range(400):
        pitches = rng.integers(128, size=rng.choice([1, 1, 3, 40])).tolist()
        match rng.integers(20):
            case 0:
                yield player.reset()
            case 1 | 2:
                yield player.pedal(bool(rng.integers(2)))
            case gesture if gesture < 10:
                yield player.release(*pitches)
            case _:
                yield player.press(*pitches, velocity=int(rng.integers(1, 128)))
        yield player.wait(float(rng.choice([0, 1e-9, 0.01, 0.3, 0.3, 2, 1e5])))
