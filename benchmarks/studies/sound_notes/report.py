"""The tables of docs/sound-notes.md."""

import time
from collections import defaultdict
from itertools import pairwise

import numpy as np

from benchmarks.studies.report import section, table
from benchmarks.studies.sound_notes import finders, measures
from benchmarks.studies.sound_notes.recordings import SETS, Part, Recording, read
from surprise_live.sound.notes import RATE, NoteFinder
from surprise_live.sound.notes.spectrum import HOP

_CONFIDENCES = (0, 0.5, 0.7, 0.9, 1.01)  # Edges of the calibration's bins.


def accuracy(part: Part) -> str:
    f1, details, rho = (defaultdict(dict) for _ in range(3))
    calibration = []
    for name, (_, instrument, tolerance) in SETS.items():
        recordings = read(name, part)
        for finder, finds in _everyone(name, part, recordings).items():
            agreed = measures.agreement(recordings, finds, tolerance)
            f1[finder][name] = agreed.f1
            if finder in ("Ours", "aubio"):
                delays = np.percentile(1000 * agreed.delays, [50, 95])
                details[f"{finder}: delay"][name] = "{:.0f}, {:.0f}".format(*delays)
            if finder == "Ours":
                details["Labelled notes"][name] = agreed.labelled
                details["Precision"][name] = agreed.precision
                details["Recall"][name] = agreed.recall
                calibration.append({"": name} | _calibration(agreed))
            if instrument != "keys" and "unrounded" not in finder:
                rho[finder][name] = measures.surprisal_correlation(recordings, finds, tolerance)
    return "\n\n".join(
        [
            section("Note F1", _table(f1)),
            section(
                "Precision, recall, and delay in ms (median, 95th percentile)", _table(details)
            ),
            section("Rank correlation of surprisal", _table(rho)),
            section("Mean confidence, share that is right, and notes", table(calibration)),
        ]
    )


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


def _everyone(name: str, part: Part, recordings: list[Recording]) -> dict[str, list[np.ndarray]]:
    instrument, sounds = SETS[name].instrument, [recording.sound for recording in recordings]
    finds = {"Ours": [finders.ours(sound, instrument) for sound in sounds]}
    if instrument == "keys":
        return finds  # The peers hear one note at a time.
    originals = read(name, part, finders.PEERS_RATE)
    own, told = zip(*(finders.swift_f0_notes(*each[:2]) for each in originals), strict=True)
    return finds | {
        "aubio": [finders.aubio_notes(original.sound) for original in originals],
        "SwiftF0": _rounded(own),
        "SwiftF0, told each onset and offset": _rounded(told),
        "Ours, unrounded": [finders.ours_unrounded(sound, instrument) for sound in sounds],
        "SwiftF0, unrounded": own,
    }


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
