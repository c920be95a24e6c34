"""Trains the bundled `lstm` again, and replaces its file. It carries on from its checkpoint.

python -m benchmarks.studies.lstm
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import torch

from benchmarks.paths import DATA, ROOT, results
from benchmarks.studies.lstm import material
from benchmarks.studies.lstm.distilling import Distilling, Lesson
from surprise_live.model.features import HEARING
from surprise_live.model.store import BUNDLED, ModelFile
from surprise_live.sources.library import find_files
from surprise_live.training.corpus import read_melody, read_usable, split, unheard
from surprise_live.training.evaluation import mean_bits
from surprise_live.training.loop import Trainer, set_up
from surprise_live.training.network import Network
from surprise_live.training.preset import Recipe

TEACHER = ROOT / "tests" / "released" / "files" / "bundled-0.1.0.safetensors"
_VARIANTS = 6  # Of each melody.


def distil(epochs: float, seed: int) -> ModelFile:
    set_up("cpu", threads=1)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    melodies, held_out = split(read_usable(find_files([DATA / "train"]), read_melody), None)
    parts = unheard(list(material.leading_parts("classical-polish")), held_out)
    variants = [material.variant(melody, random) for melody in melodies for _ in range(_VARIANTS)]
    lessons = [Lesson(melodies, 24, 0.5), Lesson(variants, 16, 1.0), Lesson(parts, 8, 0.5)]
    teacher = Network.from_model_file(ModelFile.load(TEACHER))
    teacher.hearing = HEARING
    print(f"The teacher: {mean_bits(teacher, held_out):.3f} bits a held-out note", flush=True)

    lanes = sum(lesson.lanes for lesson in lessons)
    recipe = Recipe(epochs=epochs, seed=seed, dropout=0.15, lanes=lanes, bfloat16=True)
    checkpoint = results("lstm") / "checkpoint"
    task = Distilling(teacher, lessons, held_out, recipe)
    trainer, told = Trainer(task, recipe, checkpoint), set()
    if checkpoint.exists():
        trainer.resume(checkpoint)

    def report(progress):
        if progress.validations not in told:
            told.add(progress.validations)
            minutes = progress.seconds / 60
            print(f"{minutes:.0f} min: {progress.validation_bits:.3f}", flush=True)

    trainer.run(report)
    trainer.calibrate(material.unfamiliar())
    print(f"Temperatures {task.network.temperatures}: {task.held_out_bits():.3f}")
    model = trainer.model_file()
    model.details.update(
        command=f"python -m benchmarks.studies.lstm --epochs {epochs:g} --seed {seed}",
        data=Counter(melody.collection for melody in [*melodies, *parts]),
        seed=seed,
        teacher=TEACHER.name,
    )
    checkpoint.unlink(missing_ok=True)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=float, default=24)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=BUNDLED)
    options = parser.parse_args()
    distil(options.epochs, options.seed).save(options.out)


if __name__ == "__main__":
    main()
