"""The manual's reference tables, from the code. `python -m tests.reference` rewrites them."""

import re
from inspect import getdoc
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import get_args, get_type_hints

from msgspec import inspect

from surprise_live import addresses
from surprise_live.live.sections import default_text, fields, hints
from surprise_live.messages import Message
from surprise_plugins.listeners.sound.listener import FAMILIES
from surprise_plugins.listeners.sound.readouts import READOUTS

DOCS = Path(__file__).parents[1] / "docs"


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |\n" for row in lines)


def messages():
    parts = []
    for kind in get_args(Message):
        hints = get_type_hints(kind, include_extras=True).items()
        rows = [[f"`{name}`", hint.__metadata__[0].description] for name, hint in hints]
        heading = f"### `{kind.__struct_config__.tag}`\n\n{kind.__doc__}\n\n"
        parts.append(heading + table(["Field", "Meaning"], rows))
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
            formula = spec.formula[0].upper() + spec.formula[1:].replace(
                " * ", " \N{MULTIPLICATION SIGN} "
            )
            ends = f"{spec.low:,g} to {spec.high:,g} {spec.unit}".rstrip()
            yield [name, formula, ends, spec.source or "Ours"]

    headings = ["Channel", "Formula", "Range and unit", "Source"]
    return "\n".join(
        f"### {family.__name__}\n\n{getdoc(family)}\n\n{table(headings, rows(family))}"
        for family in FAMILIES
    )


def sound_readouts():
    rows = [[f"`{name}`", spec.formula.capitalize()] for name, spec in READOUTS.items()]
    return table(["Signal", "What it shows"], [row for row in rows if "`_" not in row[0]])


SECTIONS = {
    DOCS / "sound-channels.md": [sound_readouts, sound_channels],
    DOCS / "protocol.md": [osc_out, osc_in, messages],
    DOCS / "settings.md": [settings],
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
