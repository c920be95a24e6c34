"""Single notes to build performances from: four sample libraries, and some made of partials."""

import pickle
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import mido
import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from benchmarks.paths import results

SAMPLE_RATE = 32_000  # Twice the finder's, so that a sample can be transposed without aliasing.
SECONDS = 3.0
_SPACING = 3.25  # Seconds from one rendered note to the next.
_FLUIDSYNTH = f"fluidsynth -niq -R 0 -C 0 -g 0.5 -r {SAMPLE_RATE} -T raw -O s16 -F {{out}}"
_TIMIDITY = f"timidity -idqq -EFreverb=d -EFchorus=d --preserve-silence -s {SAMPLE_RATE} -OrS1sl"
LIBRARIES = {  # By Debian package.
    "fluid-soundfont-gm": f"{_FLUIDSYNTH} /usr/share/sounds/sf2/FluidR3_GM.sf2",
    "musescore-general-soundfont": (
        f"{_FLUIDSYNTH} /usr/share/sounds/sf3/MuseScore_General_Full.sf3"
    ),
    "timgm6mb-soundfont": f"{_FLUIDSYNTH} /usr/share/sounds/sf2/TimGM6mb.sf2",
    "freepats": f"{_TIMIDITY} -c /etc/timidity/freepats.cfg -o {{out}}",
}
# Each family's General MIDI programs, with their lowest and highest pitches.
_PROGRAMS = {
    "piano": {0: (24, 102), 1: (24, 102), 2: (28, 99)},
    "keyboard": {
        **{4: (33, 96), 5: (33, 96), 6: (33, 89), 7: (36, 84), 11: (53, 89), 12: (48, 96)},
        **{16: (48, 96), 20: (41, 89), 21: (48, 89), 46: (33, 96), 80: (36, 96), 81: (36, 96)},
    },
    "guitar": dict.fromkeys((24, 25, 26, 27), (40, 86)),
    "plucked": {
        **dict.fromkeys((28, 29, 30), (40, 86)),
        **dict.fromkeys((32, 33, 34, 35), (28, 60)),
        **{45: (40, 84), 105: (48, 84), 106: (50, 79), 107: (53, 84)},
    },
    "bowed": {40: (55, 99), 41: (48, 88), 42: (36, 76), 43: (28, 60), 110: (55, 93), 48: (40, 90)},
    "wind": {
        **{22: (55, 90), 56: (54, 84), 57: (40, 72), 58: (29, 58), 59: (54, 84), 60: (41, 77)},
        **{64: (56, 87), 65: (49, 81), 66: (44, 76), 67: (36, 69), 68: (58, 90), 69: (52, 81)},
        **{70: (34, 72), 71: (50, 91), 72: (74, 99), 73: (60, 96), 74: (60, 96), 75: (60, 90)},
        **{77: (55, 84), 78: (67, 96), 79: (60, 90), 53: (45, 79), 54: (45, 79)},
    },
}
_TIME = np.arange(_SPACING * SAMPLE_RATE, dtype=np.float32) / SAMPLE_RATE


@dataclass(frozen=True)
class Instrument:
    pitches: np.ndarray  # (samples,), as measured.
    velocities: np.ndarray
    sounds: np.ndarray  # (samples, time), float16. Each starts at its attack, and is as loud.


def hertz(pitch: np.ndarray | float) -> np.ndarray:
    return 440 * 2 ** ((pitch - 69) / 12)


def load_instruments() -> dict[str, list[Instrument]]:
    """By family. They are rendered once."""
    path = results("sound_notes") / "instruments.pickle"
    if not path.exists():
        random = np.random.default_rng(0)
        families = {family: [] for family in _PROGRAMS}
        for command in LIBRARIES.values():
            for family, instrument in _sampled(command):
                families[family].append(instrument)
        families["made-up piano"] = [_strings(random, is_piano=True) for _ in range(30)]
        families["made-up guitar"] = [_strings(random, is_piano=False) for _ in range(70)]
        families["made-up bowed"] = [_bowed(random) for _ in range(50)]
        families["tones"] = [_tones(random) for _ in range(40)]
        path.write_bytes(pickle.dumps(families))
    with path.open("rb") as file:
        return pickle.load(file)


