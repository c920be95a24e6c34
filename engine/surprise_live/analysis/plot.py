"""Piano rolls coloured by surprisal, above the chords' rarity and each model's melody."""

import io
import warnings
from bisect import bisect
from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import FuncFormatter, MultipleLocator

from surprise_live.analysis.roll import Roll
from surprise_live.analysis.rows import KeyRow
from surprise_live.errors import printable
from surprise_live.events import pitch_name
from surprise_live.files import write_whole
from surprise_live.messages import Chord
from surprise_live.scoring.chord_names import NO_CHORD

_INCHES = 12, 6.5
_BITS = 0, 10  # One colour scale for every plot, so that they can be compared.
# From light to dark, so that the expected recedes. The palest yellows vanish on white.
_COLOURS = ListedColormap(colormaps["magma_r"](range(28, 236))).with_extremes(bad="0.82")
_RARE_BITS = 4.3  # One chord in twenty.
_RARE, _PLAIN = "#b5177a", "0.45"
_SPARSE_NOTES = 300
_TITLE_CHARACTERS = 100
_NAME_POINTS, _CHARACTERS_ACROSS = 7, 150  # A chord name's size, and the room at that size.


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
    """A single line is coloured by the melody model, and anything more by the harmony model."""
    has_chords = bool(roll.chords) and any(r.key.joins or not r.is_melody for r in roll.keys)
    heights = (3, 1.2, 1, 0.8) if has_chords else (2.4, 1, 1)
    panels = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    piano, surprisal, entropy = panels[0], panels[-2], panels[-1]
    title = printable(roll.name)
    title = title if len(title) <= _TITLE_CHARACTERS else f"…{title[-_TITLE_CHARACTERS:]}"
    piano.set_title(title, loc="left", parse_math=False)

    bits = [row.key.surprisal for row in roll.keys] if has_chords else _melody_bits(roll)
    label = f"{'Key' if has_chords else 'Melody'} surprisal (bits)"
    keys = _draw_piano(piano, roll.keys, bits, marks_melody=has_chords)
    figure.colorbar(keys, ax=piano, label=label, extend="max", pad=0.01)
    if has_chords:
        _draw_chords(panels[1], roll)
    _draw_melodies(surprisal, entropy, roll)
    entropy.set_xlabel("Time (s)")
    for axes in panels:
        axes.grid(axis="y", color="0.92")
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)


def _melody_bits(roll: Roll) -> list[float | None]:
    """For each key, under the first model."""
    notes = next(iter(roll.melodies.values()))
    bits = {(note.voice, note.time, note.pitch): note.surprisal for note in notes}
    return [bits.get((row.key.voice, row.key.time, row.key.pitch)) for row in roll.keys]


def _draw_piano(
    axes: Axes, rows: Sequence[KeyRow], bits: Sequence[float | None], *, marks_melody: bool
) -> PolyCollection:
    is_sparse = len(rows) <= _SPARSE_NOTES
    keys = PolyCollection(
        list(map(_rectangle, rows)),
        array=[float("nan") if value is None else value for value in bits],
        alpha=[row.key.confidence**2 for row in rows] or None,  # Faint if it is a guess.
        cmap=_COLOURS,
        norm=Normalize(*_BITS),
        edgecolors="white" if is_sparse else "face",
        linewidths=0.5,
    )
    axes.add_collection(keys)
    if marks_melody and is_sparse:  # On short keys the dots would hide the colours.
        melody = [row.key for row in rows if row.is_melody]
        times, pitches = [key.time for key in melody], [key.pitch for key in melody]
        axes.plot(times, pitches, ".", color="#0b7285", ms=4, label="Melody")
        _legend(axes)
    axes.margins(x=0.01)
    axes.autoscale_view()
    axes.set_xlim(axes.get_xlim())  # Or the panels below would widen it.
    low, high = axes.get_ylim() if rows else (48, 84)
    axes.set_ylim(min(low, (low + high) / 2 - 7), max(high, (low + high) / 2 + 7))
    axes.yaxis.set_major_locator(MultipleLocator(12 if high - low > 30 else 4))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda pitch, _: pitch_name(round(pitch))))
    axes.set_ylabel("Pitch")
    return keys


