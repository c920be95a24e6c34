"""Trains both estimates of sound surprisal, and compares them on the validation sound."""

from collections.abc import Iterable

import numpy as np
import torch

from benchmarks.studies.sound import material, measures
from benchmarks.studies.sound.networks import Denoiser, Mixture, fit
from surprise_live import score
from surprise_live.model.store import ModelFile
from surprise_plugins.listeners.sound.context import (
    BANDS,
    LAST,
    RECALLED,
    ROWS,
    Context,
    band_powers,
)
from surprise_plugins.listeners.sound.spectra import Block

COMMAND = "python -m benchmarks.studies.sound --train"
AGREEMENT = "Agreement with IDyOM"

_MIXTURE_LEVELS, _DENOISER_LEVELS = [0.2, 0.3, 0.4], [0.1, 0.2, 0.4, 0.8]
_UPDATES = 7000


def train() -> tuple[ModelFile, list[dict]]:
    """The mixture at its best noise level, and a row of validation figures for each estimate."""
    torch.set_flush_denormal(True)
    torch.manual_seed(material.SEED)
    rows, shapes = _contexts(material.training_sound(), torch.float16)
    mixture, denoiser = Mixture(_MIXTURE_LEVELS), Denoiser(_DENOISER_LEVELS)
    for network in (mixture, denoiser):
        torch.manual_seed(material.SEED)
        fit(network, rows, shapes, _UPDATES)

    @torch.no_grad()
    def curve(sound: np.ndarray) -> np.ndarray:
        rows, shapes = _contexts([sound], torch.float32)
        untrained = ((shapes[:, None] - rows[:, [LAST, RECALLED]]) ** 2).sum(-1)
        return torch.cat([mixture(rows, shapes), denoiser(rows, shapes), untrained], 1).numpy()

    names = [
        *(f"Mixture, noise {level}" for level in _MIXTURE_LEVELS),
        *(f"Denoiser, noise {level}" for level in _DENOISER_LEVELS),
        "Distance from the last shape",
        "Distance from the recalled shape",
    ]
    table = _validate(curve, names) + _validate(measures.flux, ["Flux", "Onset strength"])
    best = max(range(len(_MIXTURE_LEVELS)), key=lambda level: table[level][AGREEMENT])
    details = {
        "noise": _MIXTURE_LEVELS[best],
        "command": COMMAND,
        "seed": material.SEED,
        "updates": _UPDATES,
        "steps": len(rows),
        "data": {
            "melodies": material.MELODIES,
            "ensembles": material.ENSEMBLES,
            "soundfonts": material.TRAINING_FONTS,
            "loops": "Sonic Pi",
        },
        "validation": table[best],
    }
    return ModelFile("sound", mixture.export(best), details), table


def _contexts(sounds: Iterable[np.ndarray], kind: torch.dtype) -> tuple[torch.Tensor, torch.Tensor]:
    """Each step's rows and shape."""
    parts = []
    for sound in sounds:
        powers, context = band_powers(Block().then(measures.frames_of(sound))), Context()
        steps = np.empty((len(powers), ROWS + 1, BANDS), np.float32)
        for step, power in zip(steps, powers, strict=True):
            step[ROWS] = context.step(power)
            step[:ROWS] = context.rows
        parts.append(torch.from_numpy(steps).to(kind))
    whole = torch.cat(parts)
    return whole[:, :ROWS], whole[:, ROWS]


def _validate(curve: measures.Curve, names: list[str]) -> list[dict]:
    agreements = []
    for clip, sound in material.validation_melodies():
        notes = score(clip.notes, model="idyom", all_notes=True)
        values = measures.at_notes(curve(sound), notes["time"])
        agreements.append(measures.agreement(values[1:], notes["surprisal"][1:]))
    recordings = material.validation_recordings()
    columns = {
        AGREEMENT: np.mean(agreements, 0),
        "Heard again": measures.repeats(curve, recordings).mean(0),
        "Splice": measures.splices(curve, recordings).mean(0),
    }
    return [
        {"Estimate": name} | {heading: float(column[index]) for heading, column in columns.items()}
        for index, name in enumerate(names)
    ]
