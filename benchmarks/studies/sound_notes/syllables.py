"""Syllables for the singer, as spectral envelopes: measured from speech, or made of formants."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import median_filter, uniform_filter1d

from benchmarks.paths import results
from surprise_live.sound.notes.spectrum import RATE

STEP, SIZE = 80, 512  # Samples from one envelope to the next, and in its window.
HERTZ = fft.rfftfreq(SIZE, 1 / RATE)
_SPEECH = Path("/usr/share/klettres")  # Letters and syllables, in twenty languages.
_VOWELS = {
    "a": (780, 1250, 2650), "e": (480, 1900, 2550), "i": (290, 2250, 2950), "o": (480, 850, 2600),
    "u": (320, 750, 2400), "ə": (520, 1450, 2500), "æ": (680, 1750, 2500), "y": (300, 1750, 2250),
}  # fmt: skip
# Formants, decibels of voice and of noise, the noise's centre in hertz, and seconds.
_CONSONANTS = {
    "m": ((250, 1050, 2300), -6, None, 0, 0.09),
    "n": ((260, 1550, 2600), -6, None, 0, 0.08),
    "l": ((330, 1350, 2800), -4, None, 0, 0.08),
    "r": ((360, 1250, 1800), -6, None, 0, 0.07),
    "w": ((300, 650, 2300), -5, None, 0, 0.08),
    "j": ((270, 2200, 3000), -4, None, 0, 0.08),
    "b": ((200, 900, 2300), -17, None, 0, 0.07),
    "z": ((250, 1500, 2600), -12, -22, 5500, 0.08),
    "s": ((350, 1600, 2650), None, -15, 6000, 0.13),
    "ʃ": ((320, 1900, 2600), None, -13, 3800, 0.13),
    "f": ((380, 1100, 2400), None, -30, 4000, 0.11),
    "h": ((600, 1400, 2500), None, -22, 1500, 0.08),
    "d": ((300, 1600, 2650), None, -40, 3000, 0.07),
    "t": ((350, 1700, 2650), None, -24, 4000, 0.09),
}
_SOL_FA = ("do", "dou", "re", "rei", "wei", "mi", "mi", "fa", "so", "sou", "la", "la", "ʃi", "ti")


@dataclass(frozen=True)
class Syllable:
    decibels: np.ndarray  # (steps, HERTZ). The vowel's power is about 0 dB.
    voicing: np.ndarray  # (steps,), from 0 to 1.
    vowel: int  # The step at which the vowel begins, and so the note.


def load_speakers() -> list[list[Syllable]]:
    """Each language's syllables. They are measured once."""
    path = results("sound_notes") / "speakers.pickle"
    if not path.exists():
        measured = (
            [
                syllable
                for file in sorted(folder.glob("*/*.ogg"))[:160]
                if (syllable := _spoken(file))
            ]
            for folder in sorted(_SPEECH.iterdir())
        )
        path.write_bytes(pickle.dumps([speaker for speaker in measured if len(speaker) >= 15]))
    return pickle.loads(path.read_bytes())


def made_up_speaker(random: Generator) -> list[Syllable]:
    names = _SOL_FA
    if random.random() < 0.4:
        names = [random.choice(list(_CONSONANTS)) + random.choice(list(_VOWELS)) for _ in range(10)]
    slope, width = random.uniform(2, 9), random.uniform(0.8, 2)
    return [_made_up(name, slope, width, random) for name in names]


