"""Piano rolls coloured by surprisal, above each model's surprisal and entropy."""

import io
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import FuncFormatter, MultipleLocator

from surprise_live.analysis.roll import Bar, Roll
from surprise_live.errors import printable
from surprise_live.events import pitch_name
from surprise_live.files import write_whole

_INCHES = 12, 5.5
_BITS = 0, 10  # One colour scale for every plot, so that they can be compared.
_COLOURS = ListedColormap(colormaps["plasma"](range(220)))  # Its last yellows vanish on white.
_SPARSE_NOTES = 300
_TITLE_CHARACTERS = 100


def save(rolls: Sequence[Roll], path: Path) -> None:
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # Drawn as a box, which says as much.
        draw(rolls).savefig(image, format=path.suffix[1:].lower(), dpi=130)
    write_whole(path, image.getvalue())


def draw(rolls: Sequence[Roll]) -> Figure:
    figure = Figure((_INCHES[0], _INCHES[1] * len(rolls)), layout="constrained")
    for part, roll in zip(figure.subfigures(len(rolls), squeeze=False).flat, rolls, strict=True):
        _draw_file(part, roll)
    return figure


def _draw_file(figure: SubFigure, roll: Roll) -> None:
    piano, surprisal, entropy = figure.subplots(3, sharex=True, height_ratios=(2.4, 1, 1))
    title = printable(roll.name)
    title = title if len(title) <= _TITLE_CHARACTERS else f"…{title[-_TITLE_CHARACTERS:]}"
    piano.set_title(title, loc="left", parse_math=False)
    figure.colorbar(
        _draw_piano(piano, roll), ax=piano, label="Surprisal (bits)", extend="max", pad=0.01
    )
    _draw_curves(surprisal, entropy, roll)
    entropy.set_xlabel("Time (s)")
    for axes in (piano, surprisal, entropy):
        axes.grid(axis="y", color="0.92")
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)


def _draw_piano(axes: Axes, roll: Roll) -> PolyCollection:
    """The melody is coloured by the first model; other keys are grey."""
    rows = next(iter(roll.melodies.values()))
    bars = (Bar(r.note.pitch, r.note.time, min(r.note.time + r.duration, roll.until)) for r in rows)
    melody = PolyCollection(
        _rectangles(bars),
        array=[row.note.surprisal for row in rows],
        cmap=_COLOURS,
        norm=Normalize(*_BITS),
        edgecolors="white" if len(rows) <= _SPARSE_NOTES else "face",
        linewidths=0.5,
    )
    axes.add_collection(PolyCollection(_rectangles(roll.keys), facecolors="0.82"))
    axes.add_collection(melody)
    axes.margins(x=0.01)
    axes.autoscale_view()
    low, high = axes.get_ylim() if roll.keys else (48, 84)
    axes.set_ylim(min(low, (low + high) / 2 - 7), max(high, (low + high) / 2 + 7))
    axes.yaxis.set_major_locator(MultipleLocator(12 if high - low > 30 else 4))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda pitch, _: pitch_name(round(pitch))))
    axes.set_ylabel("Pitch")
    return melody


def _draw_curves(surprisal: Axes, entropy: Axes, roll: Roll) -> None:
    for model, rows in roll.melodies.items():
        for voice in dict.fromkeys(row.note.voice for row in rows):
            notes = [row.note for row in rows if row.note.voice == voice]
            times = [note.time for note in notes]
            style, width = (".-", 1) if len(notes) <= _SPARSE_NOTES else ("-", 0.6)
            label = printable(f"{model}, {voice}" if voice else model).replace("$", r"\$")
            surprisal.plot(times, [n.surprisal for n in notes], style, lw=width, label=f" {label}")
            entropy.plot(times, [n.entropy for n in notes], style, lw=width)
    surprisal.set(ylabel="Surprisal\n(bits)", ylim=(0, None))
    entropy.set(ylabel="Entropy\n(bits)", ylim=(0, None))
    if surprisal.lines:
        surprisal.legend(
            loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, borderaxespad=0
        )


def _rectangles(bars: Iterable[Bar]) -> list[list[tuple[float, float]]]:
    return [
        [(start, pitch - 0.5), (end, pitch - 0.5), (end, pitch + 0.5), (start, pitch + 0.5)]
        for pitch, start, end in bars
    ]
