"""Sets the paper's fixed formula and the live signals beside listeners' ratings of chords."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import optimize, special, stats

from benchmarks.paths import DATA, results
from benchmarks.studies.consonance.references import (
    Chord,
    hutchinson_knopoff,
    partials,
    sethares,
)
from benchmarks.studies.report import image, new_figure, section, table
from surprise_live.messages import Key
from surprise_plugins.listeners.consonance import Consonance

FORMULA, LIVE, LEFT_OUT = "The paper's formula", "pleasantness", "pleasantness, left out"
_PAPER = {FORMULA: (0.890, 0.518), "fusion": (0.813, ""), "Sethares dissonance": (-0.835, "")}
_INTERVALS = ["P1", "m2", "M2", "m3", "M3", "P4", "TT", "P5", "m6", "M6", "m7", "M7", "P8"]


def main() -> None:
    out = results("consonance")
    dyads, chords = load("dyads_13"), load("chords_617")
    chords[LEFT_OUT] = left_out_predictions(chords)
    weights = ", ".join(f"{weight:.2f}" for weight in fit(chords))
    sections = [
        "# Consonance",
        section("Spearman correlation with the ratings", table(_overall(dyads, chords))),
        section("By data set", table(_by_data_set(chords))),
        section("Weights of pleasantness", f"Bias, sqrt(roughness) and fusion: {weights}"),
        image(_draw(dyads, chords), out / "ratings.png", "Ratings against the formulas"),
    ]
    report = "\n\n".join(sections)
    (out / "report.md").write_text(report + "\n")
    print(f"{report}\n\nWritten to {out}")


def load(name: str) -> pd.DataFrame:
    """A table of ratings, with a column for each measure."""
    ratings = pd.read_csv(DATA / "human" / "consonance" / f"{name}.csv")
    ratings["chord"] = [tuple(map(int, text.split())) for text in ratings.midi_pitches]
    return ratings.join(pd.DataFrame(map(measures, ratings.chord)))


def measures(chord: Chord) -> dict[str, float]:
    listener = Consonance()
    for pitch in chord:
        listener.hear(Key(0.0, pitch, 80))
    live = listener.read(0.0)
    # The paper does not print how it brings dissonance within 0 to 1, so there are two readings.
    dissonance = sethares(chord)
    by_amplitude = dissonance / partials(chord, 6)[1].sum()
    return {
        FORMULA: 0.6 * (1 - by_amplitude) + 0.4 * live["fusion"],
        "The same, dissonance not normalised": 0.6 * (1 - dissonance) + 0.4 * live["fusion"],
        "Sethares dissonance": by_amplitude,
        "Sethares dissonance, not normalised": dissonance,
        "Hutchinson & Knopoff, 11 exact partials": hutchinson_knopoff(chord),
        **{name: live[name] for name in ("roughness", "fusion", LIVE)},
    }


def fit(chords: pd.DataFrame) -> np.ndarray:
    """Least squares against the ratings, brought from 1-10 to 0-1."""
    terms, target = _terms(chords), (chords.rating.to_numpy() - 1) / 9
    return optimize.least_squares(lambda w: special.expit(terms @ w) - target, np.zeros(3)).x


def left_out_predictions(chords: pd.DataFrame) -> pd.Series:
    """Each data set's, from weights that have seen neither it nor its chords in any other set."""
    predictions = pd.Series(np.nan, chords.index)
    for _, held_out in chords.groupby("dataset"):
        weights = fit(chords[~chords.chord.isin(held_out.chord)])
        predictions[held_out.index] = special.expit(_terms(held_out) @ weights)
    return predictions


def spearman(ratings: pd.DataFrame, measure: str) -> float:
    return stats.spearmanr(ratings[measure], ratings.rating).statistic


def _terms(chords: pd.DataFrame) -> np.ndarray:
    return np.column_stack([np.ones(len(chords)), np.sqrt(chords.roughness), chords.fusion])


def _overall(dyads: pd.DataFrame, chords: pd.DataFrame) -> list[dict]:
    rng = np.random.default_rng(0)
    resampled = rng.integers(len(chords), size=(500, len(chords)))
    rows = []
    for name in chords.loc[:, FORMULA:]:
        one, other = (
            stats.rankdata(chords[column].to_numpy()[resampled], axis=1)
            for column in (name, "rating")
        )
        low, high = np.percentile(stats.pearsonr(one, other, axis=1).statistic, [2.5, 97.5])
        on_dyads, on_chords = _PAPER.get(name, ("", ""))
        rows.append(
            {
                "Measure": name,
                "13 dyads": spearman(dyads, name) if name in dyads else "",
                "Paper, dyads": on_dyads,
                "617 chords": spearman(chords, name),
                "95% interval": f"{low:.2f} to {high:.2f}",
                "Paper, chords": on_chords,
            }
        )
    return rows


def _by_data_set(chords: pd.DataFrame) -> list[dict]:
    return [
        {"Data set": name, "Chords": len(group)}
        | {measure: spearman(group, measure) for measure in (FORMULA, "roughness", LEFT_OUT)}
        for name, group in chords.groupby("dataset")
    ]


def _draw(dyads: pd.DataFrame, chords: pd.DataFrame) -> Figure:
    figure, [[intervals, *scatters]] = new_figure(1, 3, (4.3, 3.4))
    for name, style in (("rating", "ko-"), (FORMULA, "-"), (LIVE, "-")):
        intervals.plot(_INTERVALS, stats.zscore(dyads[name]), style, label=name)
    intervals.set(xlabel="Interval above C4", ylabel="Standard score", ylim=(-2.6, 3.2))
    intervals.tick_params(axis="x", labelsize="small")
    intervals.legend(frameon=False, fontsize="small")
    for axes, name in zip(scatters, (FORMULA, LEFT_OUT), strict=True):
        axes.scatter(chords[name], chords.rating, s=8, alpha=0.5)
        axes.set(xlabel=name, ylabel="Rating", title=f"Spearman {spearman(chords, name):.3f}")
    return figure


if __name__ == "__main__":
    main()
