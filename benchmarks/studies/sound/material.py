"""Sound to train, choose and test on: MIDI files played by FluidSynth, and real recordings."""

import subprocess
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np
import soundfile
import soxr

from benchmarks.paths import DATA, results
from surprise_live.events import SOUND_RATE, NoteOff, NoteOn
from surprise_live.sources.library import MusicFile, find_files
from surprise_live.take import open_take

# Debian's fluid-soundfont-gm, musescore-general-soundfont-small and timgm6mb-soundfont.
FONTS = {
    "Fluid": Path("/usr/share/sounds/sf2/FluidR3_GM.sf2"),
    "MuseScore": Path("/usr/share/sounds/sf3/MuseScore_General_Lite.sf3"),
    "TimGM": Path("/usr/share/sounds/sf2/TimGM6mb.sf2"),
}
TRAINING_FONTS = "Fluid", "MuseScore"  # TimGM is under the GPL, so no weights rest on it.
_LOOPS = Path("/usr/share/sonic-pi/samples")  # sonic-pi-samples.
_SOUNDTRACK = Path("/usr/share/games/singularity/music")  # singularity-music.

# How many openings each training soundfont plays from each set.
MELODIES = {"folk-essen": 80, "hymn-freehymns": 30, "classical-lieder": 20, "pop-pop909": 20}
ENSEMBLES = {"pop-pop909": 30, "classical-lieder": 10, "classical-quartets": 10}
_VALIDATION_MELODIES = {"hymn-openhymnal": 30, "folk-nottingham": 10}

SEED = 0
_CLIP_SECONDS, _GAP_SECONDS = 24, 2
_RENDERING_RATE = 22_050  # The model hears nothing above 8 kHz.
_PIANO, _PITCHED_PROGRAMS = 0, 96


class Clip(NamedTuple):
    keys: list[NoteOn | NoteOff]
    program: int = _PIANO

    @property
    def notes(self) -> list[tuple[int, float]]:
        return [(key.pitch, key.time) for key in self.keys if isinstance(key, NoteOn)]


def training_sound() -> Iterator[np.ndarray]:
    """Some clips have drum loops, some go round again, and some have noise."""
    for number, font in enumerate(TRAINING_FONTS):
        rng = np.random.default_rng([SEED, number])
        melodies = _choose(DATA / "train", MELODIES, rng)
        ensembles = _choose(DATA / "polyphonic" / "train", ENSEMBLES, rng)
        clips = [_vary(file, rng) for file in melodies + ensembles]
        for index, sound in enumerate(render(f"training-{font}", clips, font)):
            sound /= sound.std() + 1e-9
            if rng.random() < (0.05 if index < len(melodies) else 0.6):
                loop = _loops()[rng.integers(len(_loops()))]
                sound += np.resize(loop, len(sound)) / loop.std() * 2 ** rng.uniform(-2, 1.5)
            if rng.random() < 0.15:
                sound = np.resize(sound[: int(rng.uniform(2, 12) * SOUND_RATE)], len(sound))
            if rng.random() < 0.4:
                sound += rng.standard_normal(len(sound), np.float32) * 10 ** rng.uniform(-3, -0.5)
            yield sound / 10


def validation_melodies() -> list[tuple[Clip, np.ndarray]]:
    """From other collections than the training melodies, on another piano."""
    files = _choose(DATA / "train", _VALIDATION_MELODIES, np.random.default_rng(SEED))
    clips = [Clip(keys_of(file, _CLIP_SECONDS)) for file in files]
    return list(zip(clips, render("validation", clips, "TimGM"), strict=True))


def validation_recordings() -> list[np.ndarray]:
    return [read(path, 45, 20) for path in sorted(_SOUNDTRACK.glob("*.ogg"))]


def held_out_recordings() -> list[np.ndarray]:
    """The first 20 s of real playing and singing, on which nothing was chosen."""
    folder = DATA / "audio"
    paths = [path for path in sorted(folder.glob("*/*")) if path.suffix in (".ogg", ".flac")]
    paths = [path for path in paths if path.parent.name != "singing"] + [
        *sorted(folder.glob("singing/*.ogg"))[:3]
    ]
    return [read(path, 0, 20) for path in paths if soundfile.info(path).duration >= 20]


