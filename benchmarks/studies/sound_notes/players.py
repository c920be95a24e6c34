"""Instrumentalists. Each gives SECONDS of sound at the finder's rate, and the notes in it."""

import numpy as np
import soxr
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from benchmarks.studies.sound_notes import instruments, rooms
from benchmarks.studies.sound_notes.instruments import SAMPLE_RATE, Instrument
from benchmarks.studies.sound_notes.scores import SECONDS, Scores, playable
from surprise_live.jit import kernel
from surprise_live.sound.notes.spectrum import LOWEST, RATE, ROWS

Performance = tuple[np.ndarray, np.ndarray]
_TICK = 32  # Samples from one value of a pitch or a gain to the next: a millisecond.
_MAINS = 69 + 12 * np.log2(np.array([60, 100, 120]) / 440)  # Pitches that are left to hum.
_LONGEST = instruments.SECONDS * 0.8


def sustained(instrument: Instrument, scores: Scores, random: Generator, *, is_bowed: bool):
    """A string or wind player: slurs, slides, vibrato, and new strokes that overlap the old."""
    notes = scores.tune(_between(0.09, 0.55, random), *_range(instrument), random)
    notes["pitch"] += _tuning(random) + random.normal(0, random.uniform(0, 0.13), len(notes))
    notes["release"] = np.minimum(notes["release"], notes["onset"] + _LONGEST)
    slurring, detached = random.choice([0, 0.3, 0.7]), random.choice([0, 0, 0.2, 0.8])
    vibrato, rate = random.choice([0, 0.1, 0.25, 0.4]), random.uniform(4.5, 7)
    ringing, softness = _between(0.012, 0.09, random), random.choice([0.002, 0.015, 0.04])
    sound = np.zeros(SECONDS * SAMPLE_RATE, np.float32)
    for stroke in _strokes(notes, slurring, 7, random):
        if random.random() < detached:
            last = stroke[-1]
            last["release"] -= random.uniform(0.1, 0.5) * (last["release"] - last["onset"])
        decay = ringing * (4 if is_bowed and random.random() < 0.1 else 1)  # An open string.
        time = _times(stroke, decay)
        pitch, level = _steps(stroke, time, _between(2, 18, random))
        pitch += random.normal(0, 0.15) * np.exp(-time / 0.03)
        swell = ((time - random.uniform(0, 0.15)) / 0.15).clip(0, 1) * random.uniform(0.4, 1.2)
        pitch += vibrato * swell * np.sin(2 * np.pi * rate * time + random.uniform(0, 7))
        level += wander(len(time), 120, random) * random.uniform(0, 3)
        for onset in stroke["onset"][1:] - stroke["onset"][0]:
            level -= random.uniform(0, 8) * np.exp(-(((time - onset) / 0.015) ** 2))
        gain = 10 ** (level / 20) * _damped(stroke, time, decay)
        gain *= ((time + 0.001) / (softness * random.uniform(0.5, 1.5))).clip(0, 1)
        _add(sound, instrument, stroke[0], pitch, gain, random.choice([0, 0, 0.03, 0.1]), random)
    return _through_body(sound, random, 0.9 if is_bowed else 0.2), notes


def plucked(instrument: Instrument, scores: Scores, random: Generator) -> Performance:
    """A guitarist's line: strings ring on, and there are hammer-ons, slides and double stops."""
    notes = scores.tune(_between(0.11, 0.55, random), *_range(instrument), random)
    notes["pitch"] += _tuning(random) + random.normal(0, 0.05, len(notes))
    notes["release"] = np.minimum(notes["release"], notes["onset"] + _LONGEST)
    ringing, stopped = random.choice([0, 0.2, 0.6]), random.uniform(0, 0.6)
    sound = np.zeros(SECONDS * SAMPLE_RATE, np.float32)
    for stroke in _strokes(notes, random.choice([0, 0.1, 0.3]), 3, random):
        last = stroke[-1]
        later = notes[notes["onset"] > last["onset"]]
        same_string = later["onset"][np.abs(later["pitch"] - last["pitch"]) < 2.5]
        if random.random() < ringing:
            last["release"] = min([last["release"] + random.exponential(0.5), *same_string])
        if random.random() < stopped:
            last["release"] = max(last["release"] - random.exponential(0.04), last["onset"] + 0.06)
        decay = _between(0.006, 0.04, random)
        time = _times(stroke, decay)
        pitch, _ = _steps(stroke, time, _between(1, 8, random))
        pitch += random.uniform(0, 0.2) * np.exp(-time / 0.08)
        pitch += (random.random() < 0.15) * 0.2 * time.clip(0, 0.3) / 0.3 * np.sin(35 * time)
        gain = 10 ** (_decibels(stroke[0]) / 20) * _damped(stroke, time, decay)
        _add(sound, instrument, stroke[0], pitch, gain, 0, random)
    doubles = notes[random.random(len(notes)) < random.choice([0, 0, 0.15])]
    doubles["pitch"] -= random.choice([3, 4, 5, 7, 8, 9], len(doubles))
    doubles["onset"] += random.uniform(0, 0.01, len(doubles))
    doubles = doubles[doubles["pitch"] > _range(instrument)[0]]
    _strike(sound, instrument, doubles, random)
    return _through_body(sound, random, 0.6), np.sort(np.append(notes, doubles), order="onset")


