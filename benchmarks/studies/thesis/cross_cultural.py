"""The thesis's closing question: what does a Western model make of another tradition?"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.studies import report
from benchmarks.studies.thesis import material
from benchmarks.studies.thesis.models import Ours
from benchmarks.studies.thesis.statistics import Estimate, bootstrap, pooled_mean
from surprise_live.sources.library import MusicFile

_HELD_OUT_EVERY = 4


def run(model: Ours) -> str:
    title = f"Across cultures: {model.name}"
    songs = material.pieces("shanxi")
    unseen = songs[::_HELD_OUT_EVERY]
    with tempfile.TemporaryDirectory() as temporary:
        folder, out = Path(temporary, "shanxi"), Path(temporary, "adapted.safetensors")
        folder.mkdir()
        for song in set(songs) - set(unseen):
            (folder / Path(song.name).name).write_bytes(song.read())
        command = [sys.executable, "-m", "surprise_live", "train", folder, "--out", out]
        trained = subprocess.run(
            [*command, "--from", model.model, "--threads", "1"], capture_output=True, text=True
        )
        if trained.returncode:
            return report.section(title, f"Not run: `{trained.stderr.strip().splitlines()[-1]}`")
        adapted = Ours(str(out))
        sets = {"Held-out Shanxi songs": unseen, "Western folk songs": material.folk_songs()}
        rows = []
        for name, music in sets.items():
            before, after = _bits(model, music), _bits(adapted, music)
            change = f"{after.minus(before):+}"
            rows.append(
                {"Music": name, "Before": before.value, "After": after.value, "Change": change}
            )
    return report.section(
        title,
        f"`train --from {model.name}` adapts the model, with its defaults, to "
        f"{len(songs) - len(unseen)} folk songs from Shanxi. The other {len(unseen)}, every fourth "
        "by name, are kept from the command altogether. Cells are mean bits a note; brackets are "
        "95% intervals over songs.",
        report.table(rows),
    )


def _bits(model: Ours, songs: list[MusicFile]) -> Estimate:
    bits = [model.play(song)["surprisal"] for song in songs]
    return bootstrap(pooled_mean, np.array([*map(np.sum, bits)]), np.array([*map(len, bits)]))
