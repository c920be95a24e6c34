"""How the bundled weights are made: one network learns everything, and three copies specialise."""

import copy
import zlib
from typing import NamedTuple

import numpy as np
import torch

from benchmarks.paths import results
from benchmarks.studies.sound_notes.fitting import Module, fit
from benchmarks.studies.sound_notes.instruments import LIBRARIES
from benchmarks.studies.sound_notes.material import Clip, Studio
from benchmarks.studies.sound_notes.scores import TEXTURES, TUNES, is_on_top
from surprise_live.model.store import ModelFile
from surprise_live.sound.notes.onsets import RULES


class Stage(NamedTuple):
    steps: int
    rates: tuple[float, float]  # The learning rate at the start and at the end.
    clips: dict[str, int]  # How many of each kind.


# Each stage goes on from the last of its instrument's, or else from the common one.
STAGES = {
    "common": Stage(
        6000,
        (0.007, 0.003),
        {
            "sung": 900,
            "bowed": 400,
            "blown": 200,
            "plucked": 500,
            "keys": 500,
            "strummed": 100,
            "nothing": 200,
        },
    ),
    "voice": Stage(5000, (0.004, 0), {"sung": 1500, "blown": 100, "nothing": 100}),
    "line": Stage(
        4000,
        (0.004, 0),
        {"sung": 400, "bowed": 400, "blown": 200, "plucked": 500, "keys": 100, "nothing": 100},
    ),
    "keys": Stage(2500, (0.004, 0), {"keys": 700, "strummed": 200, "plucked": 100, "nothing": 100}),
    "line-finish": Stage(
        1500,
        (0.002, 0),
        {"sung": 300, "bowed": 400, "blown": 200, "plucked": 400, "plain": 200, "nothing": 200},
    ),
    "voice-finish": Stage(1000, (0.0015, 0), {"sung": 1500, "plain": 200, "nothing": 200}),
    "keys-finish": Stage(
        1000,
        (0.0015, 0),
        {"keys": 700, "strummed": 200, "plain": 100, "plain-chords": 100, "nothing": 200},
    ),
}


def fitted(seed: int) -> ModelFile:
    """Clips and finished stages are kept among the results, so a run can be taken up again."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    studio, modules = Studio(), {}
    for name in STAGES:
        torch.manual_seed(seed)
        instrument, path = name.partition("-")[0], results("sound_notes") / f"{name}-{seed}.pt"
        module = copy.deepcopy(modules.get(instrument) or modules.get("common") or Module())
        if not path.exists():
            _fit_stage(module, name, instrument, studio, seed)
            torch.save(module.state_dict(), path)
        module.load_state_dict(torch.load(path))
        modules[instrument] = module
    arrays = {key: array for name in RULES for key, array in modules[name].exported(name).items()}
    details = {
        "command": f"python -m benchmarks.studies.sound_notes fit --seed {seed}",
        "data": [*TUNES, *TEXTURES, *LIBRARIES, "klettres-data", "sonic-pi-samples"],
        "seed": seed,
        "stages": {name: stage._asdict() for name, stage in STAGES.items()},
    }
    return ModelFile("sound-notes", arrays, details)


def _fit_stage(module: Module, name: str, instrument: str, studio: Studio, seed: int) -> None:
    steps, rates, counts = STAGES[name]
    clips = [clip for kind, count in counts.items() for clip in studio.clips(kind, count, seed)]
    if instrument in RULES and RULES[instrument].is_line:
        clips = list(map(_top_line, clips))
    random = np.random.default_rng([seed, zlib.crc32(name.encode())])
    fit(module, clips, steps, rates, random, lambda *progress: print(name, *progress, flush=True))


def _top_line(clip: Clip) -> Clip:
    """Of notes that begin together, a line is to give the highest."""
    return Clip(clip.frames, clip.notes[is_on_top(clip.notes["onset"], clip.notes["pitch"])])
