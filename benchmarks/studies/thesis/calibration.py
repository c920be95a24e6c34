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


def confidence(model: Ours) -> dict[str, float]:
    stated, played = _forecasts(model)
    return {
        "Likeliest pitch: mean probability": stated.max(1).mean(),
        "How often it came": np.mean(stated.argmax(1) == played),
        "Calibration error": calibration_error(_of_the_likeliest(stated, played)),
        "Mean entropy": np.concatenate([s["entropy"][1:] for s in model.songs]).mean(),
        "Mean surprisal": np.concatenate([s["surprisal"][1:] for s in model.songs]).mean(),
    }


def _forecasts(model: Ours) -> tuple[Floats, Floats]:
    stated = np.concatenate([song["next"][:-1] for song in model.songs])
    return stated, np.concatenate([song["pitch"][1:] for song in model.songs])


def _of_the_likeliest(stated: Floats, played: Floats) -> pd.DataFrame:
    return reliability(stated.max(1), stated.argmax(1) == played, np.linspace(0, 1, 11))


def run(models: list[Ours], out: Path) -> str:
    figure, ((top_axes, all_axes),) = report.new_figure(1, 2, (4.4, 4))
    for model in models:
        stated, played = _forecasts(model)
        happened = played[:, None] == np.arange(PITCHES)
        every = reliability(stated.ravel(), happened.ravel(), np.logspace(-4, 0, 13))[1:]
        for axes, bins in ((top_axes, _of_the_likeliest(stated, played)), (all_axes, every)):
            axes.plot(
                "stated", "happened", ".-", data=bins[bins["count"] >= _FEWEST], label=model.name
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
        report.table({"Model": model.name} | confidence(model) for model in models),
        report.image(figure, out / "calibration.png", "Stated against observed probability"),
    )
