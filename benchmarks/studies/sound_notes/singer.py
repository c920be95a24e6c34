"""A singer: a buzz and a breath, shaped by syllables, who scoops, wavers and drifts."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from benchmarks.studies.sound_notes.instruments import hertz
from benchmarks.studies.sound_notes.players import Performance, wander
from benchmarks.studies.sound_notes.rooms import LENGTH
from benchmarks.studies.sound_notes.scores import Scores
from benchmarks.studies.sound_notes.syllables import HERTZ, SIZE, STEP, Syllable
from surprise_live.sound.notes.spectrum import RATE

_STEPS = LENGTH // STEP
_PER_SECOND = RATE / STEP
_VOWEL_HEARD = 0.01  # Seconds into its vowel at which a note is said to begin.
_QUIET = -75.0  # Decibels.
_WINDOW = np.pad(np.hanning(4 * STEP + 1)[:-1], (SIZE - 4 * STEP) // 2).astype(np.float32)


def sung(speaker: list[Syllable], scores: Scores, random: Generator) -> Performance:
    low = random.uniform(40, 62)
    notes = scores.tune(np.exp(random.uniform(np.log(0.22), np.log(0.8))), low, low + 21, random)
    notes = notes[np.diff(notes["onset"], append=np.inf) > 0.13]
    notes["pitch"] += random.uniform(-0.5, 0.5) + random.normal(
        0, 0.3 * random.random(), len(notes)
    )
    starts = (notes["onset"] * _PER_SECOND).round().astype(int)
    ends = (notes["release"] * _PER_SECOND).round().astype(int)
    decibels, voicing, turns = _articulated(starts, ends, notes["pitch"], speaker, random)
    pitch = _pitch_curve(starts, ends, turns, notes["pitch"], random)
    notes["onset"], notes["release"] = starts / _PER_SECOND + _VOWEL_HEARD, ends / _PER_SECOND
    notes["pitch"] = [np.median(pitch[start:end]) for start, end in zip(starts, ends, strict=True)]
    # A higher voice tends to come from a shorter throat.
    stretch = random.lognormal((low - 50) / 150, 0.07)
    decibels = decibels[:_STEPS, (np.arange(len(HERTZ)) / stretch).astype(int).clip(0, SIZE // 2)]
    return _voiced(decibels, voicing[:_STEPS], pitch[:_STEPS], random), notes


def _articulated(starts, ends, pitches, speaker, random):
    """The envelope and voicing at each step, and the step at which each note's pitch is taken up.

    `ends` are moved back to make room for consonants.
    """
    decibels = np.full((max(ends[-1], _STEPS) + 20, len(HERTZ)), _QUIET, np.float32)
    voicing, turns = np.zeros(len(decibels)), starts.copy()
    melisma = random.choice([0, 0.1, 0.3, 1], p=[0.4, 0.3, 0.23, 0.07])
    detached, fading = random.choice([0, 0, 0.3, 0.9]), random.uniform(0, 6)
    drawl, gliding = random.uniform(0.8, 1.7), random.choice([0.1, 0.4, 0.8])
    sung_on = None
    for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
        room = start - starts[index - 1] if index else start
        is_joined = index > 0 and ends[index - 1] >= start - 1
        level = random.normal(0, 2.5) + 0.3 * (pitches[index] - pitches.mean())
        steps = np.arange(end - start)
        if (
            is_joined
            and abs(pitches[index] - pitches[index - 1]) > 0.8
            and random.random() < melisma
        ):
            vowel = sung_on[-1:]
            level -= random.uniform(0, 4) * np.exp(-steps / 5)
        else:
            syllable = speaker[random.integers(len(speaker))]
            lead = int(min(syllable.vowel * drawl * random.uniform(0.7, 1.4), 0.42 * room))
            source = np.linspace(0, syllable.vowel, lead, endpoint=False).astype(int)
            consonant, buzz = syllable.decibels[source] + level, syllable.voicing[source]
            if is_joined and lead > 2 and buzz[-lead // 2 :].mean() > 0.8:
                # Within a phrase, a voiced consonant does not grow out of silence.
                consonant[: lead // 2], buzz = consonant[lead // 2], np.ones(lead)
                peaks = consonant.max(axis=1, keepdims=True)
                wanted = syllable.decibels[syllable.vowel :].max() + level - random.uniform(0, 10)
                consonant += (wanted - peaks).clip(0, 15)
            decibels[start - lead : start], voicing[start - lead : start] = consonant, buzz
            turns[index] -= round(
                min(lead * random.uniform(0.2, 1.1) + random.exponential(3), 0.45 * room)
            )
            if index:
                ends[index - 1] = min(ends[index - 1], start - lead)
                _let_go(
                    decibels,
                    ends[index - 1],
                    min(random.uniform(2, 22), room / 3),
                    random.uniform(0, 10),
                )
            if not is_joined and start - lead - (ends[index - 1] if index else 0) > 60:
                _breathe(decibels[start - lead - 55 : start - lead - 8], syllable, random)
            vowel = sung_on = syllable.decibels[syllable.vowel :]
        # The vowel starts at its spoken speed, and slows to last the note.
        source = ((len(vowel) - 0.01) * (1 - np.exp(-steps / len(vowel)))).astype(int)
        shape = level - fading * random.uniform(-0.5, 1.5) * steps / len(steps)
        decibels[start:end], voicing[start:end] = vowel[source] + shape[:, None], 1
        if len(steps) > 30 and random.random() < gliding:
            _close(decibels[start:end], speaker[random.integers(len(speaker))], random)
            sung_on = decibels[end - 1 : end] - shape[-1]
        if random.random() < detached:
            ends[index] -= int(len(steps) * random.uniform(0.1, 0.45))
        if index + 1 == len(starts) or ends[index] < starts[index + 1] - 1:
            decibels[ends[index] : end] = _QUIET
            _let_go(decibels, ends[index], random.uniform(6, 24), 25)
    smooth = gaussian_filter1d(10 ** (decibels / 40), random.uniform(0.7, 2.2), axis=0)
    return 40 * np.log10(smooth), gaussian_filter1d(voicing, 1), turns


def _close(decibels: np.ndarray, other: Syllable, random: Generator) -> None:
    """Within one note, a vowel turns slowly into a closer one, as in "ray" and "doh"."""
    target = other.decibels[-1] - random.uniform(0, 14) * (HERTZ / 1200).clip(0, 1)
    target += decibels[len(decibels) // 3].max() - target.max() - random.uniform(0, 4)
    first = random.uniform(0.15, 0.5) * len(decibels)
    moved = ((np.arange(len(decibels)) - first) / random.uniform(18, 50)).clip(0, 1)
    decibels += random.uniform(0.5, 1) * moved[:, None] * (target - decibels)


def _let_go(decibels: np.ndarray, end: int, steps: float, fall: float) -> None:
    """The mouth closes before `end`, and the treble goes first."""
    ramp = np.linspace(0, 1, min(int(steps), end))[:, None] ** 2
    decibels[end - len(ramp) : end] -= fall * ramp * (0.6 + (HERTZ / 1500).clip(0, 1))


def _breathe(decibels: np.ndarray, syllable: Syllable, random: Generator) -> None:
    swell = 20 * np.log10(np.hanning(len(decibels) + 2)[1:-1, None])
    breath = syllable.decibels[-1] / 2 - 12 * np.exp(-HERTZ / 500) + random.uniform(-55, -28)
    decibels[:] = np.maximum(breath + swell, _QUIET)


def _pitch_curve(starts, ends, turns, pitches, random) -> np.ndarray:
    steps = np.arange(max(ends[-1], _STEPS))
    aim = pitches[(np.searchsorted(turns, steps + 4, "right") - 1).clip(0)]
    # The larynx as a damped spring, which overshoots a leap (Saitou and others, 2005).
    pole = np.exp(random.uniform(28, 80) / _PER_SECOND * np.exp(1j * random.uniform(2.15, 2.9)))
    spring = [1, -2 * pole.real, abs(pole) ** 2]
    pitch = aim[0] + lfilter([sum(spring)], spring, aim - aim[0])
    scooping, vibrato = random.uniform(0, 1.3), random.choice([0, 0, 0.15, 0.35, 0.8])
    cycle = np.cumsum(random.uniform(4.5, 6.8) + 0.4 * wander(len(steps), 60, random)) / _PER_SECOND
    for start, end, turn in zip(starts, ends, turns, strict=True):
        time = (steps[turn:end] - start) / _PER_SECOND
        settling = min(random.lognormal(np.log(0.045), 0.6), 0.2 * (end - start) / _PER_SECOND)
        scoop = scooping * random.normal(0.6, 1) * (1 if start - turn > 2 else 0.3)
        entered = ((steps[turn:end] - turn + 1) / 5).clip(0, 1)
        pitch[turn:end] -= scoop * np.exp(-time.clip(0) / settling) * entered
        pitch[turn:end] += random.normal(0, 0.2) * (time / time[-1] - 0.5).clip(-0.5) * entered
        swell = ((time - random.uniform(0.05, 0.3)) / 0.25).clip(0, 1)
        pitch[turn:end] += vibrato * swell * np.sin(2 * np.pi * cycle[turn:end])
        fall = random.exponential(0.7) * (random.random() < 0.4)
        pitch[turn:end] -= fall * np.exp((time - time[-1]) / 0.025)
    pitch = gaussian_filter1d(pitch, 1.5) + random.uniform(0.04, 0.2) * wander(
        len(steps), 20, random
    )
    return pitch + random.uniform(0.01, 0.1) * wander(len(steps), 2, random)


def _voiced(decibels, voicing, pitch, random) -> np.ndarray:
    def each_sample(curve: np.ndarray) -> np.ndarray:
        return np.interp(np.arange(LENGTH), np.arange(_STEPS) * STEP, curve).astype(np.float32)

    frequency = each_sample(hertz(pitch))
    cycles = np.cumsum(frequency, dtype=float) / RATE
    half = (np.pi * ((cycles + 0.5) % 1 - 0.5) + 1e-6).astype(np.float32)
    # Equal harmonics up to 7.8 kHz, in closed form. The last fades in as it comes into range.
    part, count = np.modf(7800 / frequency - 1)
    buzz = np.sin((2 * count + 1) * half) / (2 * np.sin(half)) - 0.5
    buzz = (buzz + part * np.cos((2 * count + 2) * half)) * np.sqrt(2 / count)
    roughness = each_sample(
        (wander(_STEPS, 25, random) - 1).clip(0, 1) * random.choice([0, 0.1, 0.5])
    )
    buzz *= 1 + roughness * np.cos((np.pi * (cycles % 2)).astype(np.float32))

    octaves = np.log2(1 + HERTZ / 400).astype(np.float32)
    effort = random.normal(-0.5, 2) + wander(_STEPS, 50, random)
    # Loudness shakes with the pitch's vibrato, and on its own.
    shake = (pitch - gaussian_filter1d(pitch, 10)).clip(-0.5, 0.5) * random.normal(0, 4)
    shake += random.uniform(0.3, 2) * wander(_STEPS, 14, random)
    decibels = decibels + effort[:, None] * octaves + shake[:, None]
    envelope = 10 ** (decibels.astype(np.float32) / 20)
    breathy = (10 ** (random.uniform(-32, -10) / 20) * (0.3 + HERTZ / 1500)).clip(0, 0.9)
    periodic = (voicing[:, None] * np.sqrt(1 - breathy**2)).astype(np.float32)
    spectra = _spectra(buzz) * periodic
    spectra += _spectra(random.standard_normal(LENGTH, np.float32)) * np.sqrt(1 - periodic**2)
    pieces = fft.irfft(spectra * envelope) * _WINDOW
    sound = np.zeros((_STEPS + 4, STEP), np.float32)
    for index, part in enumerate(np.split(pieces[:, SIZE // 2 - 2 * STEP :][:, : 4 * STEP], 4, 1)):
        sound[index : index + _STEPS] += part
    return sound[2:-2].ravel()


def _spectra(sound: np.ndarray) -> np.ndarray:
    windows = sliding_window_view(np.pad(sound, SIZE // 2), SIZE)[::STEP][:_STEPS]
    return fft.rfft(windows * _WINDOW)