def chords(instrument: Instrument, scores: Scores, random: Generator, *, is_strummed: bool):
    """A keyboard player with a pedal, or a guitarist who spreads each chord."""
    low, high = _range(instrument)
    is_line = random.random() < 0.12
    gap = _between(0.08, 0.4, random)
    notes = scores.tune(gap, low, high, random) if is_line else scores.texture(low, high, random)
    if is_strummed:
        notes["onset"] += (notes["pitch"] - notes["pitch"].min()) * random.uniform(0, 0.002)
        notes["release"] += 0.08
    if random.random() < 0.45:
        changes = np.cumsum(random.uniform(0.3, 1.6, 40))
        lifted = changes[np.searchsorted(changes, notes["release"].clip(0, SECONDS))]
        notes["release"] = lifted
    notes["release"] = notes["release"].clip(notes["onset"] + 0.04, notes["onset"] + _LONGEST)
    notes = playable(notes)
    notes["pitch"] += _tuning(random) + random.normal(0, 0.03, 128)[notes["pitch"].astype(int)]
    sound = np.zeros(SECONDS * SAMPLE_RATE, np.float32)
    _strike(sound, instrument, notes, random)
    return _through_body(sound, random, 0.35), notes


def plain(scores: Scores, random: Generator, *, is_line: bool) -> Performance:
    """A signal generator, in any tuning. Without it, a steady tone off concert pitch seems hum."""
    gap, top = _between(0.15, 0.8, random), LOWEST + ROWS - 2
    notes = scores.tune(gap, 35, top, random) if is_line else scores.texture(35, top, random)
    notes = playable(notes)
    notes["pitch"] += random.uniform(-0.5, 0.5) * (random.random() < 0.85)
    notes = notes[np.abs(notes["pitch"][:, None] - _MAINS).min(axis=1) > 0.2]
    notes["release"] -= random.choice([0, 0.1, 0.3]) * (notes["release"] - notes["onset"])
    numbers = np.arange(1, random.choice([1, 3, 4, 5, 6, 8, 12]) + 1, dtype=np.float32)
    heights = numbers ** -np.float32(random.uniform(0.6, 2))
    attack, decay = random.choice([0.001, 0.005, 0.02]), random.choice([0, 0, 0, 2, 5])
    vibrato = random.uniform(0.1, 0.7) * (is_line and random.random() < 0.25)
    rate, sound = random.uniform(4.5, 6.5), np.zeros(SECONDS * RATE, np.float32)
    for onset, release, pitch, _ in notes.tolist():
        part = sound[round(onset * RATE) : round(release * RATE)]
        time = np.arange(len(part)) / RATE
        frequency = instruments.hertz(pitch + vibrato * np.sin(2 * np.pi * rate * time))
        phase = (2 * np.pi * (np.cumsum(frequency) / RATE % 1)).astype(np.float32)
        is_heard = numbers * instruments.hertz(pitch + vibrato) < RATE / 2
        envelope = np.minimum(time / attack, time[::-1] / 0.015).clip(0, 1) * np.exp(-decay * time)
        part += envelope * (heights[is_heard] @ np.sin(numbers[is_heard, None] * phase))
    return sound, notes


def wander(count: int, width: float, random: Generator) -> np.ndarray:
    """A smooth random curve of about unit size, which changes over `width` steps."""
    knots = np.arange(-random.random() * width, count + width, width)
    curve = np.interp(np.arange(count), knots, random.normal(size=len(knots)))
    return gaussian_filter1d(curve, min(width / 4, 6))


def _between(low: float, high: float, random: Generator) -> float:
    return np.exp(random.uniform(np.log(low), np.log(high)))


def _tuning(random: Generator) -> float:
    return random.normal(0, 0.08) if random.random() < 0.6 else random.uniform(-0.5, 0.5)


