"""Everything that surprise-live says. JSON, OSC, CSV and docs/protocol.md all come from here."""

from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct, field, json
from numpy.typing import NDArray

PROTOCOL_VERSION = 1


def _doc(text: str) -> Meta:
    return Meta(description=text)


Time = Annotated[float, _doc("Seconds since the start of the file or the show")]
Pitch = Annotated[int, _doc("MIDI note number")]
VoiceName = Annotated[str | None, _doc("The named voice, or null for the unnamed one")]


LevelState = Literal["good", "silent", "clipping"]


class Note(Struct, tag="note", gc=False):
    """A melody note, scored at key-down."""

    index: Annotated[int, _doc("Counts melody notes from 0; a requested reset restarts it")]
    time: Time
    pitch: Pitch
    velocity: Annotated[int, _doc("1 to 127")]
    surprisal: Annotated[float, _doc("Bits: -log2 of `probability`")]
    probability: Annotated[float, _doc("Of this pitch, in the expectation before the note")]
    entropy: Annotated[float, _doc("Bits of uncertainty before the note")]
    timing_surprisal: Annotated[
        float | None, _doc("Bits, of the gap before the note; null for a first note")
    ]
    position: Annotated[int, _doc("Melody notes since the last reset, of either kind")]
    replaces: Annotated[
        bool, _doc("True when it takes the place of the note before, from the same chord")
    ] = False
    voice: VoiceName = None
    confidence: Annotated[
        float, _doc("0 to 1: how sure the tracker is that this is melody, times its key's own")
    ] = 1.0


class Expectation(Struct, tag="expectation", gc=False):
    """What the model expects of the next melody note."""

    entropy: Annotated[float, _doc("Bits of uncertainty about the next note")]
    probabilities: Annotated[NDArray[np.float64], _doc("128 values, by pitch; none is zero")]
    voice: VoiceName = None

    def top(self, count: int = 5) -> list[tuple[int, float]]:
        """The likeliest pitches with their probabilities, likeliest first."""
        pitches = self.probabilities.argsort()[: -count - 1 : -1]
        return list(zip(pitches.tolist(), self.probabilities[pitches].tolist(), strict=True))

    def chroma(self) -> NDArray[np.float64]:
        """The probability of each pitch class, from C."""
        return np.asarray(np.bincount(_PITCH_CLASSES, self.probabilities), np.float64)


class Key(Struct, tag="key", gc=False):
    """Any key going down or up. It follows its `note` and `expectation`, unless those wait."""

    time: Time
    pitch: Pitch
    velocity: Annotated[int, _doc("0 for a release")]
    voice: VoiceName = None
    surprisal: Annotated[
        float | None, _doc("Bits, under the harmony model; null for a release, or with it off")
    ] = None
    entropy: Annotated[float | None, _doc("Bits of uncertainty before the key, likewise")] = None
    joins: Annotated[bool, _doc("True when it goes down in one chord with the key before")] = False
    confidence: Annotated[float, _doc("1 or, in sound, the chance that it was really played")] = 1.0


class Chord(Struct, tag="chord"):
    """Keys that went down together, or a lone key, and the harmony that is expected next."""

    time: Annotated[float, _doc("Of its first key, in seconds")]
    complete: Annotated[float, _doc("The time from which no key could join it")]
    pitches: Annotated[list[int], _doc("The keys that were struck, lowest first")]
    name: Annotated[str, _doc("The harmony that is sounding, such as `Am7`")]
    surprisal: Annotated[float, _doc("Bits, of its set of pitch classes, in any voicing or order")]
    entropy: Annotated[float, _doc("Bits of uncertainty before it")]
    next_entropy: Annotated[float, _doc("Bits of uncertainty about the next chord")]
    next_chroma: Annotated[
        NDArray[np.float64], _doc("12 values, from C: the chance that the next chord has each")
    ]
    next_chords: Annotated[
        list[tuple[str, float]], _doc("The likeliest next chords by name, with their probabilities")
    ]
    voice: VoiceName = None
    rarity: Annotated[
        float,
        _doc(
            "Bits, allowing for size: -log2 of the chance that a chord with as many pitch classes "
            "would be at least this unlikely. 0 for the likeliest; above 4.3 one time in twenty"
        ),
    ] = 0.0


class Pedal(Struct, tag="pedal", gc=False):
    """The sustain pedal going down or up."""

    time: Time
    down: Annotated[bool, _doc("Whether it is now down")]
    voice: VoiceName = None