def _draw_chords(axes: Axes, roll: Roll) -> None:
    """Rarity, since surprisal would mostly show how many keys each chord has."""
    chords, (start, end) = roll.chords, axes.get_xlim()
    rare = [chord for chord in chords if chord.rarity >= _RARE_BITS]
    top = max(2 * _RARE_BITS, *(chord.rarity for chord in chords))
    colours = [_RARE if chord.rarity >= _RARE_BITS else "0.7" for chord in chords]
    width = 1.5 if len(chords) <= _SPARSE_NOTES else 0.5
    axes.vlines([c.time for c in chords], 0, [c.rarity for c in chords], colours, lw=width)
    label = _label(f"Rarer than 1 in 20, under {roll.harmony}")
    axes.plot([c.time for c in rare], [c.rarity for c in rare], ".", color=_RARE, ms=3, label=label)
    for chord in _named(chords, (end - start) / _CHARACTERS_ACROSS):
        is_rare = chord.rarity >= _RARE_BITS
        axes.annotate(
            chord.name,
            (chord.time, chord.rarity if is_rare else top),
            (0, 3),
            textcoords="offset points",
            ha="center",
            size=_NAME_POINTS,
            color=_RARE if is_rare else _PLAIN,
            weight="bold" if is_rare else "normal",
            in_layout=False,
        )
    axes.set(ylabel="Chord rarity\n(bits)", ylim=(0, 1.2 * top))
    _legend(axes)


def _named(chords: Sequence[Chord], character_seconds: float) -> Iterator[Chord]:
    """The changes of harmony whose names fit side by side, the rarest first."""
    before = [None, *(chord.name for chord in chords)]
    changes = [
        chord
        for chord, last in zip(chords, before, strict=False)
        if chord.name != NO_CHORD and (chord.name != last or chord.rarity >= _RARE_BITS)
    ]
    edges: list[float] = []  # Of the names so far, in order: left, right, left, right.
    for chord in sorted(changes, key=lambda chord: -chord.rarity):
        half = (len(chord.name) + 1) * character_seconds / 2
        place = bisect(edges, chord.time - half)
        if place % 2 == 0 and place == bisect(edges, chord.time + half):
            edges[place:place] = chord.time - half, chord.time + half
            yield chord


def _draw_melodies(surprisal: Axes, entropy: Axes, roll: Roll) -> None:
    for model, melody in roll.melodies.items():
        for voice in dict.fromkeys(note.voice for note in melody):
            notes = [note for note in melody if note.voice == voice]
            times = [note.time for note in notes]
            style, width = (".-", 1) if len(notes) <= _SPARSE_NOTES else ("-", 0.6)
            label = _label(f"{model}, {voice}" if voice else model)
            surprisal.plot(times, [n.surprisal for n in notes], style, lw=width, label=label)
            entropy.plot(times, [n.entropy for n in notes], style, lw=width)
    surprisal.set(ylabel="Melody\nsurprisal (bits)", ylim=(0, None))
    entropy.set(ylabel="Entropy\n(bits)", ylim=(0, None))
    if surprisal.lines:
        _legend(surprisal)


def _label(text: str) -> str:
    """matplotlib reads a `$` as mathematics, and hides a label that begins with `_`."""
    return " " + printable(text).replace("$", r"\$")


def _legend(axes: Axes) -> None:
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, borderaxespad=0)


def _rectangle(row: KeyRow) -> list[tuple[float, float]]:
    start, end, pitch = row.key.time, row.key.time + row.duration, row.key.pitch
    return [(start, pitch - 0.5), (end, pitch - 0.5), (end, pitch + 0.5), (start, pitch + 0.5)]
