"""Options shared between commands. Each has the name of the setting that it overrides."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click import option
from msgspec import inspect

from surprise_live.live.sections import default_text, fields, hints
from surprise_live.scoring import Scoring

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


def of_settings(*keys: str) -> Decorator:
    """An option for each of these settings, made from its description."""
    return together(*(_option(fields()[key]) for key in keys))


def _option(field: inspect.Field) -> Decorator:
    facts, shape = hints(field), _bare(field.type)
    names = facts.get("flag") or f"--{field.name.replace('_', '-')}", field.name
    is_list = isinstance(shape, inspect.ListType)
    text = facts.get("description", "") + " (repeatable)" * is_list + "."
    if isinstance(shape, inspect.BoolType):
        return option(*names, is_flag=True, help=text)
    if default := default_text(field):
        text += f"  [default: {default}]"
    how: dict[str, Any] = {"help": text, "metavar": facts.get("metavar"), "multiple": is_list}
    if isinstance(shape, inspect.ListType):
        shape = _bare(shape.item_type)
    if isinstance(shape, inspect.UnionType) and isinstance(shape.types[0], inspect.BoolType):
        how |= {"is_flag": False, "flag_value": ""}  # A switch that may also take a value.
    if parse := facts.get("from_option"):
        how["callback"] = lambda _context, _option, texts: tuple(map(parse, texts))
    return option(*names, type=_click_type(shape), **how)


def _bare(shape: inspect.Type) -> inspect.Type:
    match shape:
        case inspect.Metadata(type=inner) | inspect.UnionType(types=(inner, inspect.NoneType())):
            return _bare(inner)
    return shape


def _click_type(shape: inspect.Type) -> Any:
    """Checked by click too, so that a mistake is blamed on the option as it was typed."""
    match shape:
        case inspect.IntType():
            return click.IntRange(shape.ge, shape.le)
        case inspect.FloatType():
            return Number(shape.ge, shape.le)
        case inspect.LiteralType():
            return click.Choice(shape.values, case_sensitive=False)
    return str


config = option("--config", type=FILE, help="A TOML file of settings; options override it.")
overwrite = option("--overwrite", is_flag=True, help="Replace the output file if it exists.")
track = option(
    "--track", multiple=True, metavar="NUMBER|NAME", help="Take this track or part (repeatable)."
)
midi_api, model = of_settings("midi_api"), of_settings("model")
listen, sound = of_settings("listen", "fixed_scales"), of_settings("instrument", "audio_channel")
scoring = together(
    config, of_settings(*(key for key in fields(Scoring) if key != "model"), "first_preset")
)
show = together(
    config,
    of_settings(*(key for key, field in fields().items() if not hints(field).get("file_only"))),
)
