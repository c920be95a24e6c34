"""The five headline measures, with bootstrap intervals."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.studies import report
from benchmarks.studies.thesis import material
from benchmarks.studies.thesis.material import Floats, by_pitch_class, read
from benchmarks.studies.thesis.models import Model, Ours, note_rate
from benchmarks.studies.thesis.statistics import (
    RESAMPLES,
    Estimate,
    bootstrap,
    pooled_mean,
    quadratic_r2,
    spearman,
)

NOTE_RATE = "Note rate alone"


def folk(bits: Floats) -> Estimate:
    songs = pd.Series(bits).groupby(read("test/folk-peers").file)
    return bootstrap(pooled_mean, songs.sum().to_numpy(), songs.size().to_numpy())


def manzara(bits: Floats) -> Estimate:
    return bootstrap(spearman, bits, read("human/manzara/ratings").human_bits.to_numpy())


def cuddy(probabilities: Floats) -> Estimate:
    rated = read("human/cuddy-lunney/ratings")
    ranks = pd.Series(probabilities).groupby(rated.stimulus).rank()
    return bootstrap(spearman, ranks.to_numpy(), rated.rating.to_numpy())


def cloze(probabilities: Floats) -> Estimate:
    counts = by_pitch_class(material.sung())
    bits = -(counts * np.log2(by_pitch_class(probabilities))).sum(1)
    return bootstrap(pooled_mean, bits, counts.sum(1))


def gold(excerpts: pd.DataFrame) -> Estimate:
    return liking_explained(excerpts.surprisal.to_numpy())


def liking_explained(predictor: Floats) -> Estimate:
    return bootstrap(quadratic_r2, predictor, material.liking().to_numpy())


class Measure(NamedTuple):
    prediction: str  # The attribute of a model that it is estimated from.
    estimate: Callable[[Any], Estimate]
    best: Callable[..., Any]  # min or max.


MEASURES = {
    "Folk ↓": Measure("folk", folk, min),
    "Manzara": Measure("manzara", manzara, max),
    "Cuddy": Measure("cuddy", cuddy, max),
    "Cloze ↓": Measure("cloze", cloze, min),
    "Gold": Measure("gold", gold, max),
}


def measure(model: Model) -> dict[str, Estimate]:
    return {
        title: how.estimate(predicted)
        for title, how in MEASURES.items()
        if (predicted := getattr(model, how.prediction)) is not None
    }


def run(models: list[Model], out: Path) -> str:
    ours = {model.name: measure(model) for model in models if isinstance(model, Ours)}
    peers = {model.name: measure(model) for model in models if not isinstance(model, Ours)}
    best = {
        title: how.best((row[title] for row in peers.values() if title in row), key=_value)
        for title, how in MEASURES.items()
    }
    rows = ours | peers | {NOTE_RATE: {"Gold": liking_explained(note_rate())}}
    return report.section(
        "Five measures",
        "Folk is mean bits a note on 772 folk songs. Manzara is Spearman's rho with listeners' "
        "bits on two chorales. Cuddy is Spearman's rho of within-stimulus ranks with ratings of "
        "continuations. Cloze is mean bits for the pitch class that a listener sang next. Gold is "
        "R² of mean liking on a quadratic in duration-weighted surprisal. Brackets are 95% "
        f"percentile intervals from {RESAMPLES:,} resamples of songs, notes, continuations, "
        "openings and excerpts.",
        report.table(
            {"Model": name} | {title: f"{estimate}" for title, estimate in row.items()}
            for name, row in rows.items()
        ),
        "The published models learned from other data. The bundled ones learned from folk songs "
        "among others, which helps them on Folk.",
        "Difference from the best published model on each measure, on the same resamples:",
        report.table(
            {"Model": name} | {title: f"{row[title].minus(best[title]):+}" for title in row}
            for name, row in ours.items()
        ),
        report.image(_draw(rows, ours), out / "measures.png", "The five measures"),
    )


def _value(estimate: Estimate) -> float:
    return estimate.value


def _draw(rows: dict[str, dict[str, Estimate]], ours: dict[str, Any]) -> Any:
    figure, grid = report.new_figure(1, len(MEASURES), (2.3, 0.8 + 0.28 * len(rows)), sharey=True)
    for axes, title in zip(grid.flat, MEASURES, strict=True):
        for line, (name, row) in enumerate(rows.items()):
            if title in row:
                colour = "C3" if name in ours else "0.4"
                axes.hlines(line, *row[title].interval, colour)
                axes.plot(row[title].value, line, "o", color=colour)
        axes.set_title(title)
        axes.grid(axis="y", color="0.93")
        axes.set_axisbelow(True)
    grid[0, 0].set_yticks(range(len(rows)), list(rows))
    grid[0, 0].invert_yaxis()
    return figure