def _sampled(command: str) -> Iterator[tuple[str, Instrument]]:
    for family, programs in _PROGRAMS.items():
        velocities = (40, 75, 110) if family == "piano" else (55, 105)
        step = 1 if family in ("piano", "guitar") else 2
        keys = [
            (program, pitch, velocities[index % len(velocities)])
            for program, (low, high) in programs.items()
            for index, pitch in enumerate(range(low, high + 1, step))
        ]
        notes = {program: [] for program in programs}
        for (program, pitch, velocity), sound in zip(keys, _render(command, keys), strict=True):
            if np.abs(sound).max() > 30 and (heard := _measured(sound, pitch)) is not None:
                notes[program].append((heard, velocity, _from_attack(sound)))
        for kept in notes.values():
            if len(kept) >= 8:
                yield family, Instrument(*map(np.array, zip(*kept, strict=True)))


def _render(command: str, keys: list[tuple[int, int, int]]) -> np.ndarray:
    """A row of sound for each program, pitch and velocity."""
    track = mido.MidiTrack()  # At the default tempo, 500 ticks a beat are a millisecond each.
    for program, pitch, velocity in keys:
        track += [
            mido.Message("program_change", program=program, time=10),
            mido.Message("note_on", note=pitch, velocity=velocity, time=10),
            mido.Message("note_off", note=pitch, time=round(1000 * _SPACING) - 70),
            mido.Message("control_change", control=120, time=10),
            mido.Message("control_change", control=7, value=100, time=40),
        ]
    with tempfile.TemporaryDirectory() as folder:
        score, out = Path(folder, "notes.mid"), Path(folder, "notes.raw")
        mido.MidiFile(ticks_per_beat=500, tracks=[track]).save(score)
        subprocess.run([*command.format(out=out).split(), score], check=True, capture_output=True)
        sound = np.fromfile(out, np.int16)[::2].astype(np.float32)
    size = len(keys) * round(_SPACING * SAMPLE_RATE)
    return np.pad(sound, (0, max(size - len(sound), 0)))[:size].reshape(len(keys), -1)


