"""The LSTM beside the Transformer, at equal size and equal CPU time, on the same features.

python -m benchmarks.studies.architectures [--minutes N] [--bfloat16] [--reuse]
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.paths import DATA, results
from benchmarks.studies import report
from surprise_live import Engine, plugins
from surprise_live.bench.library import engine_contender
from surprise_live.bench.timing import race, table
from surprise_live.model.store import ModelFile
from surprise_live.sources.library import find_files
from surprise_live.training.corpus import read_melody, read_usable, split
from surprise_live.training.evaluation import mean_bits
from surprise_live.training.loop import Trainer, seeded_task, set_up
from surprise_live.training.streams import WINDOW

KINDS = ("lstm", "transformer")
TIMED_NOTES = 200


def train(files: dict[str, Path], minutes: float, bfloat16: bool) -> None:
    set_up("cpu", threads=1)
    training, validation = split(read_usable(find_files([DATA / "train"]), read_melody), None)
    for kind, file in files.items():
        preset = plugins.load("preset", kind)()
        recipe = replace(preset.recipe, minutes=minutes, bfloat16=bfloat16)
        # The loop validates on a token few, so that the time goes on training.
        task = seeded_task(preset, training, validation[:2], recipe)
        trainer = Trainer(task, recipe)
        trainer.run(validations=1, clock=time.process_time)
        trainer.progress.best_bits = mean_bits(task.network, validation)
        trainer.model_file().save(file)


def row(model: ModelFile) -> dict[str, object]:
    recipe = model.details["recipe"]
    return {
        "Network": f"{model.kind}, {recipe['layers']} x {recipe['width']}",
        "Weights": f"{sum(array.size for array in model.arrays.values()):,}",
        "CPU minutes": f"{recipe['minutes']:g}",
        "Notes practised": f"{model.details['steps'] * recipe['lanes'] * WINDOW:,}",
        "Validation bits": model.details["validation_bits"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=3, help="of CPU time, for each network")
    parser.add_argument("--bfloat16", action="store_true")
    parser.add_argument("--reuse", action="store_true", help="time the last run's networks again")
    arguments, out = parser.parse_args(), results("architectures")
    files = {kind: out / f"{kind}.safetensors" for kind in KINDS}
    if not arguments.reuse:
        train(files, arguments.minutes, arguments.bfloat16)

    # Timed once the Transformer's cache and the short-term memory are full.
    contenders = [
        engine_contender(Engine(file, harmony=None), after=300, label=f": {kind}")
        for kind, file in files.items()
    ]
    section = report.section(
        "LSTM and Transformer",
        report.table(row(ModelFile.load(file)) for file in files.values()),
        table(race(contenders, TIMED_NOTES)),
    )
    (out / "report.md").write_text(section + "\n", "utf-8")
    print(section)


if __name__ == "__main__":
    main()
