"""The manual's reference tables, from the code. `python -m tests.reference` rewrites them."""

import math
import re
from inspect import getdoc, isfunction
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import get_args, get_type_hints

from msgspec import inspect

import surprise_live
from surprise_live import addresses, limits, mailbox, plugins
from surprise_live.cli import dispatch
from surprise_live.live.editor import MOST_EDITS
from surprise_live.live.sections import default_text, fields, hints
from surprise_live.messages import Message, Note
from surprise_live.signals.channels import CHANNELS
from surprise_live.signals.formula import LONGEST_FORMULA
from surprise_live.signals.functions import FUNCTIONS
from surprise_live.signals.operators import OPERATORS, WINDOW_SAMPLES
from surprise_live.signals.plan import MOST_SIGNALS
from surprise_live.signals.ready_made import UNSENT, ready_made
from surprise_live.sources.note_table import _HEADINGS
from surprise_plugins.listeners.sound.listener import FAMILIES
from surprise_plugins.listeners.sound.readouts import READOUTS
from surprise_plugins.outputs.websocket.editor import MOST_MAPPINGS

DOCS = Path(__file__).parents[1] / "docs"


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |\n" for row in lines)


def cell(text):
    text = text[0].upper() + text[1:].removesuffix(".")
    return text.replace(" * ", " \N{MULTIPLICATION SIGN} ")


def summary(described):
    return cell(getdoc(described).splitlines()[0])


def commands():
    rows = [
        [f"`{name}`", summary(command.callback)]
        for name, command in dispatch.commands().commands.items()
    ]
    return table(["Command", "Job"], rows)


def messages():
    """A field that means the same in most messages is only named, and the page explains it once."""

    def meanings(kind):
        hints = get_type_hints(kind, include_extras=True).items()
        return {name: hint.__metadata__[0].description for name, hint in hints}

    common, parts = {(name, meanings(Note)[name]) for name in ("time", "voice")}, []
    for kind in get_args(Message):
        every = meanings(kind).items()
        rows = [[f"`{name}`", meaning] for name, meaning in every if (name, meaning) not in common]
        named = " and ".join(f"`{name}`" for name, meaning in every if (name, meaning) in common)
        text = kind.__doc__ + f" It has {named}." * bool(named)
        parts.append(f"### `{kind.__struct_config__.tag}`\n\n{text}\n")
        parts += [table(["Field", "Meaning"], rows)] * bool(rows)
    return "\n".join(parts)


def osc_row(address, prefix=""):
    def describe(argument):
        ends = "" if argument.high is None else f"{argument.low:g} to {argument.high:g}"
        details = " ".join(filter(None, [ends, "bits" * (argument.unit == "bits")]))
        return argument.name + f" ({details})" * bool(details)

    types = "".join(argument.type for argument in address.arguments)
    times = f"{address.repeats} " * (address.repeats > 1)
    arguments = ", ".join(map(describe, address.arguments))
    return [f"`{prefix}{address.path}`", f"{times}`{types}`", arguments, address.about]


def osc_out():
    own = [*addresses.VOICE_OUT, addresses.signal_address("NAME")]
    rows = [*(osc_row(each, addresses.prefix(None)) for each in own), osc_row(addresses.DUET_NOTE)]
    return table(["Address", "Types", "Arguments", "Meaning"], rows)


def osc_in():
    return table(["Address", "Types", "Arguments", "Meaning"], map(osc_row, addresses.INPUTS))


def settings():
    def row(key, field):
        facts, shape = hints(field), field.type.type
        flag = facts["flag"] or f"--{key.replace('_', '-')}"
        option = (
            "" if facts["file_only"] else f"`{' '.join(filter(None, [flag, facts['metavar']]))}`"
        )
        is_tables = isinstance(getattr(shape, "item_type", None), inspect.StructType)
        name = f"[[{key}]]" if is_tables else key
        name = f"[{key}.NAME]" if isinstance(shape, inspect.DictType) else name
        default = default_text(field) or ("false" if field.default is False else "none")
        restart = "; needs a restart" * facts["needs_restart"]
        return [f"`{name}`", option, default, facts["description"] + restart]

    return table(["Key", "Option", "Default", "Meaning"], [row(*item) for item in fields().items()])


def sound_channels():
    def rows(family):
        """Channels that differ only in their number share a row."""
        for spec, group in groupby(family.channels.items(), key=itemgetter(1)):
            first, *others = (f"`sound_{name}`" for name, _ in group)
            name = " to ".join([first, *others[-1:]]) + " (sent)" * spec.is_sent
            ends = f"{spec.low:,g} to {spec.high:,g} {spec.unit}".rstrip()
            yield [name, cell(spec.formula), ends, spec.source or "Ours"]

    headings = ["Channel", "Formula", "Range and unit", "Source"]
    return "\n".join(
        f"### {family.__name__}\n\n{getdoc(family)}\n\n{table(headings, rows(family))}"
        for family in FAMILIES
    )


def sound_readouts():
    rows = [[f"`{name}`", cell(spec.formula)] for name, spec in READOUTS.items()]
    return table(["Signal", "What it shows"], [row for row in rows if "`_" not in row[0]])


def ready_made_signals():
    rows = [
        [f"`{name}`", signal.about]
        for name, signal in ready_made().items()
        if not name.startswith("_") and name not in UNSENT
    ]
    return table(["Signal", "What it shows"], rows)


