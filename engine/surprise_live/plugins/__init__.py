"""What a plugin must do, and how it is found. docs/plugins.md has examples."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any, Literal, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.errors import SurpriseError, reason, suggest
from surprise_live.events import SOUND_RATE, Event
from surprise_live.messages import Chord, Expectation, Key, Message, Note, Pedal, Reset
from surprise_live.plugins.editing import Editing
from surprise_live.settings import Settings


class Predictor(Protocol):
    """Gives the next pitch's distribution. Subclass it to inherit the optional methods.

    It is called on the note path, by one thread at a time, and must not block. Its entry point, in
    `surprise_live.predictors`, is called with a ModelFile of its kind, or with nothing.
    """

    probabilities: NDArray[np.float64]
    """128 values above zero that sum to one. Replace the array; never write into it."""

    digest: str = ""
    """A hash of whatever it learned, by which results name it."""

    def observe(self, pitch: int, time: float, velocity: int) -> None:
        """Take in a melody note and update `probabilities`."""

    def reset(self) -> None:
        """Return to the state before any note."""

    def fork(self) -> Self:
        """A cheap, independent copy of the present state."""

    def fork_into(self, retired: Self) -> Self:
        """As `fork`, but free to reuse the memory of an earlier fork that is no longer needed."""
        return self.fork()

    def entropy(self) -> float:
        """Of `probabilities`, in bits."""
        return float(-(self.probabilities * np.log2(self.probabilities)).sum())

    def timing_probability(self, time: float) -> float | None:
        """The probability of the gap from the last note to `time`, if the model has one."""
        return None

    def gap_distribution(self) -> tuple[NDArray[np.float64], NDArray[np.float64]] | None:
        """Possible gaps before the next note, in seconds, and their probabilities."""
        return None

    def set_beat(self, seconds: float) -> None:
        """A file's first tempo, for a model that counts in beats. It outlasts `reset`."""

    def settle(self, time: float) -> bool:
        """The last note has ended at `time`. Returns whether that changed `probabilities`."""
        return False

    def prepare(self) -> None:
        """Do, while there is time, any work that does not depend on the next note."""


Clock = Literal["notes", "chords", "keys", "frames", "sound"]

HOP = 256  # The samples in a frame of sound.
SOUND_FRAME_RATE = SOUND_RATE / HOP


class SignalSpec(NamedTuple):
    """How a listener describes one of its signals to `explain`, the page and the docs."""

    formula: str
    low: float = 0.0
    high: float = 1.0
    source: str = ""  # The paper that it follows; empty for a heuristic of our own.
    is_label: bool = False  # Its values name things, so they have no mean.
    clock: Clock = "notes"  # What renews it, and so when a temporal request samples it.
    frame_rate: float = 50.0  # Frames a second, if that is its clock.
    derived: str = ""  # A formula from which the show works it out. `read` then leaves it out.
    is_sent: bool = True  # If not, a show works it out only if something asks for it.
    unit: str = ""


Heard = Note | Expectation | Key | Chord | Pedal | Reset


class Listener(Protocol):
    """Turns one voice's playing into named signals. Subclass it to inherit the optional methods.

    It is called off the note path, by one thread at a time, and reads no clock. Its entry point, in
    `surprise_live.listeners`, is called once for each voice, with its `[plugin.NAME]` table.
    """

    signals: Mapping[str, SignalSpec]

    def hear(self, message: Heard) -> None:
        """Take one message. A Note with `replaces` set undoes the Note before it.

        Times can step back a little: a doubtful Note follows its own Key, and perhaps later ones.
        """

    def read(self, time: float) -> Mapping[str, float]:
        """Each signal's value at `time`, which is no earlier than the last message.

        A value that is not known yet is left out. Reading must not change any later value.
        """

    def hear_sound(self, frames: NDArray[np.float32], names: Sequence[str]) -> NDArray[np.float64]:
        """Take the next frames of sound, (frames, HOP), and give their values, (frames, names).

        Only a listener with signals on the `sound` clock is called, and `names` are those of them
        that are in use. NaN is unknown. A row must depend neither on later frames, nor on how the
        frames were grouped, nor on the other names. Do not write into `frames`.
        """
        return np.full((len(frames), len(names)), np.nan)

    def close(self) -> None:
        """The show, or the file, is over."""


class Output(Protocol):
    """Sends messages somewhere. Subclass it to inherit the optional parts.

    Its entry point, in `surprise_live.outputs`, is called with the Host. It then gets a thread of
    its own behind a bounded mailbox, so it may block. If it raises, it is closed, and a new one is
    started a little later.
    """

    immediate: bool = False
    """True to be called on the note path instead. Then it must never block."""

    urgency: int = 0
    """Of the immediate outputs, those with a higher number get each message first."""

    wants: tuple[type[Message], ...] = ()
    """The kinds of message that are worth waking its thread for. Empty for all."""

    publishes: bool = False
    """True if it sends messages of its own. Then it is closed while the others can still hear."""

    @property
    def is_ready(self) -> bool:
        """False asks a file not to start yet, for up to ten seconds."""
        return True

    def send(self, message: Message) -> None:
        """Take one message. It is shared with other outputs: do not change it."""

    def send_early(self, key: Key) -> None:
        """For an immediate output: this Key will come to `send` after an Expectation."""
        return

    def flush(self) -> None:
        """No more messages are waiting, so write out whatever is buffered."""
        return

    def tick(self) -> float:
        """After each `flush` on its thread: do what is due, and give the seconds until more is."""
        return math.inf

    def adapt(self, settings: Settings) -> Callable[[], None] | None:
        """Get ready for other settings, or raise SurpriseError. This is on the show's main thread.

        Change nothing yet, since they may never come into force. If they do, the result is called
        between two messages.
        """
        return None

    def close(self) -> None:
        """The show is over, or no longer wants this output."""
        return


