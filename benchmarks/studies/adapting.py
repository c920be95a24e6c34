"""How much playing does `train --from lstm` need? python -m benchmarks.studies.adapting"""

import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.paths import DATA
from benchmarks.studies import report
from surprise_live import score
from surprise_live.cli.dispatch import commands
from surprise_live.sources.library import find_files

PERFORMANCES = 3
AMOUNTS = 100, 300, 600  # Melody notes, all ending at the same place.
_FEWEST_SCORED = 200
_APART = 6  # Neighbouring files can be takes of one piece.


def bits_saved(line: pd.DataFrame, amount: int) -> float:
    """On the rest of the performance, by adapting to the notes just before it."""
    take, rest = line[max(AMOUNTS) - amount : max(AMOUNTS)], line[max(AMOUNTS) :]
    with tempfile.TemporaryDirectory() as folder:
        notes, adapted = f"{folder}/take.csv", f"{folder}/adapted.safetensors"
        take.to_csv(notes, index=False)
        words = ["train", notes, "--from", "lstm", "--threads", "1", "--out", adapted]
        commands()(words, standalone_mode=False)
        before, after = (
            score(rest, model=model, all_notes=True, harmony="off")["surprisal"]
            for model in ("lstm", Path(adapted))
        )
    return float(np.mean(before - after))


def main() -> None:
    files = find_files([DATA / "study" / "classical-piano.zip"])
    takes = (score(file, harmony="off") for file in files[::_APART])
    lines = (pd.DataFrame({name: take[name] for name in ("pitch", "time")}) for take in takes)
    long = list(islice((x for x in lines if len(x) >= max(AMOUNTS) + _FEWEST_SCORED), PERFORMANCES))
    rows = [
        {"Melody notes": amount}
        | {f"Performance {number}": bits_saved(line, amount) for number, line in enumerate(long, 1)}
        for amount in AMOUNTS
    ]
    print(report.table(rows))


if __name__ == "__main__":
    main()
