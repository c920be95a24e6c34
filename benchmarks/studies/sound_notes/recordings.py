"""Real recordings with their notes, split once into a part to choose on and a part to report."""

from typing import Literal, NamedTuple

import numpy as np
import soundfile
import soxr

from benchmarks.paths import DATA
from surprise_live.events import Instrument
from surprise_live.sound.notes import RATE

Part = Literal["choosing", "reporting"]


class Set(NamedTuple):
    pattern: str
    instrument: Instrument
    tolerance: float = 0.05  # Seconds by which an onset may miss.


SETS = {
    "singing": Set("singing/*.ogg", "voice"),
    "song": Set("voice/*.flac", "voice"),
    "violin": Set("violin/*.ogg", "line", 0.1),  # Its labels were aligned by machine.
    "guitar line": Set("guitar/*_solo.flac", "line"),
    "piano": Set("piano/*.ogg", "keys"),
    "guitar chords": Set("guitar/*_comp.flac", "keys"),
}


class Recording(NamedTuple):
    sound: np.ndarray
    notes: np.ndarray  # Rows of onset, offset and pitch, for all the sound.
    start: float = 0  # Notes before this are heard, but not judged.


def read(name: str, part: Part, rate: int = RATE) -> list[Recording]:
    """Every other file is for choosing, from the first. Of a lone file, it is the first half."""
    paths = sorted((DATA / "audio").glob(SETS[name].pattern))
    recordings = []
    for path in paths if len(paths) == 1 else paths[part == "reporting" :: 2]:
        sound, its_rate = soundfile.read(path, dtype="float32")
        notes = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)
        recordings.append(Recording(soxr.resample(sound, its_rate, rate), notes))
    if len(paths) > 1:
        return recordings
    ((sound, notes, _),) = recordings
    # Cut just before a note, in the widest gap near the middle, so that none straddles the cut.
    near = np.sort(notes[np.abs(notes[:, 0] - len(sound) / rate / 2) < 1, 0])
    cut = near[np.diff(near).argmax() + 1] - 0.06
    if part == "reporting":
        return [Recording(sound, notes, cut)]
    return [Recording(sound[: int(cut * rate)], notes[notes[:, 0] < cut])]
