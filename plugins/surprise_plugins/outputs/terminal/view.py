"""The live view: the last notes, the chord, what is expected next, and how the show is going."""

from collections import deque
from collections.abc import Iterator

from msgspec.structs import replace
from rich.cells import cell_len, set_cell_size

from surprise_live.errors import printable
from surprise_live.events import SOUND_INPUT_PORT
from surprise_live.messages import (
    Chord,
    Expectation,
    Hello,
    Level,
    Message,
    Note,
    Reset,
    Setup,
    Status,
)
from surprise_live.plugins import Host, Output
from surprise_live.settings import Settings
from surprise_live.toolkit.outputs import SURE
from surprise_plugins.outputs.terminal import lines
from surprise_plugins.outputs.terminal.screen import Screen

NOTES_SHOWN = 8
_PROBLEMS_SHOWN = 3
_BAR_CELLS = 32
_METER_CELLS, _METER_DECIBELS = 20, 60
_EIGHTHS = " ▏▎▍▌▋▊▉"

# The terminal's own colours, which suit its background. None of them is the only sign of anything.
_PLAIN, _BOLD, _DIM, _YELLOW, _MAGENTA, _CYAN = "", "1", "2", "33", "35", "36"
_NOTABLE_BITS, _STARTLING_BITS = 4, 7

Row = list[tuple[str, str]]  # Pairs of style and text.
_BLANK: Row = []


class View(Output):
    """Taking a message only files it, which costs less than waking a worker would."""

    immediate = True

    def __init__(self, host: Host, *, colour: bool) -> None:
        self._host, self._colour = host, colour
        self._model = ""
        self._history: deque[Note | Reset] = deque(maxlen=NOTES_SHOWN)
        self._expectations: dict[str | None, Expectation] = {}
        self._chords: dict[str | None, Chord] = {}
        self._changes = lines.Changes()
        self._status, self._setup = Status(), Setup()
        self._level: Level | None = None
        self._changed = False
        self._screen = Screen(self.compose)

    def send(self, message: Message) -> None:
        is_news = self._changes.is_news(message)
        match message:
            case Note():
                if message.replaces:
                    self._withdraw(message.voice)
                self._history.append(message)
            case Expectation():
                self._expectations[message.voice] = message
            case Chord() if is_news:
                self._chords[message.voice] = message
            case Chord() if message.voice in self._chords:
                shown = self._chords[message.voice]
                self._chords[message.voice] = replace(shown, next_chords=message.next_chords)
            case Reset():
                self._history.append(message)
                self._chords.pop(message.voice, None)
            case Setup():
                self._setup = message
            case Status():
                self._status = message
                if not (message.playing or SOUND_INPUT_PORT in message.inputs):
                    self._level = None
            case Level():
                self._level = message
            case Hello():
                self._model = message.model
            case _:
                return
        self._changed = True

    def flush(self) -> None:
        if self._changed:
            self._changed = False
            self._screen.refresh()

    def close(self) -> None:
        self._screen.close()

    def compose(self, width: int, height: int) -> list[str]:
        """Rows that fit. A short terminal loses the older notes first, and then the last rows."""
        if not self._model:
            return []
        title = _labelled("page", self._host.page or "none")
        title.append((_DIM, f"  model {self._model}  Ctrl-C stops"))
        # list() copies in one step, so the note path can go on filing.
        below = [*map(_expectation_row, list(self._expectations.values()))]
        below += [*map(_chord_row, list(self._chords.values())), _BLANK]
        below += [*_setup_rows(self._setup), title]
        below += map(_level_row, filter(None, [self._level]))
        below += _status_rows(self._status, self._host.settings)

        room = min(max(height - len(below), 1), NOTES_SHOWN)
        notes = [_history_row(past, width) for past in list(self._history)[-room:]]
        notes = notes or [_labelled("", "no notes yet", _DIM)]
        rows = [_BLANK] * (room - len(notes)) + notes + below
        return [self._render(row, width) for row in rows[:height]]

    def _withdraw(self, voice: str | None) -> None:
        for past in reversed(self._history):
            if past.voice == voice:
                self._history.remove(past)
                return

    def _render(self, row: Row, width: int) -> str:
        rendered = ""
        for style, text in row:
            if not text.isprintable():
                text = printable(text)
            cells = cell_len(text)
            if cells > width:
                text = set_cell_size(text, width - 1) + "…" if width > 0 else ""
            rendered += f"\x1b[{style}m{text}\x1b[m" if style and self._colour else text
            width -= cells
        return rendered


