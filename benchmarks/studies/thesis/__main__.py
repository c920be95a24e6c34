"""python -m benchmarks.studies.thesis: every experiment, in one report."""

import shutil
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks import paths
from benchmarks.studies import report
from benchmarks.studies.thesis import (
    cadence,
    calibration,
    chorales,
    correlations,
    cross_cultural,
    long_set,
    measures,
    pleasantness,
    timing,
    wundt,
)
from benchmarks.studies.thesis.models import Model, Ours, published
from surprise_live.cli.console import say
from surprise_live.cli.options import FILE
from surprise_live.errors import SurpriseError

PARTS = ["measures", "features", "correlations", "pleasantness", "chorales", "wundt", "cadence"]
PARTS += ["calibration", "long-set", "timing", "cross-cultural"]


@click.command()
@click.option(
    "--model",
    "names",
    multiple=True,
    default=["lstm"],
    show_default=True,
    metavar="NAME|FILE",
    help="Repeatable. The long set, timing and adaptation use the first.",
)
@click.option("--only", multiple=True, type=click.Choice(PARTS), help="Run this part (repeatable).")
@click.option("--select-features", is_flag=True, help="Run the slow search; it is then reused.")
@click.option("--pleasantness", "ratings", type=FILE, help="A CSV of interval ratings.")
@click.option(
    "--pleasantness-columns",
    "columns",
    nargs=2,
    default=pleasantness.COLUMNS,
    show_default=True,
    metavar="INTERVAL RATING",
)
@click.option("--out", type=FILE, help="The report's folder.  [default: benchmarks/results/thesis]")
def main(
    names: tuple[str, ...],
    only: tuple[str, ...],
    select_features: bool,
    ratings: Path | None,
    columns: tuple[str, str],
    out: Path | None,
) -> None:
    """Run the SurpriseLSTM thesis's experiments, and write report.md with its figures."""
    if not paths.DATA.is_dir():
        raise SurpriseError(f"there is no data at {paths.DATA}; set SURPRISE_DATA")
    original = pleasantness.load(ratings, columns) if ratings else None
    ours = [Ours(name) for name in dict.fromkeys(names)]
    for model in ours:
        if sum(Path(name).name == model.name for name in set(names)) > 1:
            model.name = model.model  # Two files of one name need their folders to tell them apart.
    models: list[Model] = [*ours, *published()]
    folder = out or paths.results("thesis")
    folder.mkdir(parents=True, exist_ok=True)

    experiments: dict[str, Callable[[], str]] = {
        "measures": lambda: measures.run(models, folder),
        "features": lambda: _features(folder, select_features),
        "correlations": lambda: correlations.run(models, folder),
        "pleasantness": lambda: pleasantness.run(ours, folder, original),
        "chorales": lambda: chorales.run(models, folder),
        "wundt": lambda: wundt.run(models, folder),
        "cadence": lambda: cadence.run(models, folder),
        "calibration": lambda: calibration.run(ours, folder),
        "long-set": lambda: long_set.run(ours[0], folder),
        "timing": lambda: timing.run(ours[0]),
        "cross-cultural": lambda: cross_cultural.run(ours[0]),
    }
    sections = [_opening(ours)]
    for part in only or PARTS:
        say(part)
        sections.append(experiments[part]().strip())
        (folder / "report.md").write_text("\n\n".join(sections) + "\n", "utf-8")
    say(f"wrote {folder / 'report.md'}")


def _opening(ours: list[Ours]) -> str:
    return "\n\n".join(
        [
            "# The thesis's experiments",
            "These models were played through the Engine, one note at a time:",
            report.table({"Model": model.name, "Hash": model.hash} for model in ours),
            'Rows marked "published" are computed here, by the same code, from the predictions '
            "that Lissenko, Rocamora and Anglada-Tort (lissenko/melodic-expectation-models) and, "
            "for Gold's excerpts, Marion and colleagues (GuiMarion/codeForPaper-IDyOMpy-) "
            'released. Rows marked "Thesis" are quoted from Lissenko 2025, whose models are others '
            "again.",
        ]
    )


def _features(folder: Path, search: bool) -> str:
    """Experiment 1 trains networks of its own, so one result serves every model's report."""
    saved = paths.results("feature_selection") / "report.md"
    if search:
        from benchmarks.studies import feature_selection  # Imports torch.

        saved.write_text(feature_selection.run(saved.parent), "utf-8")
    if saved.exists():
        for figure in saved.parent.glob("*.png"):
            shutil.copy(figure, folder)
        return saved.read_text("utf-8")
    return report.section(
        "Feature selection", "Not run, since it is slow: add `--select-features`."
    )


if __name__ == "__main__":
    try:
        main()
    except SurpriseError as error:
        raise SystemExit(str(error)) from error
