"""The thesis's forward-backward search over its 15 note features, with a small network.

python -m benchmarks.studies.feature_selection [--criterion listeners] [--width N] [--runs N]
"""

import argparse
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.paths import DATA, results
from benchmarks.studies import report
from benchmarks.studies.thesis import material
from benchmarks.studies.thesis.statistics import agreement
from surprise_live.cli.console import say
from surprise_live.sources.library import MusicFile, find_files
from surprise_live.training.corpus import read_usable, split
from surprise_live.training.loop import Trainer, seeded_task, set_up
from surprise_plugins.predictors.thesis.features import FEATURES
from surprise_plugins.presets.thesis import ThesisPreset, ThesisRecipe
from surprise_plugins.presets.thesis.corpus import Line, distinct, read_line, stretches, with_keys

Features = tuple[str, ...]

WIDTH, EVERY = 48, 4  # One file in EVERY is used.
SMALL = replace(
    ThesisPreset.recipe, layers=1, lanes=16, epochs=5, learning_rate=0.02, dropout=0, anneal=True
)
# The thesis took any gain. One small run is noisier than its three, so tiny gains are passed over.
SMALLEST_GAIN = {"validation": 0.01, "listeners": 0.0}

# The thesis's Table 3: Spearman, mean bits, adjusted R² and slope on the two chorales.
THESIS = {
    "+pitch": (0.628, 2.065, 0.468, 0.572),
    "+duration": (0.637, 2.003, 0.490, 0.629),
    "+symbolic_duration": (0.638, 2.030, 0.472, 0.647),
    "+onset": (0.650, 2.007, 0.464, 0.598),
    "+interval": (0.650, 1.996, 0.454, 0.630),
    "+contour": (0.665, 1.976, 0.473, 0.628),
    "+ioi": (0.667, 1.987, 0.469, 0.606),
}
HEADINGS = ("Spearman", "Chorale bits", "Adjusted R²", "Slope", "Validation bits")


class Trial(NamedTuple):
    spearman: float
    chorale_bits: float
    adjusted_r2: float
    slope: float
    validation_bits: float


def search(
    names: Sequence[str], merit: Callable[[Features], float], smallest_gain: float = 0
) -> Iterator[tuple[str, Features]]:
    """Each step and the features after it. The first change that helps is taken, and removals are
    tried only when no addition helps.
    """
    chosen: Features = ()
    best = -np.inf
    while True:
        additions = [f"+{name}" for name in names if name not in chosen]
        removals = [f"-{name}" for name in chosen if len(chosen) > 1]
        for step in additions + removals:
            changed = tuple(name for name in names if (name in chosen) != (name == step[1:]))
            if (found := merit(changed)) > best + smallest_gain:
                chosen, best = changed, found
                yield step, chosen
                break
        else:
            return


def run(
    out: Path,
    *,
    criterion: str = "validation",
    width: int = WIDTH,
    every: int = EVERY,
    runs: int = 1,
) -> str:
    """Run the search, draw it into `out`, and return a Markdown section."""
    set_up("cpu", threads=1)
    lines = distinct(read_usable(find_files([DATA / "train"])[::every], read_line))
    training, validation = split(with_keys(next(stretches(line)) for line in lines), 0.2)

    @cache
    def trial(features: Features) -> Trial:
        recipes = [replace(SMALL, features=features, width=width, seed=n) for n in range(runs)]
        found = Trial(*np.mean([_try(recipe, training, validation) for recipe in recipes], axis=0))
        say(f"{found.validation_bits:.3f} bits with {', '.join(features)}")
        return found

    def merit(features: Features) -> float:
        found = trial(features)
        return found.spearman if criterion == "listeners" else -found.validation_bits

    steps = list(search(list(FEATURES), merit, SMALLEST_GAIN[criterion]))
    path = [(step, trial(features)) for step, features in steps]
    tried = trial.cache_info().currsize
    rows = [*path, ("The thesis's seven", trial(ThesisPreset.recipe.features))]
    aim = (
        "the highest Spearman correlation with Manzara's listeners, as the thesis did, so that "
        "column is no longer a fair test"
        if criterion == "listeners"
        else f"the fewest bits on {len(validation)} validation melodies, and took only gains above "
        f"{SMALLEST_GAIN[criterion]}. The thesis selected on the listeners' data; here they only "
        "watch"
    )
    return report.section(
        "Feature selection",
        f"{tried} feature sets were tried, each by {runs} run(s) of a 1 x {width} LSTM on "
        f"{sum(len(line.pitches) for line in training):,} notes. The thesis used three runs of "
        f"2 x 1024 on 7.5 million. The search sought {aim}. Columns other than the last are over "
        "the 86 notes of Manzara's two chorales.",
        _table(rows),
        f"Selected: {', '.join(steps[-1][1])}. The thesis's own search (its Table 3):",
        _table(THESIS.items()),
        _draw(path, out / "feature-selection.png"),
    )


def _try(recipe: ThesisRecipe, training: Sequence[Line], validation: Sequence[Line]) -> Trial:
    task = seeded_task(ThesisPreset(), training, validation, recipe)
    trainer = Trainer(task, recipe)
    trainer.run(validations=1)
    ratings = material.read("human/manzara/ratings")
    chorales = [MusicFile(material.stimulus("manzara", name)) for name in ratings.stimulus.unique()]
    bits = np.concatenate(task.surprisals([read_line(source) for source in chorales]))
    rho, slope, r2 = agreement(bits, ratings.human_bits.to_numpy())
    return Trial(rho, bits.mean(), r2, slope, trainer.progress.best_bits)


def _table(rows: Iterable[tuple[str, Sequence[float]]]) -> str:
    return report.table(
        {"Step": step} | dict(zip(HEADINGS, values, strict=False)) for step, values in rows
    )


def _draw(path: Sequence[tuple[str, Trial]], file: Path) -> str:
    figure, [[bits, listeners]] = report.new_figure(1, 2, (4.5, 3.2), sharey=True)
    places, trials = range(len(path)), [trial for _, trial in path]
    bits.plot([trial.validation_bits for trial in trials], places, "o-")
    bits.set(xlabel="Validation bits a note", yticks=places, yticklabels=[s for s, _ in path])
    bits.invert_yaxis()
    listeners.plot([trial.spearman for trial in trials], places, "o-")
    listeners.axvline(THESIS["+ioi"][0], color="grey", linestyle=":", label="Thesis, at its end")
    listeners.set(xlabel="Spearman with listeners")
    listeners.legend(frameon=False)
    return report.image(figure, file, "Each step of the search")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--criterion", choices=SMALLEST_GAIN, default="validation")
    parser.add_argument("--width", type=int, default=WIDTH)
    parser.add_argument("--every", type=int, default=EVERY, help="use one file in this many")
    parser.add_argument("--runs", type=int, default=1, help="seeds to average for each set")
    out = results("feature_selection")
    section = run(out, **vars(parser.parse_args()))
    (out / "report.md").write_text(section + "\n", "utf-8")
    print(section)


if __name__ == "__main__":
    main()
