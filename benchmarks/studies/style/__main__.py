"""Fits the style finder, and measures it after 32 notes with the code that plays it."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.paths import results
from benchmarks.studies.style import fitting, material
from benchmarks.studies.style.bigrams import Bigrams
from benchmarks.studies.style.material import Division, style_of
from surprise_live import Engine
from surprise_live.generation import Cue, Manner
from surprise_live.model.store import ModelFile
from surprise_live.training.corpus import Melody
from surprise_plugins.generators.steered import Steered
from surprise_plugins.listeners.style import STYLES, StyleFinder
from surprise_plugins.listeners.style.finder import WEIGHTS

GENERATED, GENERATED_NOTES, GENERATED_BITS = 20, 64, 2.5


def verdict(finder: StyleFinder, melody: Melody) -> str:
    for pitch, time in zip(melody.pitches.tolist(), melody.times.tolist(), strict=True):
        finder = finder.after(pitch, time)
    return STYLES[finder.probabilities.argmax()]


def judge(division: Division, steps: int, weights: Path) -> pd.DataFrame:
    """Weights that are already there are kept, so an interrupted run carries on."""
    learned, judged = division
    if not weights.exists():
        print(f"Fitting {weights.stem}", flush=True)
        fitting.to_model_file(fitting.fit(learned, steps), learned).save(weights)
    finder, bigrams, random = StyleFinder(weights), Bigrams(learned), np.random.default_rng(0)
    return pd.DataFrame(
        {
            "style": style_of(melody.collection),
            "corpus": melody.collection,
            "as written": verdict(finder, melody),
            "played loosely": verdict(finder, material.loosely(melody, random)),
            "bigrams": bigrams.verdict(melody),
        }
        for melody in judged
    )


def accuracy(verdicts: pd.DataFrame) -> str:
    """Every corpus counts alike within its style, and every style alike in the mean."""
    labels = ["style", "corpus"]
    right = verdicts.drop(columns=labels).eq(verdicts["style"], axis=0)
    corpora = right.groupby([verdicts[label] for label in labels])
    styles = corpora.mean().groupby("style").mean()
    confusion = pd.crosstab(verdicts["corpus"], verdicts["as written"], normalize="index")
    tables = corpora.mean().assign(n=corpora.size()), styles, styles.mean(), confusion
    return "\n\n".join(table.to_string(float_format="{:.2f}".format) for table in tables)


def generated(bigrams: Bigrams) -> Iterator[dict[str, str]]:
    """What `generate --style` writes, as heard by the bundled finder and by the second opinion."""
    cue = Cue(Engine(), target=lambda index, seconds: GENERATED_BITS, notes=GENERATED_NOTES)
    for style in (None, *STYLES):
        for seed in range(GENERATED):
            pitches, times, *_ = zip(
                *Steered(Manner(style=style, seed=seed)).propose(cue), strict=True
            )
            melody = Melody("", "", np.array(pitches), np.array(times))
            heard = {"listener": verdict(StyleFinder(), melody), "bigrams": bigrams.verdict(melody)}
            yield {"asked": str(style), **heard}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "part",
        choices=["corpora", "pieces", "generated"],
        nargs="?",
        default="corpora",
        help="leave out whole corpora, or a tenth of the pieces, or judge generate --style",
    )
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument(
        "--bundle", action="store_true", help="with pieces: replace the bundled weights"
    )
    arguments = parser.parse_args()
    if arguments.bundle and arguments.part != "pieces":
        parser.error("--bundle goes with pieces")
    torch.set_num_threads(1)
    corpora, folder, steps = material.read_corpora(), results("style"), arguments.steps

    if arguments.part == "corpora":
        rounds = enumerate(material.by_corpus(corpora))
        report = accuracy(
            pd.concat(
                [judge(d, steps, folder / f"round{n}-{steps}.safetensors") for n, d in rounds],
                ignore_index=True,
            )
        )
    elif arguments.part == "pieces":
        weights = folder / f"pieces-{steps}.safetensors"
        if arguments.bundle:  # An earlier fit may be from other code.
            weights.unlink(missing_ok=True)
        report = accuracy(judge(material.by_piece(corpora), steps, weights))
        if arguments.bundle:
            model = ModelFile.load(weights)
            command = f"python -m benchmarks.studies.style pieces --steps {steps} --bundle"
            model.details["command"] = command
            model.save(WEIGHTS)
    else:
        heard = pd.DataFrame(generated(Bigrams(material.by_piece(corpora)[0])))
        report = "\n\n".join(
            str(pd.crosstab(heard["asked"], heard[ear])) for ear in ("listener", "bigrams")
        )
    (folder / f"{arguments.part}.txt").write_text(report + "\n")
    print(report)


if __name__ == "__main__":
    main()
