"""Experiment 4: the two chorales on which listeners bet, note by note."""

from pathlib import Path

from benchmarks.studies import report
from benchmarks.studies.thesis.material import read
from benchmarks.studies.thesis.models import Model, Ours, having
from benchmarks.studies.thesis.statistics import agreement

_CHORALES = {"short": "BWV 379", "long": "BWV 159"}
_COLUMNS = "Model", "Mean bits", "rho", "Slope", "Adjusted R²"
_THESIS = {  # Its table 6.
    "short": [
        ("Thesis: SurpriseLSTM", 2.070, 0.698, 0.635, 0.541),
        ("Thesis: IDyOM", 2.710, 0.581, 0.551, 0.439),
        ("Thesis: AudioIC", 24.263, 0.384, 0.033, 0.120),
    ],
    "long": [
        ("Thesis: SurpriseLSTM", 2.049, 0.663, 0.504, 0.360),
        ("Thesis: IDyOM", 2.471, 0.534, 0.510, 0.306),
        ("Thesis: AudioIC", 25.221, 0.283, 0.030, 0.096),
    ],
}


def run(models: list[Model], out: Path) -> str:
    ratings, tables = read("human/manzara/ratings"), []
    figure, grid = report.new_figure(len(_CHORALES), 1, (10, 2.8), sharey=True)
    for axes, (chorale, title) in zip(grid.flat, _CHORALES.items(), strict=True):
        notes = (ratings.stimulus == chorale).to_numpy()
        human, rows = ratings.human_bits.to_numpy()[notes], []
        axes.plot(human, "k.-", lw=2, label="Listeners", zorder=3)
        for model in having("manzara", models):
            bits = model.manzara[notes]
            rows.append((model.name, bits.mean(), *agreement(bits, human)))
            if isinstance(model, Ours):
                axes.plot(bits, ".-", lw=1, label=model.name)
        axes.set(title=title, xlabel="Note", ylabel="Bits")
        tables += [
            f"{title}: {len(human)} notes, on which listeners averaged {human.mean():.3f} bits.",
            report.table(dict(zip(_COLUMNS, row, strict=True)) for row in rows + _THESIS[chorale]),
        ]
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return report.section(
        "Chorale profiles",
        "Listeners' bits (Manzara, Witten and James 1992) are regressed on each model's. The "
        "thesis chose its model's features on these two chorales, which favours its row.",
        *tables,
        report.image(figure, out / "chorales.png", "Surprisal through the two chorales"),
    )
