"""The settings that decide a note's values. A recording carries them, so that it replays alike."""

from typing import Annotated

from msgspec import Meta, Struct

from surprise_live.events import Byte, Channel
from surprise_live.messages import DUET_VOICE
from surprise_live.midi.decoder import GENERAL_MIDI_DRUMS

# Safe inside an OSC address, a CSS class and a CSV cell.
Name = Annotated[str, Meta(pattern=r"\A[A-Za-z][A-Za-z0-9_-]{0,31}\Z")]


class Table(Struct, forbid_unknown_fields=True, kw_only=True):
    """A table of a settings file."""


class Selection(Table, kw_only=True):
    channels: list[Channel] = []  # Empty for all.
    keys: tuple[Byte, Byte] = (0, 127)  # The lowest and the highest.

    def __post_init__(self) -> None:
        if self.keys[0] > self.keys[1]:
            raise ValueError("keys must give the lowest pitch first")

    def has_channel(self, channel: int) -> bool:
        return not self.channels or channel in self.channels

    def has_key(self, pitch: int) -> bool:
        return self.keys[0] <= pitch <= self.keys[1]


class VoiceRule(Selection, kw_only=True):
    """The notes that belong to one named voice."""

    name: Name
    port: str = ""  # Any part of a port's name, in any letter case.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name == DUET_VOICE:
            raise ValueError(f"the name {DUET_VOICE!r} is kept for the notes of --duet")

    def hears(self, port: str, channel: int) -> bool:
        return self.has_channel(channel) and self.port.casefold() in port.casefold()


class Scoring(Selection, kw_only=True):
    model: str = "lstm"
    silence: Annotated[float, Meta(ge=0, le=1e9)] = 10.0
    all_notes: bool = False
    keep_drums: bool = False
    reset_controller: Byte | None = None
    voice: list[VoiceRule] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        if len({rule.name for rule in self.voice}) < len(self.voice):
            raise ValueError("each voice needs a name of its own")
        # Whoever asks for that channel by number means to hear it.
        self.keep_drums |= any(GENERAL_MIDI_DRUMS in part.channels for part in (self, *self.voice))
