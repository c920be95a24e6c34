"""Options shared between commands. Each has the name of the setting that it overrides."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click import option

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FILE = click.Path(path_type=Path, readable=False)


class Number(click.FloatRange):
    """click's own range lets "nan" through."""

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        number = float(super().convert(value, param, ctx))
        if not math.isfinite(number):
            self.fail(f"{value!r} is not a finite number.", param, ctx)
        return number


POSITIVE = Number(0, min_open=True)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Only what was typed, so that the rest can come from a settings file."""
    return {
        name: value
        for name, value in options.items()
        if value is not None and value is not False and value != ()
    }


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _voices(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> Any:
    return tuple(map(_voice, texts))


def _voice(text: str) -> dict[str, Any]:
    name, _, rules = text.partition(":")
    table: dict[str, Any] = {"name": name}
    for rule in filter(None, re.split(r",(?=\s*\w+=)", rules)):
        key, _, value = (part.strip() for part in rule.partition("="))
        if key in ("channel", "channels"):
            table.setdefault("channels", []).extend(value.split(","))
        else:
            table[key] = value
    return table


midi_api = option(
    "--midi-api",
    type=click.Choice(["alsa", "jack", "coremidi", "winmm"], case_sensitive=False),
    help="The MIDI system.  [default: the first that runs]",
)
overwrite = option("--overwrite", is_flag=True, help="Replace the output file if it exists.")
listen = option(
    "--listen",
    multiple=True,
    metavar="NAME",
    help="Add a listener's signals, such as key or consonance (repeatable).",
)
track = option("--track", metavar="NUMBER|NAME", help="Take one track of a MIDI file.")

model = option("--model", metavar="NAME|FILE", help="The predictor.  [default: lstm]")

scoring = together(
    option("--config", type=FILE, help="A TOML file of settings; options override it."),
    option("--all-notes", is_flag=True, help="Score every pitched note, with no melody tracking."),
    option(
        "--silence",
        type=Number(0),
        metavar="SECONDS",
        help="Reset after this long; 0 is never.  [default: 10]",
    ),
    option(
        "--channel",
        "channels",
        type=click.IntRange(1, 16),
        multiple=True,
        help="Hear only this channel (repeatable).",
    ),
    option("--keys", metavar="LOW-HIGH", help="Hear only these keys, such as 60-84 or C4-C6."),
    option(
        "--voice",
        multiple=True,
        callback=_voices,
        metavar="NAME:RULES",
        help="A named player, such as lead:channel=1,keys=C4-C8,port=nord (repeatable).",
    ),
    option("--keep-drums", is_flag=True, help="Hear channel 10 as pitches."),
    option(
        "--reset-controller",
        type=click.IntRange(0, 127),
        metavar="CC",
        help="Reset when this controller is pressed.",
    ),
)

duet = together(
    option(
        "--duet",
        is_flag=False,
        flag_value="",
        metavar="[PORT]",
        help="Answer each phrase on this MIDI output.  [default: --midi-out, or a virtual port]",
    ),
    option("--duet-alone", is_flag=True, help="The duet plays on whenever you are not playing."),
    option(
        "--duet-channel",
        type=click.IntRange(1, 16),
        metavar="N",
        help="The duet's MIDI channel.  [default: 1]",
    ),
    option(
        "--duet-pause",
        metavar="SECONDS",
        help="The rest that ends a phrase.  [default: follows your pace]",
    ),
    option("--surprise", metavar="BITS", help="The duet's target, from 0 to 8.  [default: 3]"),
    option(
        "--surprise-controller",
        type=click.IntRange(0, 127),
        metavar="CC",
        help="The knob that sets the duet's target.",
    ),
    option("--style", metavar="NAME", help="Lean the duet to folk, classical, jazz, pop or hymn."),
)

show = together(
    option(
        "--input",
        multiple=True,
        metavar="NAME",
        help="A MIDI input, by any part of its name (repeatable).",
    ),
    midi_api,
    option("--osc", multiple=True, metavar="[HOST:]PORT", help="Send OSC here (repeatable)."),
    option("--osc-in", type=click.IntRange(1, 65535), metavar="PORT", help="Take notes over OSC."),
    option("--midi-out", metavar="NAME", help="Play what is heard on this MIDI output."),
    duet,
    option("--jsonl", metavar="PATH", help="Append every message to a file; - is standard output."),
    option("--record", metavar="PATH", help="Record the take, to a file or into a folder."),
    overwrite,
    option("--output", multiple=True, metavar="NAME", help="Add an output plugin (repeatable)."),
    listen,
    option(
        "--signal-rate",
        type=Number(0, 1000),
        metavar="HZ",
        help="Send moving signals this often; 0 turns signals off.  [default: 60]",
    ),
    option("--quiet", is_flag=True, help="Print no notes."),
    option(
        "--port",
        type=click.IntRange(0, 65535),
        help="For the page and WebSocket; 0 picks a free one.  [default: 8765]",
    ),
    option(
        "--host", metavar="ADDRESS", help="0.0.0.0 lets other machines watch.  [default: 127.0.0.1]"
    ),
    option("--token", help="What other machines need in order to play.  [default: a new one]"),
    option(
        "--allow-origin",
        multiple=True,
        metavar="ORIGIN",
        help="Let pages from this origin connect (repeatable).",
    ),
    option("--open", is_flag=True, help="Open the page in a browser."),
    model,
    scoring,
)
