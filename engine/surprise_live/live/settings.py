"""Every setting of a show. Options override the settings file, which overrides a recording's."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, inspect

from surprise_live.errors import SurpriseError, reason, suggest
from surprise_live.events import Byte, Channel, semitones_above_c
from surprise_live.scoring import Scoring
from surprise_live.signals.tables import MappingTable, SignalTable

FORMAT_VERSION = 1
LOOPBACK = "127.0.0.1"
MOST_SURPRISE = 8.0  # Bits: the top of the duet's knob and slider.

Shape = TypeVar("Shape")


class Settings(Scoring, kw_only=True):
    version: Annotated[int, Meta(ge=1)] = FORMAT_VERSION

    input: list[str] = []
    midi_api: Literal["alsa", "jack", "coremidi", "winmm"] | None = None
    osc_in: Annotated[int, Meta(ge=1, le=65535)] | None = None

    osc: list[str | int] = []
    midi_out: str | None = None
    jsonl: str | None = None
    record: str | None = None
    overwrite: bool = False
    quiet: bool = False
    open: bool = False
    output: list[str] = []
    plugin: dict[str, dict[str, Any]] = {}  # Each plugin checks its own table, with `convert`.

    listen: list[str] = []
    signal_rate: Annotated[float, Meta(ge=0, le=1000)] = 60
    signal: dict[str, SignalTable] = {}
    mapping: list[MappingTable] = []

    duet: bool | str = False  # A string names its MIDI output.
    duet_alone: bool = False
    duet_channel: Channel = 1
    duet_pause: Annotated[float, Meta(ge=0.1, le=60)] | None = None
    surprise: Annotated[float, Meta(ge=0, le=MOST_SURPRISE)] = 3.0
    surprise_controller: Byte | None = None
    style: str | None = None
    generator: str = "steered"

    host: str = LOOPBACK
    port: Annotated[int, Meta(ge=0, le=65535)] = 8765
    allow_origin: list[str] = []
    token: Annotated[str, Meta(min_length=1)] | None = None

    def address(self) -> str:
        """Where this machine reaches the server, as it goes in a URL."""
        host = {"0.0.0.0": LOOPBACK, "": LOOPBACK, "::": "::1"}.get(self.host, self.host)
        return f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"

    def has_duet(self) -> bool:
        return self.duet is not False or self.duet_alone

    def check_voice(self, name: str | None, where: str) -> None:
        names = [rule.name for rule in self.voice]
        if name is not None and name not in names:
            remedy = suggest(name, names) if names else "define it, or leave it out"
            raise SurpriseError(f"{where}: there is no voice {name!r}; {remedy}")

    def outputs(self) -> list[str]:
        """The output plugins that these settings call for, most urgent first."""
        wanted = {
            "osc": self.osc,
            "websocket": True,
            "mapping": self.mapping,
            "midi": self.midi_out,
            "jsonl": self.jsonl,
            "terminal": not self.quiet and self.jsonl != "-",
        }
        return list(dict.fromkeys([name for name, on in wanted.items() if on] + self.output))


def resolve(
    options: Mapping[str, Any], config: Path | None = None, recorded: Scoring | None = None
) -> Settings:
    layers = msgspec.to_builtins(recorded) if recorded else {}
    if config:
        layers |= _read_file(config)
    return convert(layers | dict(options), Settings, "options")


def convert(table: Any, shape: type[Shape], where: str) -> Shape:
    """Check a table as people type it against `shape`. An error names the key and the remedy."""
    try:
        return msgspec.convert(_tidy(table, inspect.type_info(shape), where), shape, strict=False)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
        key = f"{path.rstrip('`')}: " if path else ""
        problem = problem.replace("`", "").replace("Object missing required field", "missing")
        if "matching regex" in problem and key.endswith("address: "):
            problem = "an OSC address starts with / and has no spaces"
        elif "matching regex" in problem:
            problem = "a name is a letter, then up to 31 letters, digits, - or _"
        raise SurpriseError(
            f"{where}: {key}{problem[0].lower()}{problem[1:]}; correct that setting"
        ) from error


def _read_file(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise SurpriseError(f"{path} is not UTF-8 text; save it again as UTF-8") from error
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise SurpriseError(f"cannot read {path}: {reason(error)}; correct the file") from error
    version = table.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SurpriseError(f"{path} is for a newer surprise-live; upgrade to use it")
    convert(table, Settings, str(path))  # Alone, so that a fault is blamed on the file.
    table = _tidy(table, inspect.type_info(Settings), str(path))
    _anchor_paths(table, path.parent)
    return dict(table)


def _anchor_paths(table: dict[str, Any], folder: Path) -> None:
    """A show's folder can move, so its paths count from there. A plugin's are `load` and `save`."""
    places = [(table, key) for key in ("jsonl", "record", "model")]
    places += [(each, key) for each in table.get("plugin", {}).values() for key in ("load", "save")]
    for holder, key in places:
        if isinstance(holder.get(key), str) and holder[key] != "-":
            # Joined as text, which keeps the final slash that marks a folder.
            path = os.path.join(folder, os.path.expanduser(holder[key]))  # noqa: PTH111, PTH118
            if key != "model" or Path(path).is_file():  # A model may be a name instead.
                holder[key] = path


def _tidy(value: Any, shape: inspect.Type, where: str) -> Any:
    """Allow hyphens in keys, one value in place of a list, and key ranges such as "C4-C6"."""
    match shape, value:
        case inspect.Metadata(), _:
            return _tidy(value, shape.type, where)
        case inspect.ListType(), list() | tuple():
            return [_tidy(item, shape.item_type, where) for item in value]
        case inspect.ListType(), _:
            return [_tidy(value, shape.item_type, where)]
        case inspect.DictType(), dict():
            return {key: _tidy(item, shape.value_type, where) for key, item in value.items()}
        case inspect.StructType(), dict():
            return _tidy_table(value, shape, where)
    return value


def _tidy_table(table: dict[str, Any], shape: inspect.StructType, where: str) -> dict[str, Any]:
    fields = {field.encode_name: field.type for field in shape.fields}
    tidied = {}
    for typed, item in table.items():
        key = typed.replace("-", "_")
        if key in tidied:
            raise SurpriseError(f"{where}: {key!r} is set twice; keep one spelling")
        if key not in fields and key in Settings.__struct_fields__:
            raise SurpriseError(f"{where}: {typed!r} belongs at the top, above the first [table]")
        if key not in fields:
            raise SurpriseError(f"{where}: unknown key {typed!r}; {suggest(key, fields)}")
        is_range = key == "keys" and isinstance(item, str)
        tidied[key] = _key_range(item, where) if is_range else _tidy(item, fields[key], where)
    return tidied


def _key_range(text: str, where: str) -> list[int]:
    key = r"(\d+|[A-G][#b]?(?:-1|\d))"
    ends = re.fullmatch(rf"\s*{key}\s*[-:]\s*{key}\s*", text, re.IGNORECASE)
    if not ends:
        raise SurpriseError(f"{where}: {text!r} is not a key range; write it as 60-84 or C4-C6")
    return [_pitch(end) for end in ends.groups()]


def _pitch(key: str) -> int:
    if key.isdecimal():
        return int(key)
    accidental = key[1].lower() if key[1] in "#bB" else ""
    octave = int(key[1 + len(accidental) :])
    return semitones_above_c(key[0], accidental) + 12 * (octave + 1)