def _made_up(name: str, slope: float, width: float, random: Generator) -> Syllable:
    consonant, vowel, closing = name[0], name[1], name[-1]
    start, voice, hiss, centre, seconds = _CONSONANTS[consonant]
    lead = round(seconds * random.uniform(0.6, 1.4) * RATE / STEP)
    steps = np.arange(lead + 50) - lead
    end = np.array(_VOWELS[vowel]) * random.lognormal(0, 0.06, 3)
    is_glide = consonant in "rwj"
    moved = 1 - np.exp(
        -(steps + (5 if is_glide else 1)).clip(0) / random.uniform(2, 7 + 7 * is_glide)
    )
    formants = start + moved[:, None] * (end - start)
    closed = ((steps - 12) / random.uniform(20, 40)).clip(0, 1)
    formants += closed[:, None] * np.subtract(_VOWELS[closing], _VOWELS[vowel])
    higher = np.broadcast_to([3500, 4500, 5600, 6700, 7800], (len(steps), 5))
    formants = np.hstack([formants, higher])[..., None]
    ratio = HERTZ / formants
    damping = width * (50 + formants / 30) / formants
    decibels = -10 * np.log10((1 - ratio**2) ** 2 + (ratio * damping) ** 2).sum(axis=1)
    decibels -= slope * np.log2(1 + HERTZ / 200) + 30 * (HERTZ / 8000) ** 2
    if consonant in "mnlb":
        decibels[:lead] -= random.uniform(3, 24) * (HERTZ / 900).clip(0, 1) ** 2
    decibels -= _level(decibels)[:, None]
    voicing = np.ones(len(steps))
    if voice is not None:
        closed = ((5 - steps) / 12).clip(0, 1) if is_glide else steps < 0
        decibels += voice * random.uniform(0, 1.5) * closed[:, None]
    if hiss is not None:
        noise = -np.minimum(12 * np.log2((HERTZ + 100) / centre) ** 2, 30)
        noise += hiss + random.normal(0, 4) - _level(noise)
        decibels[:lead] = noise if voice is None else np.maximum(decibels[:lead], noise)
        voicing[:lead] = 0 if voice is None else 0.7
    if consonant in "dt":  # A closure, and then a burst.
        decibels[: lead // 2] -= 25
        decibels[lead - 3 : lead] += 10
    return Syllable(decibels.astype(np.float32), voicing, lead)


def _spoken(path: Path) -> Syllable | None:
    """A recording's first vowel and what leads to it, or None if that is unclear."""
    sound, rate = soundfile.read(path, dtype="float32", always_2d=True)
    sound = np.pad(soxr.resample(sound[:, 0], rate, RATE), SIZE)
    windows = sliding_window_view(sound, SIZE)[::STEP]
    periods, strength = _periodicity(windows)
    power = np.abs(fft.rfft(windows * np.pad(np.hanning(320), 96))) ** 2 + 1e-10
    openness = 10 * np.log10(power[:, (HERTZ > 350) & (HERTZ < 3500)].sum(axis=1))
    is_voiced = median_filter(strength, 5) > 0.6
    if is_voiced.sum() < 20:
        return None
    is_open = is_voiced & (openness > openness[is_voiced].max() - 10)
    first = is_open.argmax()
    rises = openness[first + 1 :][:16] - openness[first - 3 :][: len(openness[first + 1 :][:16])]
    vowel = first + max(rises.argmax() - 1, 0) if first >= 3 else 0
    length = min(np.append(is_open[vowel:], False).argmin(), 50)
    if length < 16 or vowel < 8:
        return None

    level = 10 * np.log10(power.sum(axis=1))
    loudest = level[vowel : vowel + length].max()
    audible = level[:vowel][::-1] > max(loudest - 32, np.percentile(level, 20) + 6)
    lead = np.clip(np.append(audible, False).argmin() + 2, 4, min(vowel, 30))
    kept = slice(vowel - lead, vowel + length - 3)
    # Averaging over the width of one harmonic leaves the envelope without the speaker's pitch.
    harmonic = SIZE / np.median(periods[vowel : vowel + length])
    power[:, : round(harmonic)] = power[:, [round(harmonic)]]
    smooth = uniform_filter1d(power[kept].astype(float), max(round(harmonic), 3), axis=1)
    decibels = uniform_filter1d(10 * np.log10(smooth.clip(1e-10)), round(harmonic) | 1, axis=1)
    decibels -= np.median(_level(decibels[lead:]))
    voicing = ((median_filter(strength, 3)[kept] - 0.4) / 0.25).clip(0, 1)
    voicing[lead:] = 1
    return Syllable(decibels.astype(np.float32), voicing, lead)


def _periodicity(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each window's period in samples, and how well it repeats, by autocorrelation."""

    def correlation(rows: np.ndarray) -> np.ndarray:
        lags = fft.irfft(np.abs(fft.rfft(rows, 2 * SIZE)) ** 2)[..., :200]
        return lags / (lags[..., :1] + 1e-12)

    taper = np.hanning(SIZE).astype(np.float32)
    lags = correlation((windows - windows.mean(axis=1, keepdims=True)) * taper) / correlation(taper)
    periods = 35 + (lags - np.arange(200) / 1500)[:, 35:].argmax(axis=1)
    return periods, lags[np.arange(len(lags)), periods]


def _level(decibels: np.ndarray) -> np.ndarray:
    return 10 * np.log10((10 ** (decibels / 10)).sum(axis=-1))
