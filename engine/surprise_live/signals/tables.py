"""The settings of a show's signals."""

from typing import Annotated

from msgspec import Meta

from surprise_live.scoring import Table
from surprise_live.settings import Number, Section, about

LARGEST = 1e30  # Within what OSC's float32 can carry. A larger value counts as unknown.
SIGNAL_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,47}"  # Fits a formula, an OSC address and a CSV heading.


class SignalTable(Table, kw_only=True):
    formula: str
    about: str = ""
    range: tuple[Number, Number] | None = None  # Its usual values, for meters and mappings.

    def __post_init__(self) -> None:
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("range must give its lower end first")


class SignalSettings(Section, frozen=True, kw_only=True):
    listen: Annotated[list[str], about("Add a listener's signals", "NAME")] = []
    send_signal: Annotated[
        list[str],
        about("Also send these of a listener's signals; * stands for any letters", "NAME"),
    ] = []
    signal_rate: Annotated[
        float,
        Meta(ge=0, le=1000),
        about("Send moving signals this often; 0 turns signals off", "HZ"),
    ] = 60
    fixed_scales: Annotated[bool, about("Do not adapt the signals' scales to the player")] = False
    signal: Annotated[
        dict[str, SignalTable], about("A signal of your own", "NAME", file_only=True)
    ] = {}
