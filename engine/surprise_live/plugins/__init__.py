"""What a plugin must do, and how it is found. docs/plugins.md has examples."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.errors import SurpriseError, reason, suggest
from surprise_live.events import Event
from surprise_live.messages import Chord, Expectation, Key, Message, Note, Pedal, Reset

if TYPE_CHECKING:
    from surprise_live.live.settings import Settings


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


Clock = Literal["notes", "chords", "keys", "frames"]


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


Heard = Note | Expectation | Key | Chord | Pedal | Reset


class Listener(Protocol):
    """Turns one voice's playing into named signals. Subclass it to inherit the optional method.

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

    def close(self) -> None:
        """The show, or the file, is over."""


class Output(Protocol):
    """Sends messages somewhere. Subclass it to inherit the optional parts.

    Its entry point, in `surprise_live.outputs`, is called with the Host. It then gets a thread of
    its own behind a bounded queue, so it may block; if it raises, it is set aside.
    """

    immediate: bool = False
    """True to be called on the note path instead. Then it must never block."""

    def send(self, message: Message) -> None:
        """Take one message. It is shared with other outputs: do not change it."""

    def flush(self) -> None:
        """No more messages are waiting, so write out whatever is buffered."""
        return

    def close(self) -> None:
        """The show is over."""
        return


class Host(Protocol):
    """The running show, as a plugin sees it. Every method is safe from any thread."""

    settings: "Settings"
    ignored: Counter[str]
    dropped: Counter[str]
    clients: int
    passed_on: dict[int, float]  # By pitch, the `time.monotonic()` of its last send to a synth.

    def now(self) -> float:
        """The show's clock, in seconds."""

    def submit(self, event: Event) -> None:
        """Play an event. Not to be called from an immediate output's `send`."""

    def play(self, events: Iterable[Event]) -> None:
        """Start playing a file's events in time, in place of any that are playing."""

    def steer(self, bits: float) -> None:
        """Set the duet's target surprise. Raises SurpriseError if the show has no duet."""

    def announce(self, text: str) -> None:
        """Tell the user something."""

    def report(self, problem: str) -> None:
        """Tell the user what went wrong, once however often it is called."""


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
