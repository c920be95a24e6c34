"""Experiment 3: are surprising intervals less pleasant?"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.studies import report
from benchmarks.studies.thesis.material import read
from benchmarks.studies.thesis.models import Ours
from surprise_live.errors import SurpriseError, reason, suggest

COLUMNS = "interval_semitones", "pleasantness"
_REFERENCE = 60
_WIDEST = 15
_SMOOTHING_SEMITONES = 0.25
_THESIS = [  # Its table 5.
    {"Model": "Thesis: SurpriseLSTM", "Intervals": 31, "rho": -0.821, "p": "<0.001"},
    {"Model": "Thesis: IDyOM", "Intervals": 31, "rho": -0.802, "p": "<0.001"},
    {"Model": "Thesis: AudioIC", "Intervals": 31, "rho": 0.240, "p": "0.19"},
]
_SUBSTITUTE = (
    "**These are substitute data**, so the thesis's rows are not a like-for-like comparison: "
    "Ho and colleagues' mean ratings of 13 rising intervals. The thesis's own, from Anglada-Tort "
    "and colleagues, are at doi.org/10.17605/OSF.IO/UANGD; pass them with `--pleasantness`."
)


def load(path: Path, columns: tuple[str, str] = COLUMNS) -> pd.Series:
    """Mean pleasantness by whole semitone, from a CSV of means or of single trials.

    The original experiment drew its intervals from a continuous range, so fractional ones are
    smoothed onto the nearest whole semitones.
    """
    try:
        trials = pd.read_csv(path)
        for column in columns:
            if column not in trials:
                remedy = f"with --pleasantness-columns, {suggest(column, trials.columns)}"
                raise SurpriseError(f"{path} has no column {column!r}; {remedy}")
        intervals, ratings = trials[list(columns)].dropna().to_numpy(float).T
    except (OSError, ValueError) as error:
        raise SurpriseError(f"cannot read {path}: {reason(error)}; name a CSV file") from error
    whole = np.unique(intervals.round().astype(int))
    whole = whole[np.abs(whole) <= _WIDEST]
    if len(whole) < 3:
        raise SurpriseError(f"{path} rates fewer than 3 intervals; give them in semitones")
    distance = whole[:, None] - intervals
    is_dense = np.any(intervals % 1)
    weights = np.exp(-0.5 * (distance / _SMOOTHING_SEMITONES) ** 2) if is_dense else distance == 0
    return pd.Series(weights @ ratings / weights.sum(1), whole, name=path.name)


def run(models: list[Ours], out: Path, original: pd.Series | None = None) -> str:
    substitute = read("human/interval-pleasantness/ho_means").set_index(COLUMNS[0])[COLUMNS[1]]
    rated = substitute if original is None else original
    figure, grid = report.new_figure(1, len(models), (3.8, 3.4), sharey=True)
    rows = []
    for axes, model in zip(grid.flat, models, strict=True):
        bits = [model.play([_REFERENCE, _REFERENCE + step])["surprisal"][1] for step in rated.index]
        rho, p = stats.spearmanr(bits, rated)
        rows.append(
            {"Model": model.name, "Intervals": len(bits), "rho": rho, "p": report.p_value(p)}
        )
        axes.scatter(bits, rated, s=16)
        for step, point in zip(rated.index, zip(bits, rated, strict=True), strict=True):
            axes.annotate(f"{step:+}", point, (3, 3), textcoords="offset points", fontsize=8)
        axes.set(title=model.name, xlabel="Surprisal (bits)")
    grid[0, 0].set_ylabel(f"Pleasantness{' (substitute data)' if original is None else ''}")
    return report.section(
        "Interval pleasantness",
        "C4 is followed after half a second by each interval, and the second note's surprisal is "
        "correlated with the interval's mean pleasantness.",
        _SUBSTITUTE if original is None else f"The ratings are from `{original.name}`.",
        report.table(rows + _THESIS),
        report.image(figure, out / "pleasantness.png", "Pleasantness against surprisal"),
    )