class Reset(Struct, tag="reset", gc=False):
    """A voice has forgotten what it heard. The opening `expectation` follows."""

    time: Time
    cause: Annotated[str, _doc("`request` or `silence`")]
    voice: VoiceName = None


class Signals(Struct, tag="signals"):
    """The present value of every signal of one voice."""

    time: Time
    values: Annotated[dict[str, float], _doc("By signal name")]
    voice: VoiceName = None


class Level(Struct, tag="level", gc=False):
    """To WebSocket clients, ten times a second, for as long as sound comes."""

    time: Time
    peak: Annotated[float, _doc("Decibels of full scale, from -120: the highest since the last")]
    state: Annotated[
        LevelState,
        _doc("`clipping` for 2 s after full scale, `silent` after 2 s below -80 dB, or `good`"),
    ]
    is_live: Annotated[bool, _doc("True for an input, and false for a file")]
    voice: VoiceName = None


class Duet(Struct, tag="duet"):
    """The state of the duet, when there is one. Its notes are `key` messages of voice `duet`."""

    surprise: Annotated[float, _doc("The target, in bits")]
    playing: Annotated[bool, _doc("False while it listens")]
    on: Annotated[bool, _doc("False while the settings have switched it off")] = True


class Status(Struct, tag="status"):
    """How the show is going. Sent when it changes; its counts, at most once a second."""

    inputs: Annotated[list[str], _doc("The inputs that are connected")] = []
    waiting: Annotated[list[str], _doc("The `--input` names that match no port yet")] = []
    clients: Annotated[int, _doc("WebSocket clients")] = 0
    arrived: Annotated[dict[str, int], _doc("Keys struck, by input")] = {}
    ignored: Annotated[dict[str, int], _doc("Messages passed over, by reason")] = {}
    dropped: Annotated[dict[str, int], _doc("Messages that an output could not take")] = {}
    latency: Annotated[
        float | None, _doc("Seconds from a recent key's arrival to its expectation going out")
    ] = None
    problems: Annotated[
        list[str], _doc("The latest things that went wrong, less those that have passed")
    ] = []
    playing: Annotated[str | None, _doc("The name of the file that is playing")] = None
    warnings: Annotated[list[str], _doc("What is amiss with that file, or the last one")] = []


class Pulse(Struct, tag="pulse"):
    """To WebSocket clients, once a second, for as long as notes would be answered."""

    time: Time


class Setup(Struct, tag="setup"):
    """The settings that are in force. Sent at the start, and whenever they change."""

    preset: Annotated[str | None, _doc("The chosen preset, or null for none")] = None
    presets: Annotated[list[str], _doc("Those that can be chosen")] = []
    changed: Annotated[list[str], _doc("The keys that have just changed")] = []
    mistake: Annotated[str | None, _doc("Why the settings file, as saved, is not in force")] = None


class SignalInfo(Struct):
    low: float
    high: float
    about: str
    is_label: bool


class Hello(Struct, tag="hello"):
    """The first message, and the state so far. Sent again if models, voices or signals change."""

    protocol: Annotated[int, _doc("The version of these messages")]
    version: Annotated[str, _doc("Of surprise-live")]
    model: Annotated[str, _doc("The model's name")]
    model_hash: Annotated[str, _doc("SHA-256 of its weights")]
    voices: Annotated[list[str], _doc("The named voices")]
    time: Time = 0.0
    state: Annotated[
        list[Note | Key | Chord | Pedal | Signals | Duet | Status | Setup],
        _doc("Recent notes, held keys and pedals, and the latest of each other message"),
    ] = field(default_factory=list)
    can_play: Annotated[bool, _doc("Whether this client's commands are accepted")] = False
    harmony: Annotated[str | None, _doc("The harmony model's name, or null if it is off")] = None
    harmony_hash: Annotated[str | None, _doc("SHA-256 of its weights")] = None
    signals: Annotated[
        dict[str, SignalInfo], _doc("Each signal's `low`, `high`, `about` and `is_label`")
    ] = {}


class Refusal(Struct, tag="refusal"):
    """To one WebSocket client: its command or file was not accepted."""

    reason: Annotated[str, _doc("The cause, as a sentence")]


Message = (
    Hello | Note | Expectation | Key | Chord | Pedal | Reset | Signals
    | Level | Duet | Status | Setup | Pulse | Refusal
)  # fmt: skip

_PITCH_CLASSES = np.arange(128) % 12


def _plain(value: Any) -> Any:
    return value.tolist()


to_json = json.Encoder(enc_hook=_plain).encode
