"""The settings of the sources that come with the engine."""

from typing import Annotated, Literal

from msgspec import Meta

from surprise_live.settings import Section, Settings, about


class KeyboardSettings(Section, frozen=True, kw_only=True):
    input: Annotated[
        list[str], about("A MIDI input, by any part of its name", "NAME", default="all")
    ] = []
    keyboards: Annotated[
        bool,
        about(
            "With no input named, listen to every keyboard",
            default="true, but false for demo and play",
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
