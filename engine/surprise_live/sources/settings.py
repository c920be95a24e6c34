"""The settings of the sources that come with the engine."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta

from surprise_live.events import SOUND_INPUT_PORT, Instrument
from surprise_live.scoring import Scoring
from surprise_live.settings import Name, Section, Settings, about

SOUND_VOICE = "sound"


class KeyboardSettings(Section, frozen=True, kw_only=True):
    input: Annotated[
        list[str], about("A MIDI input, by any part of its name", "NAME", default="all")
    ] = []
    keyboards: Annotated[
        bool,
        about(
            "With no input named, listen to every keyboard",
            default="true, but false for demo, play and audio",
        ),
    ] = True
    midi_api: Annotated[
        Literal["alsa", "jack", "coremidi", "winmm"] | None,
        about("The MIDI system", default="the first that runs", needs_restart=True),
    ] = None

    def is_on(self, settings: Settings) -> bool:
        return self.keyboards or bool(self.input)

    def basis(self, settings: Settings) -> object:
        return self.input


class OscInputSettings(Section, frozen=True, kw_only=True):
    osc_in: Annotated[
        Annotated[int, Meta(ge=1, le=65535)] | None, about("Take notes over OSC", "PORT")
    ] = None

    def is_on(self, settings: Settings) -> bool:
        return self.osc_in is not None


class SoundSettings(Section, frozen=True, kw_only=True):
    audio: Annotated[
        bool | str, about("Listen to a sound input: the default, or one by name", "[DEVICE]")
    ] = False
    audio_channel: Annotated[
        Annotated[int, Meta(ge=1, le=1024)] | None,
        about("Hear this channel of the sound", "N", default="a mix"),
    ] = None
    instrument: Annotated[
        Instrument, about("What the sound is: one note at a time, a singer, or chords")
    ] = "line"
    audio_voice: Annotated[
        Name | None,
        about(
            "The voice of the sound input",
            "NAME",
            default=f"the unnamed one, but {SOUND_VOICE} beside other inputs",
        ),
    ] = None

    def is_on(self, settings: Settings) -> bool:
        return self.audio is not False

    def basis(self, settings: Settings) -> object:
        return self.audio, self.audio_channel, self.instrument

    def implies(self, settings: Settings, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Two players in one voice would be scored as one wild melody."""
        if not self.is_on(settings):
            return {}
        implied: dict[str, Any] = {} if "keyboards" in given else {"keyboards": False}
        is_shared = given.get("keyboards") or settings.input or settings.osc_in
        name = self.audio_voice or (SOUND_VOICE if is_shared else None)
        rules = settings[Scoring].voice
        if name and not any(rule.port and rule.hears(SOUND_INPUT_PORT, 1) for rule in rules):
            implied["voice"] = [{"name": name, "port": SOUND_INPUT_PORT}, *given.get("voice", ())]
        return implied
