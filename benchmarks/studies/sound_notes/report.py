"""The tables of docs/sound-notes.md."""

import time
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from benchmarks.studies.report import section, table
from benchmarks.studies.sound_notes import finders, measures
from benchmarks.studies.sound_notes.recordings import SETS, Part, Recording, read
from surprise_live.sound.notes import RATE, NoteFinder
from surprise_live.sound.notes.spectrum import HOP

_TOLD_UNROUNDED = "SwiftF0, told each onset and offset, unrounded"
_CONFIDENCES = (0, 0.6, 0.8, 0.9, 1)  # Edges of the calibration's bins.


class _Trial(NamedTuple):
    recordings: list[Recording]
    finds: dict[str, list[np.ndarray]]  # Each finder's notes in each recording.
    tolerance: float


def accuracy(part: Part) -> str:
    trials = {name: _trial(name, part) for name in SETS}
    trials["singing, retuned"] = _retuned(trials["singing"])
    ours, f1, delay, rho, calibration = (defaultdict(dict) for _ in range(5))
    for name, (recordings, everyone, tolerance) in trials.items():
        for finder, finds in everyone.items():
            agreed = measures.agreement(recordings, finds, tolerance)
            f1[finder][name] = agreed.f1
            if finder in ("Ours", "aubio"):
                delays = np.percentile(1000 * agreed.delays, [50, 95])
                delay[finder][name] = "{:.0f}, {:.0f}".format(*delays)
            if finder == "Ours":
                ours["Labelled notes"][name] = agreed.labelled
                ours["Precision"][name] = agreed.precision
                ours["Recall"][name] = agreed.recall
                ours["Mean confidence"][name] = agreed.found["confidence"].mean()
                calibration[name] = _calibration(agreed)
            if len(everyone) > 1 and "unrounded" not in finder:
                rho[finder][name] = measures.surprisal_correlation(recordings, finds, tolerance)
    tables = {
        "Ours": ours,
        "Note F1": f1,
        "Delay in ms: median, 95th percentile": delay,
        "Rank correlation of surprisal": rho,
        "Mean confidence, share that is right, and notes": calibration,
    }
    return "\n\n".join(section(title, _table(rows)) for title, rows in tables.items())


def speed() -> str:
    """The share of a core that each instrument takes, fed one frame at a time."""
    rows = []
    for name in ("singing", "violin", "piano"):
        sound, finder = read(name, "choosing")[0].sound, NoteFinder(SETS[name].instrument)
        start = time.process_time()
        for first in range(0, len(sound), HOP):
            finder.hear(sound[first : first + HOP])
        share = (time.process_time() - start) / (len(sound) / RATE)
        rows.append({"Instrument": SETS[name].instrument, "Of a core": f"{share:.1%}"})
    return table(rows)


def _trial(name: str, part: Part) -> _Trial:
    (_, instrument, tolerance), recordings = SETS[name], read(name, part)
    sounds = [recording.sound for recording in recordings]
    finds = {"Ours": [finders.ours(sound, instrument) for sound in sounds]}
    if instrument == "keys":
        return _Trial(recordings, finds, tolerance)  # The peers hear one note at a time.
    originals = read(name, part, finders.PEERS_RATE)
    own, told = zip(*(finders.swift_f0_notes(*each[:2]) for each in originals), strict=True)
    finds |= {
        "aubio": [finders.aubio_notes(original.sound) for original in originals],
        "SwiftF0": _rounded(own),
        "SwiftF0, told each onset and offset": _rounded(told),
        "Ours, unrounded": [finders.ours_unrounded(sound, instrument) for sound in sounds],
        "SwiftF0, unrounded": own,
        _TOLD_UNROUNDED: told,
    }
    return _Trial(recordings, finds, tolerance)


def _retuned(trial: _Trial) -> _Trial:
    """Each take's labels are moved by their median distance from the pitch that SwiftF0 hears."""
    recordings = [
        take._replace(notes=np.add(take.notes, [0, 0, np.median(told["pitch"] - take.notes[:, 2])]))
        for take, told in zip(trial.recordings, trial.finds[_TOLD_UNROUNDED], strict=True)
    ]
    return trial._replace(recordings=recordings)


def _rounded(finds: list[np.ndarray]) -> list[np.ndarray]:
    copies = [found.copy() for found in finds]
    for found in copies:
        found["pitch"] = found["pitch"].round()
    return copies


def _calibration(agreed: measures.Agreement) -> dict[str, str]:
    confidence, cells = agreed.found["confidence"], {}
    for low, high in pairwise(_CONFIDENCES):
        chosen = (low <= confidence) & (confidence < high)
        cells[f"From {low}"] = (
            f"{confidence[chosen].mean():.2f}, {agreed.is_right[chosen].mean():.2f}, {chosen.sum()}"
            if chosen.any()
            else ""
        )
    return cells


def _table(rows: dict[str, dict]) -> str:
    return table({"": name} | cells for name, cells in rows.items())