def _range(instrument: Instrument) -> tuple[int, int]:
    low = max(round(instrument.pitches.min()), LOWEST)
    return low, min(max(round(instrument.pitches.max()), low + 14), LOWEST + ROWS - 1)


def _decibels(notes: np.ndarray) -> np.ndarray:
    return 36 * np.log10(np.maximum(notes["velocity"], 25) / 80)


def _strokes(notes: np.ndarray, slurring: float, widest: int, random: Generator):
    """Views of the notes that share one bow, breath or pluck."""
    first = 0
    for index in range(1, len(notes)):
        step = abs(notes["pitch"][index] - notes["pitch"][index - 1])
        can_join = (
            0.6 < step < widest + 0.5
            and abs(notes["pitch"][index] - notes["pitch"][first]) < widest + 0.5
            and notes["onset"][index] - notes["release"][index - 1] < 0.001
            and notes["release"][index] - notes["onset"][first] < widest / 4
        )
        if not can_join or random.random() > slurring:
            yield notes[first:index]
            first = index
    yield notes[first:]


def _times(stroke: np.ndarray, decay: float) -> np.ndarray:
    return np.arange(0, stroke["release"][-1] - stroke["onset"][0] + 7 * decay, _TICK / SAMPLE_RATE)


def _steps(stroke: np.ndarray, time: np.ndarray, blur: float) -> tuple[np.ndarray, np.ndarray]:
    """The stroke's pitch and level at each time, with each change blurred over `blur` ms."""
    notes = stroke[np.searchsorted(stroke["onset"] - stroke["onset"][0], time, "right") - 1]
    return gaussian_filter1d(notes["pitch"], blur), gaussian_filter1d(_decibels(notes), 15)


def _damped(stroke: np.ndarray, time: np.ndarray, decay: float) -> np.ndarray:
    return np.exp(-(time - stroke["release"][-1] + stroke["onset"][0]).clip(0) / decay)


def _strike(sound: np.ndarray, instrument: Instrument, notes: np.ndarray, random: Generator):
    damping, tilt = _between(0.015, 0.12, random), random.normal(-0.05, 0.12)
    for stroke in notes[:, None]:
        note, decay = stroke[0], damping * random.lognormal(0, 0.3)
        time = _times(stroke, decay)
        level = _decibels(note) + tilt * (note["pitch"] - 60)
        gain = 10 ** (level / 20) * _damped(stroke, time, decay)
        _add(sound, instrument, note, np.full(len(time), note["pitch"]), gain, 0, random)


def _add(sound, instrument, note, pitch, gain, skipped, random) -> None:
    """Play a nearby sample, from `skipped` seconds in, along curves of pitch and gain."""
    distance = np.abs(instrument.pitches - note["pitch"]) + random.uniform(0, 3)
    distance += np.abs(instrument.velocities - note["velocity"]) / 15
    index = np.argmin(distance + random.uniform(0, 3, len(distance)))
    speed = 2 ** ((pitch - instrument.pitches[index]) / 12)
    sample = instrument.sounds[index, int(skipped * SAMPLE_RATE) :][: int(speed.sum() * _TICK) + 4]
    left = len(sample) - np.cumsum(speed) * _TICK
    if skipped:
        gain = gain * (np.arange(len(gain)) / 12).clip(0, 1)
    if left[-1] < 0:
        gain = gain * (left / 8000).clip(0, 1)
    _resample(sample.astype(np.float32), speed, gain, sound[round(note["onset"] * SAMPLE_RATE) :])


@kernel
def _resample(sample, speeds, gains, sound):
    position = 1.0
    for index in range(min(len(sound), (len(speeds) - 1) * _TICK)):
        tick, whole = index // _TICK, int(position)
        if whole + 2 >= len(sample):
            break
        # Catmull-Rom interpolation.
        x, a, b, c, d = (
            position - whole,
            sample[whole - 1],
            sample[whole],
            sample[whole + 1],
            sample[whole + 2],
        )
        bend = 2 * a - 5 * b + 4 * c - d + x * (3 * (b - c) + d - a)
        gain = gains[tick] + (gains[tick + 1] - gains[tick]) * (index % _TICK) / _TICK
        sound[index] += gain * (b + 0.5 * x * (c - a + x * bend))
        position += speeds[tick]


def _through_body(sound: np.ndarray, random: Generator, chance: float) -> np.ndarray:
    sound = soxr.resample(sound, SAMPLE_RATE, RATE, "MQ")
    return rooms.through_body(sound, random) if random.random() < chance else sound