def _measured(sound: np.ndarray, pitch: int) -> float | None:
    """The pitch that sounds, or None if the library has it in another octave."""
    stretch = sound[SAMPLE_RATE // 16 :][: SAMPLE_RATE // 2]
    power = np.abs(np.fft.rfft(stretch * np.hanning(len(stretch)), 2 * SAMPLE_RATE)) ** 2
    frequencies = np.arange(len(power)) / 2

    def near(multiple: float) -> slice:
        return slice(*np.searchsorted(frequencies, multiple * hertz(pitch + np.array([-0.7, 0.7]))))

    own, octave_below, octave_above = (
        sum(power[near(multiple)].sum() for multiple in multiples)
        for multiples in ((1, 3, 5), (0.5, 1.5, 2.5), (2, 4, 6))
    )
    if own <= 0.02 * octave_above or octave_below > 0.1 * own:
        return None
    partial = max((1, 2, 3), key=lambda multiple: power[near(multiple)].sum() / multiple**2)
    frequency = np.average(frequencies[near(partial)], weights=power[near(partial)]) / partial
    return 69 + 12 * np.log2(frequency / 440)


def _from_attack(sound: np.ndarray) -> np.ndarray:
    early = np.abs(sound[: SAMPLE_RATE // 5])
    sound = sound[np.argmax(early > 0.06 * early.max()) :][: round(SECONDS * SAMPLE_RATE)]
    return (sound / sound[: SAMPLE_RATE // 4].std()).astype(np.float16)


def _strings(random: Generator, *, is_piano: bool) -> Instrument:
    """Stiff strings, struck or plucked: partials that beat and die away, and a knock."""
    pitches = np.arange(26 if is_piano else 40, 102 if is_piano else 88, 4) + random.integers(3)
    slope, sustain = random.uniform(0.2, 1.5), random.lognormal(0, 0.4)
    bright, knock = random.uniform(500, 3500), random.lognormal(-0.7, 0.7)
    sounds = []
    for pitch in pitches:
        stiffness = random.lognormal(0, 0.4) * (
            max(1.2e-4, 3e-4 * 2 ** ((pitch - 60) / 8.5)) if is_piano else 4e-5
        )
        place = random.uniform(0.1, 0.14) if is_piano else random.uniform(0.08, 0.4)
        sound = np.zeros_like(_TIME)
        for number in range(1, 28):
            frequency = hertz(pitch) * number * np.sqrt(1 + stiffness * (number**2 - 1))
            if frequency > 8000:
                break
            height = (abs(np.sin(np.pi * number * place)) + 0.05) * random.lognormal(0, 0.5)
            height /= number**slope * (1 + (frequency / bright) ** 2) * (1 + (85 / frequency) ** 4)
            decay = (1 + frequency / 350) * random.lognormal(0, 0.4) / sustain
            for share, slower, cents in ((1, 1, 0), (0.3, 0.25, random.normal(0, 2))):
                phase = np.float32(2 * np.pi * frequency * 2 ** (cents / 1200)) * _TIME
                fading = np.exp(np.maximum(np.float32(-decay * slower) * _TIME, -30))
                sound += np.float32(share * height) * fading * np.sin(phase + random.uniform(0, 6))
        sound *= np.minimum(_TIME / random.uniform(0.001, 0.008), 1)
        thump = lfilter([1], [1, -random.uniform(0.7, 0.99)], random.normal(size=len(_TIME)))
        thump *= np.exp(-_TIME / random.uniform(0.004, 0.04)) / thump.std()
        sounds.append(sound + knock * sound[:1600].std() * thump)
    return _instrument(pitches, sounds)


def _bowed(random: Generator) -> Instrument:
    """A sawtooth that takes a moment to settle: the bow scrapes, and partials enter unevenly."""
    pitches = np.arange(36, 102, 5) + random.integers(3)
    slope, scrape = random.uniform(0.6, 1.4), random.lognormal(-3.3, 0.7)
    sounds = []
    for pitch in pitches:
        settling = random.uniform(0.008, 0.04)
        unsettled = np.exp(np.maximum(-_TIME / settling, -30))
        knots = np.arange(0, _SPACING, 0.006)
        waver = np.interp(_TIME, knots, random.normal(size=len(knots))) * (0.002 + 0.02 * unsettled)
        cycles = np.cumsum(hertz(pitch) * (1 + waver)) / SAMPLE_RATE
        phase = (2 * np.pi * (cycles % 1)).astype(np.float32)
        sound = np.zeros_like(_TIME)
        for number in range(1, min(int(8000 / hertz(pitch)), 36) + 1):
            rise = np.minimum(_TIME / np.float32(2 * settling * random.lognormal(0, 0.6)), 1)
            sound += (
                np.float32(random.lognormal(0, 0.3) / number**slope) * rise * np.sin(number * phase)
            )
        hiss = lfilter([1], [1, -0.7], random.normal(size=len(_TIME)))
        sounds.append(sound + scrape * hiss * (0.4 + random.uniform(0, 4) * unsettled))
    return _instrument(pitches, sounds)


def _tones(random: Generator) -> Instrument:
    """What a signal generator or a plain synthesiser makes, from a sine wave up."""
    pitches = np.arange(29, 102, 6)
    numbers = np.arange(1, random.choice([1, 1, 3, 4, 6, 10, 30]) + 1, random.choice([1, 1, 1, 2]))
    heights = 1 / numbers ** random.uniform(0.5, 2)
    envelope = np.minimum(_TIME / random.choice([1e-4, 0.005, 0.02]), 1)
    envelope *= np.exp(-_TIME * random.choice([0, 0, 1.5, 4]))
    sounds = [
        envelope
        * sum(
            np.float32(height) * np.sin(np.float32(2 * np.pi * frequency) * _TIME)
            for frequency, height in zip(hertz(pitch) * numbers, heights, strict=True)
            if frequency < 8000
        )
        for pitch in pitches
    ]
    return _instrument(pitches, sounds)


def _instrument(pitches: np.ndarray, sounds: list[np.ndarray]) -> Instrument:
    trimmed = np.array([_from_attack(sound) for sound in sounds])
    return Instrument(pitches.astype(float), np.full(len(pitches), 75), trimmed)