def channels():
    signals = ready_made()
    unsent = {name: (*signals[name].range, signals[name].about) for name in sorted(UNSENT)}
    rows = [
        [f"`{name}`", clock, f"{low:g} to {high:g}", about]
        for clock, own in (CHANNELS | {"notes": CHANNELS["notes"] | unsent}).items()
        for name, (low, high, about) in own.items()
    ]
    return table(["Channel", "Clock", "Range", "Meaning"], rows)


def operators():
    def row(name, kind):
        empty = kind(horizon=1).value(0)
        return [f"`{name}`", summary(kind), "Unknown" if math.isnan(empty) else f"{empty:g}"]

    rows = [row(name, kind) for name, (kind, _) in OPERATORS.items()]
    return table(["Operator", "Result", "With no samples"], rows)


def functions():
    rows, usual = [], []
    for calculate, usage, *_ in FUNCTIONS.values():
        usage = f"`{usage}`".replace(" or ", "`, `")
        if isfunction(calculate) and calculate.__doc__:
            rows.append([usage, summary(calculate)])
        else:
            usual.append(usage)
    return table(["Function", "Result"], [*rows, [", ".join(usual), "As usual"]])


def listener_signals(listener):
    """Signals that differ only in their number share a row."""
    given = {n: s for n, s in plugins.load("listener", listener).signals.items() if not s.derived}
    rows = []
    for _, group in groupby(given, key=lambda name: name.rstrip("0123456789")):
        first, *others = group
        spec, name = given[first], " to ".join(f"`{name}`" for name in [first, *others[-1:]])
        meaning = cell(spec.formula) + ", and so on" * bool(others)
        rows.append(
            [name, meaning, f"{spec.low:,g} to {spec.high:,g}", cell(spec.source or "ours")]
        )
    return table(["Signal", "Meaning", "Range", "Source"], rows)


def key_signals():
    return listener_signals("key")


def familiarity_signals():
    return listener_signals("familiarity")


def consonance_signals():
    return listener_signals("consonance")


def note_list_headings():
    rows = [[f"`{name}`" for name in words.split()] for words in _HEADINGS.values()]
    return table(["Column", "Other headings"], [[first, ", ".join(rest)] for first, *rest in rows])


def bounds():
    def size(count):
        return f"{count // limits.MEGABYTE:,} MB"

    file, (slowest, fastest) = size(limits.FILE_BYTES), limits.SOUND_RATES
    rates = f"{slowest:,} to {fastest:,} Hz"
    rows = {
        "A MIDI file": f"{file}, {limits.FILE_NOTES:,} notes, {limits.FILE_TRACKS:,} tracks",
        "A score, unpacked, or a note list": file,
        "A file of sound": f"{limits.SOUND_HOURS} hours, at {rates}",
        "Any file through a pipe": file,
        "Frames of one file": f"{limits.FILE_FRAMES:,}",
        "A recording": size(limits.RECORDING_BYTES),
        "A zip, unpacked": f"{size(limits.ZIP_BYTES)}, {limits.ZIP_MEMBERS:,} files of music",
        "A model file": size(limits.MODEL_BYTES),
        "A settings file": size(limits.SETTINGS_BYTES),
        "A show's own formulas": f"{MOST_SIGNALS}, of {LONGEST_FORMULA:,} characters each",
        "The mapping editor": f"{MOST_MAPPINGS} mappings, {MOST_EDITS} unsaved tables",
        "A file dropped on the page": size(limits.UPLOAD_BYTES),
        "A WebSocket message": size(limits.MESSAGE_BYTES),
        "WebSocket clients": f"{limits.CLIENTS}",
        "Notes from one input": f"{limits.NOTES_PER_SECOND:,} a second; the rest are dropped",
        "An output's mailbox": f"{mailbox.CAPACITY:,} messages; the rest are dropped",
        "A temporal request's window": f"The last {WINDOW_SAMPLES:,} notes, chords or keys",
    }
    return table(["What", "Limit"], rows.items())


def formats():
    def version(module):
        """Read as text, since a checkpoint's module imports torch."""
        source = (Path(surprise_live.__file__).parent / module).read_text("utf-8")
        return re.search(r"^\w*VERSION = (\d+)", source, re.M)[1]

    homes = {
        "Model file, or a `familiarity` memory: safetensors, with JSON details": "model/store.py",
        "Recording": "take.py",
        "Settings file": "live/settings_file.py",
        "Training checkpoint": "training/checkpoint.py",
        "WebSocket and JSON Lines messages": "messages.py",
    }
    rows = [[name, version(module), f"`{module}`"] for name, module in homes.items()]
    return table(["Format", "Version", "Defined in"], rows)


SECTIONS = {
    DOCS / "architecture.md": [formats],
    DOCS / "limits.md": [bounds],
    DOCS / "listeners.md": [key_signals, familiarity_signals, consonance_signals],
    DOCS / "protocol.md": [osc_out, osc_in, messages],
    DOCS / "scores.md": [note_list_headings],
    DOCS / "settings.md": [settings],
    DOCS / "signals.md": [ready_made_signals, channels, operators, functions],
    DOCS / "sound-channels.md": [sound_readouts, sound_channels],
    DOCS / "terms.md": [commands],
}


def up_to_date(page):
    text = page.read_text("utf-8")
    for write in SECTIONS[page]:
        mark = f"<!-- {write.__name__}: written by `python -m tests.reference` -->\n"
        before, after = re.fullmatch(
            rf"(.*{re.escape(mark)}).*?(<!-- end -->.*)", text, re.S
        ).groups()
        text = f"{before}\n{write()}\n{after}"
    return text


if __name__ == "__main__":
    for page in SECTIONS:
        page.write_text(up_to_date(page), "utf-8")
