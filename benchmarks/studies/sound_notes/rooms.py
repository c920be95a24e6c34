"""What lies between a player and the finder: a room, other sounds, a microphone and a codec."""

import io
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter, oaconvolve

from benchmarks.studies.sound_notes.scores import SECONDS
from surprise_live.sound.notes.spectrum import RATE

LENGTH = SECONDS * RATE
_KNOCKS = Path("/usr/share/sonic-pi/samples")
_UNPITCHED = (
    *("drum_cymbal*", "drum_snare*", "drum_bass*", "perc_s*", "perc_door*", "perc_impact*"),
    *("vinyl_hiss*", "sn_*", "tabla_ke*", "tabla_te*", "loop_amen*", "elec_tick*"),
)


def recorded(sound: np.ndarray, bleed: np.ndarray | None, random: Generator) -> np.ndarray:
    """`bleed` is someone else's playing, which is heard faintly."""
    sound = _unit(sound)
    if random.random() < 0.05:
        return sound  # Straight from a synthesiser.
    if random.random() < 0.85:
        sound = _unit(_in_room(sound, random))
    if bleed is not None:
        sound += _unit(_in_room(bleed, random)) * _gain(-42, -24, random)
    if random.random() < 0.2:
        sound += knocks(random) * _gain(-28, -6, random)
    sound = _unit(coloured(sound, random, 4))
    sound += noise(random) * _gain(-60, -17, random)
    if random.random() < 0.25:
        sound += hum(random) * _gain(-50, -20, random)
    return _through_electronics(sound, random)


def nothing(random: Generator) -> np.ndarray:
    """Sound with no notes in it. Parts of it are switched on and off."""
    sound = noise(random) * _gain(-70, -20, random) * (random.random() < 0.7)
    edges = np.sort(random.integers(0, LENGTH, 7))
    for start, end in zip([0, *edges], [*edges, LENGTH], strict=True):
        source = random.choice([hum, noise, knocks], p=[0.55, 0.25, 0.2])
        if start == 0 or random.random() < 0.7:
            sound[start:end] += source(random)[: end - start] * _gain(-15, 0, random)
    return sound


def noise(random: Generator) -> np.ndarray:
    white = random.standard_normal(LENGTH, np.float32)
    tilted = lfilter([1], [1, -random.choice([0, 0.7, 0.95, 0.995])], white).astype(np.float32)
    return _unit(coloured(tilted, random, 6) if random.random() < 0.7 else tilted)


def hum(random: Generator) -> np.ndarray:
    """The mains, at 50 or 60 Hz, with all its harmonics or the odd or even ones."""
    first, step = [(1, 1), (1, 1), (1, 2), (2, 2)][random.integers(4)]
    numbers = np.arange(first, first + random.choice([1, 3, 5, 8, 12, 40]), step)[:, None]
    is_plain = random.random() < 0.4
    heights = random.lognormal(0, 0.8 * (not is_plain), numbers.shape)
    phases = random.uniform(0, 7 * (not is_plain), numbers.shape)
    cycle = np.linspace(0, 2 * np.pi, 2049)
    wave = (heights / numbers ** random.uniform(0.3, 1.5) * np.sin(numbers * cycle + phases)).sum(0)
    frequency = random.choice([50, 60]) + random.normal(0, 0.04)
    return _unit(wave[(np.arange(LENGTH) * (2048 * frequency / RATE)).astype(int) % 2048])


def knocks(random: Generator) -> np.ndarray:
    """Drums, taps and doors."""
    sound = np.zeros(LENGTH, np.float32)
    for start in random.integers(0, LENGTH, random.integers(2, 20)):
        knock = _knocks()[random.integers(len(_knocks()))][: LENGTH - start]
        sound[start : start + len(knock)] += knock * _gain(-10, 0, random)
    return 3 * sound


