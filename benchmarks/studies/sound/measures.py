"""What a curve of surprisal should do. A curve has a row for each step, and any columns."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy import ndimage, stats

from surprise_live.events import SOUND_RATE
from surprise_live.plugins import HOP
from surprise_plugins.listeners.sound import SoundListener
from surprise_plugins.listeners.sound.context import STEP, STEP_RATE

Curve = Callable[[np.ndarray], np.ndarray]

_RESPONSE_SECONDS = 0.2  # After an event, in which the curve answers it.
_PASSAGE_SECONDS = 10
_FADE_SAMPLES = 441  # At a splice, so that it has no click.


def frames_of(sound: np.ndarray) -> np.ndarray:
    return sound[: len(sound) // HOP * HOP].astype(np.float32).reshape(-1, HOP)


def channels(sound: np.ndarray, *names: str) -> np.ndarray:
    """As the listener gives them, (frames, names)."""
    return SoundListener().hear_sound(frames_of(sound), [f"sound_{name}" for name in names])


def bundled(sound: np.ndarray) -> np.ndarray:
    return channels(sound, "surprisal")[STEP - 1 :: STEP]


def flux(sound: np.ndarray) -> np.ndarray:
    """Flux and onset strength, each at its highest in the step."""
    values = channels(sound, "flux", "onset_strength")
    return values[: len(values) // STEP * STEP].reshape(-1, STEP, 2).max(axis=1)


def at_notes(curve: np.ndarray, onsets: Sequence[float]) -> np.ndarray:
    """Its mean just after each onset."""
    return np.array([curve[_steps(onset, onset + _RESPONSE_SECONDS)].mean(0) for onset in onsets])


def agreement(values: np.ndarray, reference: Sequence[float]) -> np.ndarray:
    """Spearman's rho of each column."""
    return np.array([stats.spearmanr(column, reference).statistic for column in values.T])


def repeats(curve: Curve, recordings: Sequence[np.ndarray]) -> np.ndarray:
    """For each recording, its opening's mean when heard again, over its mean at first."""
    twice = (np.tile(sound[: _PASSAGE_SECONDS * SOUND_RATE], 2) for sound in recordings)
    return np.array([second_passage(curve(sound)) for sound in twice])


def second_passage(values: np.ndarray) -> np.ndarray:
    """Its mean over that of the first, leaving out the opening second of each."""
    first, second = (
        values[_steps(start + 1, start + _PASSAGE_SECONDS)] for start in (0, _PASSAGE_SECONDS)
    )
    return second.mean(0) / first.mean(0)


def splices(curve: Curve, recordings: Sequence[np.ndarray]) -> np.ndarray:
    """For each splice, the share of the other moments whose peak is lower than its own."""
    shares = []
    for sound in _spliced(recordings):
        values = curve(sound)
        answer = _steps(_PASSAGE_SECONDS, _PASSAGE_SECONDS + _RESPONSE_SECONDS)
        width = answer.stop - answer.start
        peaks = ndimage.maximum_filter1d(values, width, axis=0)
        others = np.r_[peaks[_steps(1, _PASSAGE_SECONDS - 0.2)], peaks[answer.stop + width :]]
        shares.append((others < values[answer].max(0)).mean(0))
    return np.array(shares)


def _spliced(recordings: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """Each opening, cut to a later part of two other recordings at the level that it had."""
    cut, second = _PASSAGE_SECONDS * SOUND_RATE, SOUND_RATE
    fade = np.clip((np.arange(cut + 4 * second) - cut) / _FADE_SAMPLES, 0, 1)
    for index, sound in enumerate(recordings):
        for skip in (1, 3):
            other = recordings[(index + skip) % len(recordings)][-len(fade) :]
            gain = sound[cut - 2 * second : cut].std() / other[cut : cut + 2 * second].std()
            yield sound[: len(fade)] * np.sqrt(1 - fade) + gain * other * np.sqrt(fade)


def _steps(start: float, end: float) -> slice:
    """Those that end after `start`, and by `end`."""
    return slice(int(start * STEP_RATE), int(end * STEP_RATE))
