"""The settings of the built-in outputs. `--help` imports this, so it imports nothing slow."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from surprise_live.errors import SurpriseError
from surprise_live.events import Byte, Channel
from surprise_live.scoring import Scoring, Table
from surprise_live.settings import (
    IS_PATH,
    Number,
    Parameter,
    Reader,
    Section,
    Settings,
    about,
    constraint,
)

MOST_SURPRISE = 8.0  # Bits: the top of the duet's knob and slider.

_SWITCH_WORDS = ("true", "false", "yes", "no", "on", "off")
# Printable ASCII, less the characters that OSC keeps for patterns.
_Address = Annotated[
    str,
    constraint(
        "an OSC address starts with / and has no spaces",
        pattern=r"\A/(?:(?![#*,?\[\]{}])[!-~]){1,255}\Z",
    ),
]


class OscSettings(Section, frozen=True, kw_only=True):
    osc: Annotated[list[str | int], about("Send OSC here", "[HOST:]PORT")] = []

    def is_on(self, settings: Settings) -> bool:
        return bool(self.osc)


class MidiOutSettings(Section, frozen=True, kw_only=True):
    midi_out: Annotated[
        str | None, about("Play what is heard on this MIDI output, on channel 1", "NAME")
    ] = None

    def is_on(self, settings: Settings) -> bool:
        return bool(self.midi_out)


class LogSettings(Section, frozen=True, kw_only=True):
    jsonl: Annotated[
        Annotated[str, IS_PATH] | None,
        about("Append every message to a file; - is standard output", "PATH"),
    ] = None

    def is_on(self, settings: Settings) -> bool:
        return bool(self.jsonl)

    def check(self, settings: Settings) -> None:
        record = settings.record
        if self.jsonl and record and Path(self.jsonl).resolve() == Path(record).resolve():
            raise SurpriseError(f"--record and --jsonl both name {record}; give each its own file")


class TerminalSettings(Section, frozen=True, kw_only=True):
    quiet: Annotated[bool, about("Print no notes")] = False

    def is_on(self, settings: Settings) -> bool:
        return not self.quiet and settings[LogSettings].jsonl != "-"


class PageSettings(Section, frozen=True, kw_only=True):
    port: Annotated[
        int,
        Meta(ge=0, le=65535),
        about("For the page and WebSocket; 0 picks a free one", "PORT", needs_restart=True),
    ] = 8765
    allow_origin: Annotated[list[str], about("Let pages from this origin connect", "ORIGIN")] = []
    open: Annotated[bool, about("Open the page in a browser", needs_restart=True)] = False

    def is_on(self, settings: Settings) -> bool:
        return True

    def basis(self, settings: Settings) -> object:
        return self.port


class MappingTable(Table, kw_only=True):
    signal: str
    voice: str | None = None

    address: _Address | None = None
    osc: str | int | None = None
    type: Literal["float", "int"] = "float"

    controller: Byte | None = None
    midi: str | None = None
    channel: Channel = 1

    input: tuple[Number, Number] | None = None  # None for the signal's own range.
    range: tuple[Number, Number] | None = None
    curve: Annotated[float, Meta(ge=0.01, le=100)] = 1
    smoothing: Annotated[float, Meta(ge=0, le=600)] = 0
    rest: Number | None = None  # Sent as the mapping ends. None for the first end of `range`.

    def __post_init__(self) -> None:
        if (self.address is None) == (self.controller is None):
            raise ValueError("give either an OSC address or a MIDI controller")
        if (self.osc if self.address is None else self.midi) is not None:
            raise ValueError("osc goes with an address, and midi with a controller")
        if self.input and self.input[0] == self.input[1]:
            raise ValueError("input needs two different ends")
        values = *(self.range or ()), self.rest or 0
        if self.controller is not None and not all(0 <= value <= 127 for value in values):
            raise ValueError("a controller's range and rest must lie from 0 to 127")

    @property
    def place(self) -> str:
        return self.address or f"controller {self.controller}, channel {self.channel}"


class MappingSettings(Section, frozen=True, kw_only=True):
    mapping: Annotated[
        list[MappingTable],
        about("Send a signal to an OSC address or a MIDI controller", file_only=True),
    ] = []

    def is_on(self, settings: Settings) -> bool:
        return bool(self.mapping) or any("mapping" in keys for keys in settings.preset.values())

    def basis(self, settings: Settings) -> object:
        return None

    def check(self, settings: Settings) -> None:
        for table in self.mapping:
            settings[Scoring].check_voice(table.voice, "mapping")

    def readers(self) -> Iterator[Reader]:
        return (Reader(table.signal, table.place) for table in self.mapping)


class DuetSettings(Section, frozen=True, kw_only=True):
    duet: Annotated[
        bool | str,
        about(
            "Answer each phrase, on this MIDI output or else on midi_out or a virtual port",
            "[PORT]",
        ),
    ] = False
    duet_alone: Annotated[bool, about("The duet plays on whenever you are not playing")] = False
    duet_channel: Annotated[Channel, about("The duet's MIDI channel", "N")] = 1
    duet_pause: Annotated[
        Annotated[float, Meta(ge=0.1, le=60)] | None,
        about("The rest that ends a phrase", "SECONDS", default="follows your pace"),
    ] = None
    surprise: Annotated[
        float, Meta(ge=0, le=MOST_SURPRISE), about("The duet's target, from 0 to 8", "BITS")
    ] = 3.0
    surprise_controller: Annotated[
        Byte | None, about("The knob that sets the duet's target", "CC")
    ] = None
    style: Annotated[
        str | None, about("Lean the duet to folk, classical, jazz, pop or hymn", "NAME")
    ] = None
    generator: Annotated[str, about("The plugin that chooses the duet's notes", "NAME")] = "steered"

    def __post_init__(self) -> None:
        if isinstance(self.duet, str) and self.duet.strip().lower() in _SWITCH_WORDS:
            raise ValueError(
                f"duet would look for a MIDI output named {self.duet!r}; "
                "write true or false without quotes"
            )

    @property
    def is_playing(self) -> bool:
        return self.duet is not False or self.duet_alone

    def is_on(self, settings: Settings) -> bool:
        """It stays between songs, silent, so that a synth stays connected to its port."""
        presets = settings.preset.values()
        return self.is_playing or any(keys.keys() & {"duet", "duet_alone"} for keys in presets)

    def basis(self, settings: Settings) -> object:
        return None

    def advice(self, settings: Settings) -> str | None:
        if not self.is_on(settings) and (self.style or self.surprise_controller is not None):
            return "--style and --surprise-controller do nothing without --duet"
        return None

    def parameters(self) -> Mapping[str, Parameter]:
        refusal = None if self.is_playing else "there is no duet to steer; start one with --duet"
        return {"surprise": Parameter(0, MOST_SURPRISE, self.surprise_controller, refusal)}