def _history_row(past: Note | Reset, width: int) -> Row:
    if isinstance(past, Reset):
        return [(_DIM, lines.reset_text(past))]
    text, mark, bits = lines.note_text(past), lines.voice_mark(past.voice), past.surprisal
    cells = max(0, min(width - len(text) - len(mark), _BAR_CELLS))
    style = _CYAN if bits < _NOTABLE_BITS else _YELLOW if bits < _STARTLING_BITS else _MAGENTA
    if past.confidence < SURE:
        style = _DIM
    bar = _bar(bits / lines.FULL_BAR_BITS, cells)
    return [(_PLAIN, text), (style, bar.ljust(cells) if mark else bar), (_DIM, mark)]


def _bar(fraction: float, cells: int) -> str:
    whole, eighths = divmod(round(min(fraction, 1) * cells * 8), 8)
    return "█" * whole + _EIGHTHS[eighths].strip()


def _expectation_row(expectation: Expectation) -> Row:
    first, *others = (lines.likely_text(*guess) for guess in expectation.top(3))
    return [
        *_labelled("next", first, _BOLD),
        (_PLAIN, "".join(f"   {other}" for other in others)),
        (_DIM, f"   entropy {expectation.entropy:.2f} bits{lines.voice_mark(expectation.voice)}"),
    ]


def _chord_row(chord: Chord) -> Row:
    style = _MAGENTA if chord.rarity >= lines.RARE_BITS else _PLAIN
    return [
        *_labelled("chord", lines.chord_text(chord), style),
        (_DIM, "  then "),
        (_PLAIN, lines.next_chords_text(chord)),
        (_DIM, lines.voice_mark(chord.voice)),
    ]


def _level_row(level: Level) -> Row:
    bar = _bar(max(1 + level.peak / _METER_DECIBELS, 0), _METER_CELLS).ljust(_METER_CELLS)
    style = {"good": _CYAN, "silent": _YELLOW, "clipping": _MAGENTA}[level.state]
    state = "" if level.state == "good" else f"  {level.state}"
    return [*_labelled("sound", bar, style), (_PLAIN, f"{level.peak:5.0f} dB"), (style, state)]


def _setup_rows(setup: Setup) -> Iterator[Row]:
    if setup.mistake:
        yield _labelled("settings", f"not applied: {setup.mistake}", _MAGENTA)
    if setup.presets:
        choices = f"  of {', '.join(setup.presets)}"
        yield [*_labelled("preset", setup.preset or "none", _BOLD), (_DIM, choices)]


def _status_rows(status: Status, settings: Settings) -> Iterator[Row]:
    if status.playing:
        yield _labelled("playing", status.playing)
    for warning in status.warnings[-_PROBLEMS_SHOWN:]:
        yield _labelled("file", warning, _YELLOW)
    for name in status.waiting:
        yield _labelled("waiting", f"for an input named {name}", _YELLOW)
    for name, keys in (dict.fromkeys(status.inputs, 0) | status.arrived).items():
        yield _labelled("input", f"{_count(keys, 'key')} from {name}")
    if not (status.waiting or status.inputs or status.arrived):
        yield _labelled("input", "none yet")

    targets = [f"OSC to {target}" for target in settings.osc]
    targets += [f"MIDI to {settings.midi_out}"] * bool(settings.midi_out)
    targets += [_count(len(settings.mapping), "mapping")] * bool(settings.mapping)
    yield _labelled("output", ", ".join([_count(status.clients, "WebSocket client"), *targets]))
    latency = "not known yet" if status.latency is None else f"{status.latency * 1000:.2f} ms"
    yield _labelled("latency", latency + ", nothing dropped" * (not status.dropped))

    for label, counts in (("dropped", status.dropped), ("ignored", status.ignored)):
        for cause, count in counts.items():
            yield _labelled(label, f"{count:,}: {cause}", _YELLOW)
    for problem in status.problems[-_PROBLEMS_SHOWN:]:
        yield _labelled("problem", problem, _MAGENTA)


def _labelled(label: str, text: str, style: str = _PLAIN) -> Row:
    return [(_DIM, f"{label:>10}  "), (style, text)]


def _count(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