class Health(NamedTuple):
    """How a source is doing, in names that mean something to a player."""

    connected: Sequence[str] = ()
    waiting: Sequence[str] = ()  # What it has been asked for, and cannot find yet.


class Source(Protocol):
    """Turns something outside into events, and gives them to the Host from a thread of its own.

    Its entry point, in `surprise_live.sources`, is called with the Host, and raises SurpriseError
    if it can never work. Its methods are called on the show's main thread. An event's `time` is
    when it happened; if it was detected later, `arrived` says when. An Output that has these
    methods is a source too.
    """

    def open(self) -> None:
        """Start giving events. There must be none before this."""

    def health(self) -> Health:
        """Called ten times a second, which is also the moment to reconnect. It must be quick."""

    def close(self) -> None:
        """Give an Unplug for each port with keys down, and no events afterwards. May come twice."""


class Host(Protocol):
    """The running show, as a plugin sees it. Every method is safe from any thread.

    An immediate output's `send` and `flush` must not call `score`, `fork` or `publish`.
    """

    settings: Settings  # Replaced when they change.
    ignored: Counter[str]
    dropped: Counter[str]
    clients: int
    page: str | None  # Its URL.
    token: str | None  # What another machine needs in order to play.
    editing: Editing | None  # None outside a show.

    def now(self) -> float:
        """The show's clock, in seconds."""

    def time_at(self, counter: float) -> float:
        """The show's time at an earlier reading of `time.perf_counter`."""

    def seconds_until(self, moment: float) -> float:
        """The real seconds until a time of the show, which a file may be playing fast."""

    def submit(self, event: Event) -> None:
        """Hand an event over to be scored. It never waits, so a driver's callback may call it."""

    def score(self, event: Event) -> None:
        """The same, but do the work on this thread, which saves waking another. It may wait."""

    def answer(self, event: Event) -> None:
        """The first half of `score`, for a source that may have more events in hand."""

    def catch_up(self) -> None:
        """The second half, once it has none: wake the other outputs, and prepare for a key."""

    def play(
        self, events: Iterable[Event], name: str = "a file", warnings: Collection[str] = ()
    ) -> object:
        """Start playing a file's events in time, in place of any that are playing."""

    def stop_playing(self) -> None: ...

    def turn(self, key: str, value: float) -> None:
        """Set a Parameter, within its range. Raises SurpriseError if the show has none such."""

    def choose_preset(self, choice: str | int | None) -> None:
        """By name or program number; None, 0 or "" for none. Raises SurpriseError if unknown."""

    def expect_echo(self, message: Key | Pedal, channel: int, *, is_own: bool = False) -> None:
        """This is about to go to a MIDI port. `is_own` is for a note that nobody played."""

    def is_echo(self, event: Event) -> bool:
        """Whether an event from a MIDI port is what was expected back. If so, drop it."""

    def fork(self, voice: str | None) -> Any:
        """A copy of one voice's Engine, as of the last event that was published."""

    def publish(self, messages: Sequence[Message]) -> None:
        """Send messages of its own to every output."""

    def announce(self, text: str) -> None:
        """Tell the user something."""

    def report(self, problem: str) -> None:
        """Tell the user what went wrong, once however often it is called."""

    def retract(self, problem: str) -> None:
        """What was reported in these words is over, so `status` no longer lists it."""

    def end(self) -> None:
        """End the show, as Ctrl-C would."""


def installed(kind: str) -> list[str]:
    """The names in the entry-point group `surprise_live.<kind>s`."""
    return sorted(_entry_points(kind).names)


def load(kind: str, name: str) -> Any:
    """The object behind one entry point."""
    if name not in installed(kind):
        raise SurpriseError(f"there is no {kind} named {name!r}; {suggest(name, installed(kind))}")
    try:
        return _entry_points(kind)[name].load()
    except Exception as error:  # Importing runs someone else's code.
        raise SurpriseError(
            f"the {kind} {name!r} failed to load: {reason(error)}; reinstall its package"
        ) from error


def start(kind: str, name: str, argument: object) -> Any:
    """Call one entry point, and return the plugin that it makes."""
    make = load(kind, name)
    try:
        return make(argument)
    except SurpriseError:
        raise
    except Exception as error:  # A plugin can raise anything.
        raise SurpriseError(
            f"the {name} {kind} failed to start: {reason(error)}; check its settings"
        ) from error


@cache
def _entry_points(kind: str) -> EntryPoints:
    return entry_points(group=f"surprise_live.{kind}s")
