"""What a player does. Times are seconds, pitches are MIDI numbers, channels run from 1 to 16."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct

if TYPE_CHECKING:  # Neither --help nor a driver process loads NumPy.
    import numpy as np
    from numpy.typing import NDArray

PITCHES = 128
SOUND_RATE = 44_100  # Samples a second, whatever the device or the file gave.
DUET_VOICE = "duet"  # Its keys are sent like a player's, but never scored.
SOUND_INPUT_PORT, SOUND_FILE_PORT = "sound input", "sound file"
PITCH_CLASS_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")

# The ranges are checked wherever these are decoded: in settings, recordings and commands.
Byte = Annotated[int, Meta(ge=0, le=127)]
Channel = Annotated[int, Meta(ge=1, le=16)]
Instrument = Literal["line", "voice", "keys"]


class _Late(Struct, omit_defaults=True, gc=False, kw_only=True):
    arrived: float | None = None  # When it became known, if that was after it happened.


class _Event(_Late):
    time: float  # When it happened.

    @property
    def arrival(self) -> float:
        return self.time if self.arrived is None else self.arrived


class NoteOn(_Event, tag="on"):
    pitch: Byte
    velocity: Byte
    channel: Channel = 1
    port: str = ""
    is_drum: bool = False  # Then `pitch` names a drum, and is no pitch.
    confidence: Annotated[float, Meta(ge=0, le=1)] = 1.0  # Below 1 for a note found in sound.


class NoteOff(_Event, tag="off"):
    pitch: Byte
    channel: Channel = 1
    port: str = ""


class Control(_Event, tag="control"):
    controller: Byte
    value: Byte
    channel: Channel = 1
    port: str = ""


class Program(_Event, tag="program"):
    """A Program Change. Its number is as sent, so an instrument's "program 1" is 0."""

    number: Byte
    channel: Channel = 1
    port: str = ""


class Unplug(_Event, tag="unplug"):
    """A port has gone, so its keys and pedal will never send their releases."""

    port: str = ""


class Forget(_Event, tag="forget"):
    """A request to reset one voice, or all of them."""

    voice: str | None = None


class Tempo(_Event, tag="tempo"):
    """A file's first tempo, which is all that a model may know of its beat."""

    beat: Annotated[float, Meta(gt=0)]  # Seconds.


class Change(_Event, tag="change"):
    """In a recording: from here on, these scoring settings were different."""

    settings: dict[str, Any]


class Sound(_Event):
    """A block of sound, whose `time` is that of its first sample. It is never recorded or sent.

    It comes before the notes that are found in it, and follows on from its port's last block
    unless its time says otherwise.
    """

    samples: "NDArray[np.float32]"  # Mono and finite, at SOUND_RATE; full scale is 1.
    port: str = ""
    peak: float = 0.0  # Of the channels as they came, before they were mixed.


Recorded = NoteOn | NoteOff | Control | Program | Unplug | Forget | Tempo | Change
Event = Recorded | Sound

SUSTAIN = 64
ALL_SOUND_OFF = 120
RESET_CONTROLLERS = 121
ALL_NOTES_OFF = 123  # The mode messages above it, 124 to 127, end notes too.
SWITCH_ON = 64  # The value from which a pedal or button counts as down.


def pitch_name(pitch: int) -> str:
    """Scientific pitch notation: 60 is C4."""
    return f"{PITCH_CLASS_NAMES[pitch % 12]}{pitch // 12 - 1}"


def semitones_above_c(letter: str, accidental: str) -> int:
    """For a letter in either case, and "#", "b" or nothing. Cb is -1 and B# is 12."""
    return PITCH_CLASS_NAMES.index(letter.upper()) + {"#": 1, "b": -1, "": 0}[accidental]