def coloured(sound: np.ndarray, random: Generator, decibels: float) -> np.ndarray:
    """Through a random smooth response, which may lack bass or treble as a phone's does."""
    hertz = np.maximum(fft.rfftfreq(1024, 1 / RATE), 1)
    octaves, knots = np.log2(hertz / 500), np.linspace(-4, 4, 11)
    curve = random.normal(0, decibels * random.random(), 11) + random.normal(0, 1.2) * knots
    response = 10 ** (np.interp(octaves, knots, curve) / 20)
    response /= np.hypot(1, (random.choice([25, 60, 120, 250]) / hertz) ** 2)
    response /= np.hypot(1, (hertz / random.choice([2500, 3800, 6000, 9000, 9000])) ** 5)
    # The minimum phase, by way of the cepstrum, so that nothing is heard before it happens.
    cepstrum = fft.irfft(np.log(response + 1e-4))
    cepstrum[1:512] *= 2
    cepstrum[513:] = 0
    return _convolved(sound, fft.irfft(np.exp(fft.rfft(cepstrum))))


def through_body(sound: np.ndarray, random: Generator) -> np.ndarray:
    """A wooden body's close resonances, which turn vibrato into a flutter of each partial."""
    time = np.arange(RATE // 8) / RATE
    response = random.normal(size=len(time)) * np.exp(-time / random.uniform(0.003, 0.02))
    response[0] += np.linalg.norm(response) * random.uniform(0, 1.2)
    return _convolved(sound, response)


def _in_room(sound: np.ndarray, random: Generator) -> np.ndarray:
    seconds = np.exp(random.uniform(np.log(0.15), np.log(2.2)))  # To fall by 60 dB.
    time = np.arange(int(0.8 * seconds * RATE)) / RATE
    white = random.normal(size=len(time))
    dark = lfilter([0.3], [1, -0.7], white)
    tail = dark * 10 ** (-3 * time / seconds) + (white - dark) * 10 ** (-5 * time / seconds)
    tail[: random.integers(30, 400)] = 0
    tail *= _gain(-20, 4, random) / np.linalg.norm(tail)
    tail[random.integers(10, 500, 5)] += random.normal(0, 0.15, 5)
    tail[0] = 1
    return _convolved(sound, tail)


def _through_electronics(sound: np.ndarray, random: Generator) -> np.ndarray:
    if random.random() < 0.25:  # A compressor, or a phone's noise gate.
        level = (
            np.sqrt(lfilter([0.002], [1, -0.998], uniform_filter1d(sound**2, 64)).clip(0)) + 0.01
        )
        is_gate = random.random() < 0.5
        sound = sound * (level.clip(0, 0.3) if is_gate else level.clip(0.3) ** -0.6)
    sound = (0.9 * sound / np.abs(sound).max()).astype(np.float32)
    if random.random() < 0.08:
        sound = np.tanh(sound * random.uniform(1, 5))
    if random.random() < 0.1:
        file = io.BytesIO()
        soundfile.write(
            file, 0.8 * sound, RATE, format="OGG", compression_level=random.uniform(0.7, 1)
        )
        file.seek(0)
        sound, _ = soundfile.read(file, dtype="float32")
    return sound


@cache
def _knocks() -> list[np.ndarray]:
    paths = sorted(path for pattern in _UNPITCHED for path in _KNOCKS.glob(pattern))
    read = (soundfile.read(path, dtype="float32", always_2d=True) for path in paths)
    sounds = [soxr.resample(sound[:, 0], rate, RATE) for sound, rate in read]
    return [sound / np.abs(sound).max() for sound in sounds]


def _convolved(sound: np.ndarray, response: np.ndarray) -> np.ndarray:
    return oaconvolve(sound, response.astype(np.float32))[: len(sound)]


def _gain(low: float, high: float, random: Generator) -> float:
    return 10 ** (random.uniform(low, high) / 20)


def _unit(sound: np.ndarray) -> np.ndarray:
    return (sound / (sound.std() + 1e-12)).astype(np.float32)
