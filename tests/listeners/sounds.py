"""Sounds whose channels are known."""

import numpy as np

from surprise_live.events import SOUND_RATE
from surprise_live.plugins import HOP
from surprise_plugins.listeners.sound.listener import CHANNELS, SoundListener


def times(seconds):
    return np.arange(int(seconds * SOUND_RATE)) / SOUND_RATE


def sine(hertz, seconds=0.5, amplitude=0.1):
    return amplitude * np.sin(2 * np.pi * hertz * times(seconds))


def tone(*pitches, seconds=0.5, harmonics=range(1, 7)):
    """Harmonic n has amplitude 1/n."""
    return sum(
        sine(n * 440 * 2 ** ((pitch - 69) / 12), seconds, 0.1 / n)
        for pitch in pitches
        for n in harmonics
    )


def noise(seconds=0.5, seed=0):
    return 0.1 * np.random.default_rng(seed).standard_normal(int(seconds * SOUND_RATE))


def strokes(onsets, seconds, strengths=(1,), body=None):
    """Drum strokes, by default of noise."""
    stroke = (noise(0.15) if body is None else body) * np.exp(-times(0.15) / 0.02)
    sound = np.zeros(int((seconds + 1) * SOUND_RATE))
    for onset, strength in zip(onsets, np.resize(strengths, len(onsets)), strict=True):
        sound[int(onset * SOUND_RATE) :][: len(stroke)] += strength * stroke
    return sound[: int(seconds * SOUND_RATE)]


def tune(pitches, gap=0.4):
    envelope = np.exp(-3 * times(gap)) * np.minimum(100 * times(gap), 1)
    return np.concatenate([tone(pitch, seconds=gap) * envelope for pitch in pitches])


def frames_of(sound):
    return sound[: len(sound) // HOP * HOP].astype(np.float32).reshape(-1, HOP)


def measure(sound, *names):
    """Each named channel at every frame. The names leave out `sound_`."""
    names = names or [name.removeprefix("sound_") for name in CHANNELS]
    values = SoundListener().hear_sound(frames_of(sound), [f"sound_{name}" for name in names])
    return dict(zip(names, values.T, strict=True))


def last(sound, name):
    return measure(sound, name)[name][-1]
