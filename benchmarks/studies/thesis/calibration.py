"""Do pitches given a probability of p come next a share p of the time?"""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.studies import report
from benchmarks.studies.thesis.material import Floats
from benchmarks.studies.thesis.models import Ours
from surprise_live.events import PITCHES

_FEWEST = 30  # In a bin that is drawn.


def reliability(stated: Floats, happened: Floats, edges: Floats) -> pd.DataFrame:
    """By bin of stated probability: its mean, the share that happened, and the count."""
    bins = np.digitize(stated, edges)
    count = np.bincount(bins)
    sums = {"stated": np.bincount(bins, stated), "happened": np.bincount(bins, happened)}
    return pd.DataFrame(sums).div(count, axis=0).assign(count=count).dropna()


def calibration_error(bins: pd.DataFrame) -> float:
    return float(np.average((bins.stated - bins.happened).abs(), weights=bins["count"]))


def run(models: list[Ours], out: Path) -> str:
    figure, ((top_axes, all_axes),) = report.new_figure(1, 2, (4.4, 4))
    rows = []
    for model in models:
        stated = np.concatenate([song["next"][:-1] for song in model.songs])
        played = np.concatenate([song["pitch"][1:] for song in model.songs])
        right = stated.argmax(1) == played
        top = reliability(stated.max(1), right, np.linspace(0, 1, 11))
        happened = played[:, None] == np.arange(PITCHES)
        every = reliability(stated.ravel(), happened.ravel(), np.logspace(-4, 0, 13))[1:]
        for axes, bins in ((top_axes, top), (all_axes, every)):
            axes.plot(
                "stated", "happened", ".-", data=bins[bins["count"] >= _FEWEST], label=model.name
            )
        rows.append(
            {
                "Model": model.name,
                "Likeliest pitch: mean probability": stated.max(1).mean(),
                "How often it came": right.mean(),
                "Calibration error": calibration_error(top),
                "Mean entropy": np.concatenate([s["entropy"][1:] for s in model.songs]).mean(),
                "Mean surprisal": np.concatenate([s["surprisal"][1:] for s in model.songs]).mean(),
            }
        )
    for axes, title in ((top_axes, "The likeliest pitch"), (all_axes, "Every pitch")):
        axes.plot([1e-4, 1], [1e-4, 1], color="0.7", lw=1, zorder=0)
        axes.set(title=title, xlabel="Stated probability", ylabel="Share that came next")
    all_axes.set(xscale="log", yscale="log")
    top_axes.legend(frameon=False)
    return report.section(
        "Calibration",
        "On the folk songs, first notes aside. The calibration error is the mean distance between "
        "the likeliest pitch's probability and how often it came, over ten bins. A calibrated "
        "model's mean entropy also equals its mean surprisal.",
        report.table(rows),
        report.image(figure, out / "calibration.png", "Stated against observed probability"),
    )
