"""Markdown tables and figures for the report."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure


def section(title: str, *paragraphs: str) -> str:
    return "\n\n".join([f"## {title}", *filter(None, paragraphs)])


def table(rows: Iterable[Mapping[str, Any]]) -> str:
    """A column for each key, numbers to three places, and a blank for what a row lacks."""
    rows = list(rows)
    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines = [columns, ["---"] + ["--:"] * (len(columns) - 1)]
    lines += [[_cell(row.get(name, "")) for name in columns] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def new_figure(rows: int, columns: int, size: tuple[float, float], **shared: Any) -> Any:
    """A figure and its grid of axes. `size` is the inches of one panel."""
    figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **shared)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, grid


def image(figure: Figure, path: Path, caption: str) -> str:
    figure.savefig(path, dpi=100)
    return f"![{caption}]({path.name})"


def _cell(value: Any) -> str:
    return f"{value:.3f}" if isinstance(value, float) else str(value).replace("|", r"\|")
