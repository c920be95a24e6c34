"""Experiment 2: how far the models agree with each other, note by note."""

from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.studies import report
from benchmarks.studies.thesis.material import Floats, read
from benchmarks.studies.thesis.models import Model, having
from benchmarks.studies.thesis.statistics import agreement

_COLUMNS = "Models", "rho", "Slope", "Adjusted R²"
_THESIS = [  # Its table 4.
    ("Thesis: IDyOM and SurpriseLSTM", "0.639 ± 0.135", "0.517 ± 0.187", "0.411 ± 0.166"),
    ("Thesis: AudioIC and SurpriseLSTM", "0.300 ± 0.163", "0.035 ± 0.017", "0.131 ± 0.121"),
    ("Thesis: AudioIC and IDyOM", "0.480 ± 0.151", "4.704 ± 1.298", "0.323 ± 0.150"),
]


def by_song(first: Floats, second: Floats) -> Floats:
    """Rho, slope and adjusted R² within each folk song."""
    songs = read("test/folk-peers").groupby("file").indices.values()
    return np.array([agreement(first[notes], second[notes]) for notes in songs])


def run(models: list[Model], out: Path) -> str:
    models = having("folk", models)
    rows, rhos = [], np.eye(len(models))
    for (i, first), (j, second) in combinations(enumerate(models), 2):
        songs = by_song(first.folk, second.folk)
        means, spreads = np.nanmean(songs, 0), np.nanstd(songs, 0, ddof=1)
        cells = (f"{mean:.3f} ± {spread:.3f}" for mean, spread in zip(means, spreads, strict=True))
        rows.append((f"{first.name} and {second.name}", *cells))
        rhos[i, j] = rhos[j, i] = means[0]
    return report.section(
        "Model-to-model correlations",
        "Surprisal is correlated within each folk song, and the second model is regressed on the "
        "first. Cells are the mean ± the standard deviation over the 772 songs. The thesis used "
        "these songs and 338 chorales; it calls its spreads standard errors, but they are the size "
        "of standard deviations.",
        report.table(dict(zip(_COLUMNS, row, strict=True)) for row in rows + _THESIS),
        report.image(_draw(models, rhos), out / "correlations.png", "Mean rho between models"),
    )


def _draw(models: list[Model], rhos: Floats) -> Any:
    figure, ((axes,),) = report.new_figure(1, 1, (7, 5.5))
    axes.imshow(rhos, cmap="Blues", vmin=0, vmax=1)
    for (row, column), rho in np.ndenumerate(rhos):
        ink = "white" if rho > 0.6 else "black"
        axes.text(column, row, f"{rho:.2f}", ha="center", va="center", color=ink)
    names = [model.name for model in models]
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set_title("Mean Spearman's rho within a song")
    return figure