def read(path: Path, start: float = 0, seconds: float | None = None) -> np.ndarray:
    rate = soundfile.info(path).samplerate
    frames = -1 if seconds is None else round(seconds * rate)
    sound, _ = soundfile.read(path, frames, round(start * rate), dtype="float32", always_2d=True)
    return soxr.resample(sound.mean(axis=1), rate, SOUND_RATE)


def keys_of(file: MusicFile, seconds: float = np.inf) -> list[NoteOn | NoteOff]:
    """From its first key, which comes at 0.5 s."""
    keys = (event for event in open_take(file).events() if isinstance(event, NoteOn | NoteOff))
    first = next(keys)
    start = first.time - 0.5
    keys = [first, *takewhile(lambda key: key.time - start < seconds, keys)]
    for key in keys:
        key.time -= start
    return keys


def render(name: str, clips: Sequence[Clip], font: str) -> Iterator[np.ndarray]:
    """All in one run of FluidSynth, whose sound is kept among the results."""
    ends = np.cumsum([np.ceil(clip.keys[-1].time) + _GAP_SECONDS for clip in clips])
    starts = [0, *ends[:-1]]
    path = results("sound") / f"{name}.wav"
    if not path.exists():
        score, unfinished = path.with_suffix(".mid"), path.with_suffix(".part.wav")
        _to_midi(clips, starts).save(score)
        options = ["-niq", "-C0", "-g0.5", f"-r{_RENDERING_RATE}", f"-F{unfinished}"]
        subprocess.run(["fluidsynth", *options, FONTS[font], score], check=True)
        unfinished.rename(path)
    return (read(path, start, end - start - 1) for start, end in zip(starts, ends, strict=True))


def _to_midi(clips: Sequence[Clip], starts: Sequence[float]) -> mido.MidiFile:
    timed = []
    for clip, start in zip(clips, starts, strict=True):
        timed.append((start, mido.Message("program_change", program=clip.program)))
        for key in clip.keys:
            velocity = key.velocity if isinstance(key, NoteOn) else 0
            timed.append(
                (start + key.time, mido.Message("note_on", note=key.pitch, velocity=velocity))
            )
        timed.append((start + clip.keys[-1].time, mido.Message("control_change", control=123)))
    ticks = np.diff(np.rint([0, *(1000 * time for time, _ in timed)])).astype(int).tolist()
    track = [message.copy(time=tick) for (_, message), tick in zip(timed, ticks, strict=True)]
    track.append(mido.MetaMessage("end_of_track", time=1000 * _GAP_SECONDS))
    return mido.MidiFile(ticks_per_beat=500, tracks=[mido.MidiTrack(track)])  # A tick is 1 ms.


def _choose(folder: Path, counts: dict[str, int], rng: np.random.Generator) -> list[MusicFile]:
    chosen = []
    for name, count in counts.items():
        files = find_files([folder / f"{name}.zip"])
        chosen += [files[index] for index in rng.choice(len(files), count, replace=False)]
    return chosen


def _vary(file: MusicFile, rng: np.random.Generator) -> Clip:
    """At another speed and pitch, on a piano or on any pitched instrument."""
    stretch, shift = 2 ** rng.uniform(-0.4, 0.4), int(rng.integers(-7, 6))
    keys = keys_of(file, _CLIP_SECONDS / stretch)
    for key in keys:
        key.time, key.pitch = key.time * stretch, min(max(key.pitch + shift, 0), 127)
        if isinstance(key, NoteOn):
            key.velocity = min(max(key.velocity + int(rng.integers(-6, 7)), 1), 127)
    return Clip(keys, _PIANO if rng.random() < 0.3 else int(rng.integers(_PITCHED_PROGRAMS)))


@cache
def _loops() -> list[np.ndarray]:
    return [read(path) for path in sorted(_LOOPS.glob("loop_*.flac"))]
