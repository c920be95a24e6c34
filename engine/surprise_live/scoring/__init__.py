"""From keys to surprisal. Nothing here does I/O or reads a clock once its models are loaded.

This module holds the settings that decide the values. A recording carries them, so that it replays
alike.
"""

import re
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, to_builtins
from msgspec.structs import force_setattr

from surprise_live.errors import SurpriseError, suggest
from surprise_live.events import DUET_VOICE, Byte, Channel, NoteOn
from surprise_live.midi.decoder import GENERAL_MIDI_DRUMS
from surprise_live.settings import IS_PATH_OR_NAME, KeyRange, Name, Section, about

SILENCE_SECONDS = 60.0  # Longer than a singer rests within a song.
DEFAULT_HARMONY, NO_HARMONY = "harmony", "off"


class Table(Struct, forbid_unknown_fields=True, kw_only=True):
    """A table of a settings file, such as a plugin's own."""


class Selection(Section, frozen=True, kw_only=True):
    channels: Annotated[
        list[Channel], about("Hear only this channel", "N", flag="--channel", default="all")
    ] = []
    keys: Annotated[
        KeyRange, about("Hear only these keys, such as 60-84 or C4-C6", "LOW-HIGH", default="all")
    ] = (0, 127)

    def __post_init__(self) -> None:
        if self.keys[0] > self.keys[1]:
            raise ValueError("keys must give the lowest pitch first")

    def has_channel(self, channel: int) -> bool:
        return not self.channels or channel in self.channels

    def has_key(self, pitch: int) -> bool:
        return self.keys[0] <= pitch <= self.keys[1]


class VoiceRule(Selection, frozen=True, kw_only=True):
    """The notes that belong to one named voice."""

    name: Name
    port: str = ""  # Any part of a port's name, in any letter case.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name == DUET_VOICE:
            raise ValueError(f"the name {DUET_VOICE!r} is kept for the notes of --duet")

    def hears(self, port: str, channel: int) -> bool:
        return self.has_channel(channel) and self.port.casefold() in port.casefold()


def _voice_table(text: str) -> dict[str, Any]:
    name, _, rules = text.partition(":")
    table: dict[str, Any] = {"name": name}
    for rule in filter(None, re.split(r",(?=\s*\w+=)", rules)):
        key, _, value = (part.strip() for part in rule.partition("="))
        if key in ("channel", "channels"):
            table.setdefault("channels", []).extend(value.split(","))
        else:
            table[key] = value
    return table


class Scoring(Selection, frozen=True, kw_only=True):
    model: Annotated[str, IS_PATH_OR_NAME, about("The melody's predictor", "NAME|FILE")] = "lstm"
    harmony: Annotated[
        str, IS_PATH_OR_NAME, about("The model of every key and chord", f"NAME|FILE|{NO_HARMONY}")
    ] = DEFAULT_HARMONY
    silence: Annotated[
        float, Meta(ge=0, le=1e9), about("Reset after this long; 0 is never", "SECONDS")
    ] = SILENCE_SECONDS
    all_notes: Annotated[bool, about("Take every note for melody")] = False
    keep_drums: Annotated[bool, about("Hear drums as pitches")] = False
    reset_controller: Annotated[
        Byte | None, about("Reset every voice when this controller is pressed", "CC")
    ] = None
    voice: Annotated[
        list[VoiceRule],
        about(
            "A named player, such as lead:channel=1,keys=C4-C8,port=nord",
            "NAME:RULES",
            from_option=_voice_table,
        ),
    ] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        if len({rule.name for rule in self.voice}) < len(self.voice):
            raise ValueError("each voice needs a name of its own")
        # Whoever asks for that channel by number means to hear it.
        if any(GENERAL_MIDI_DRUMS in part.channels for part in (self, *self.voice)):
            force_setattr(self, "keep_drums", True)

    def voice_names(self) -> list[str | None]:
        """The unnamed voice, and then the others."""
        return [None, *(rule.name for rule in self.voice)]

    def voice_of_sound(self, port: str) -> str | None:
        """Sound has no key, and counts as channel 1."""
        return next((rule.name for rule in self.voice if rule.hears(port, 1)), None)

    def passes_over(self, key: NoteOn) -> str | None:
        """Why this key is not to be heard, if it is not."""
        if key.is_drum and not self.keep_drums:
            return "drums"
        if not self.has_channel(key.channel):
            return "channel filter"
        return None if self.has_key(key.pitch) else "key filter"

    def portable(self) -> dict[str, Any]:
        """As a recording holds it, to be replayed from any folder."""
        keys: dict[str, Any] = to_builtins(self)
        files = [key for key in ("model", "harmony") if Path(keys[key]).is_file()]
        return keys | {key: str(Path(keys[key]).resolve()) for key in files}

    def check_voice(self, name: str | None, where: str) -> None:
        if name is not None and name not in self.voice_names():
            names = [rule.name for rule in self.voice]
            remedy = suggest(name, names) if names else "define it, or leave it out"
            raise SurpriseError(f"{where}: there is no voice {name!r}; {remedy}")
