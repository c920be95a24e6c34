"""The one table of OSC addresses. The OSC output and input, OSCQuery and the manual all read it."""

from typing import Literal, NamedTuple

from surprise_live.events import PITCHES
from surprise_live.messages import SignalInfo

TOP = 5  # How many of the likeliest pitches, or chords, are sent.


class Argument(NamedTuple):
    name: str
    type: Literal["i", "f", "s"]
    low: float | None = None
    high: float | None = None
    unit: str | None = None


class Address(NamedTuple):
    """`arguments` come `repeats` times over."""

    path: str
    about: str
    arguments: tuple[Argument, ...]
    repeats: int = 1

    @property
    def types(self) -> str:
        return "".join(argument.type for argument in self.arguments) * self.repeats


def _bits(name: str, high: float | None = None) -> Argument:
    return Argument(name, "f", 0, high, "bits")


_PITCH = Argument("pitch", "i", 0, PITCHES - 1, "MIDI note")
_VELOCITY = Argument("velocity", "i", 0, 127, "MIDI velocity")
_PROBABILITY = Argument("probability", "f", 0, 1)
_SURPRISAL, _ENTROPY, _CHORD_ENTROPY = _bits("surprisal"), _bits("entropy", 7), _bits("entropy", 12)
_CHORD_NAME = Argument("name", "s")

# What each voice sends, below its `prefix`, in the order in which it leaves.
VOICE_OUT = (
    Address(
        "/note",
        "A melody note, and the entropy before it",
        (_PITCH, _VELOCITY, _SURPRISAL, _ENTROPY),
    ),
    Address("/surprisal", "Of that note", (_SURPRISAL,)),
    Address("/timing", "Of the gap before it; not sent for a first note", (_SURPRISAL,)),
    Address("/replaces", "Sent only if it takes the place of the note before", (_PITCH,)),
    Address("/key", "Any key going down, by the harmony model", (_PITCH, _VELOCITY, _SURPRISAL)),
    Address("/entropy", "Uncertainty about the next melody note", (_ENTROPY,)),
    Address("/expectation", "Of each pitch being next", (_PROBABILITY,), PITCHES),
    Address("/top", "The likeliest pitches, likeliest first", (_PITCH, _PROBABILITY), TOP),
    Address("/chroma", "Of each pitch class being next, from C", (_PROBABILITY,), 12),
    Address("/confidence", "That the last note was melody", (_PROBABILITY,)),
    Address(
        "/chord",
        "A chord or a lone key, and the entropy before it",
        (_SURPRISAL, _CHORD_ENTROPY, Argument("keys", "i", 1, PITCHES)),
    ),
    Address("/chord/surprisal", "Of that chord", (_SURPRISAL,)),
    Address("/chord/rarity", "The same, allowing for its size", (_bits("rarity"),)),
    Address("/chord/name", "The harmony that is sounding", (_CHORD_NAME,)),
    Address("/chord/entropy", "Uncertainty about the next chord", (_CHORD_ENTROPY,)),
    Address("/chord/chroma", "That the next chord has each class, from C", (_PROBABILITY,), 12),
    Address("/chord/top", "The likeliest next chords", (_CHORD_NAME, _PROBABILITY), TOP),
    Address(
        "/reset",
        "1 if requested, 0 after a silence; a new expectation follows",
        (Argument("requested", "i", 0, 1),),
    ),
)  # fmt: skip
DUET_NOTE = Address(
    "/surprise/duet/note", "The duet's key; velocity 0 releases", (_PITCH, _VELOCITY)
)

NOTE_IN = Address(
    "/note",
    "A key; velocity 0 releases. The channel is optional",
    (_PITCH, _VELOCITY, Argument("channel", "i", 1, 16)),
)
RESET_IN = Address(
    "/reset",
    "Resets that voice or, with no name, all. A lone 0, a button's release, does nothing",
    (Argument("voice", "s"),),
)
PRESET_IN = Address(
    "/preset",
    "Chooses a preset by name or program number; an empty name or 0 chooses none",
    (Argument("preset", "s"),),
)
# Each of these turns the parameter that its argument is named for.
PARAMETERS_IN = (
    Address("/duet/surprise", "The duet's target", (Argument("surprise", "f", 0, 8, "bits"),)),
)
INPUTS = (NOTE_IN, RESET_IN, PRESET_IN, *PARAMETERS_IN)


def prefix(voice: str | None) -> str:
    return f"/surprise/voice/{voice}" if voice else "/surprise"


def signal_address(name: str, info: SignalInfo | None = None) -> Address:
    """Below a voice's prefix, like those of VOICE_OUT."""
    value = Argument(name, "f", info.low, info.high) if info else Argument("value", "f")
    return Address(f"/signal/{name}", info.about if info else "One signal", (value,))
