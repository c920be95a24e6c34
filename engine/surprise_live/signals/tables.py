"""The `[signal.NAME]` and `[[mapping]]` tables of a show file."""

from typing import Annotated, Literal

from msgspec import Meta

from surprise_live.events import Byte, Channel
from surprise_live.scoring import Table

LARGEST = 1e30  # Within what OSC's float32 can carry. A larger value counts as unknown.
Number = Annotated[float, Meta(ge=-1e9, le=1e9)]  # Within int32; a bound also refuses nan.
SIGNAL_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,47}"  # Fits a formula, an OSC address and a CSV heading.
# Printable ASCII, less the characters that OSC keeps for patterns.
Address = Annotated[str, Meta(pattern=r"\A/(?:(?![#*,?\[\]{}])[!-~]){1,255}\Z")]


class SignalTable(Table, kw_only=True):
    formula: str
    about: str = ""


class MappingTable(Table, kw_only=True):
    signal: str
    voice: str | None = None

    address: Address | None = None
    osc: str | int | None = None
    type: Literal["float", "int"] = "float"

    controller: Byte | None = None
    midi: str | None = None
    channel: Channel = 1

    input: tuple[Number, Number] = (0, 1)
    range: tuple[Number, Number] | None = None
    curve: Annotated[float, Meta(ge=0.01, le=100)] = 1
    smoothing: Annotated[float, Meta(ge=0, le=600)] = 0

    def __post_init__(self) -> None:
        if (self.address is None) == (self.controller is None):
            raise ValueError("give either an OSC address or a MIDI controller")
        if (self.osc if self.address is None else self.midi) is not None:
            raise ValueError("osc goes with an address, and midi with a controller")
        if self.input[0] == self.input[1]:
            raise ValueError("input needs two different ends")
        if self.controller is not None and not all(0 <= end <= 127 for end in self.range or ()):
            raise ValueError("a controller's range must lie from 0 to 127")
