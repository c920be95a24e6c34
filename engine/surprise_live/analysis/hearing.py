"""One piece, heard from its start by the same objects as in a show."""

import math
from collections.abc import Callable, Iterable, Iterator

from surprise_live.analysis.outlook import Outlooks
from surprise_live.ensemble import Ensemble
from surprise_live.events import Change, Event, Sound
from surprise_live.messages import Key, Message, Pulse
from surprise_live.signals.bank import SignalBank
from surprise_live.sources.sheet import Place, Placed


class Hearing:
    """`change` follows a recording's change of settings, and may replace `bank`."""

    def __init__(
        self,
        ensemble: Ensemble,
        bank: SignalBank | None = None,
        change: Callable[["Hearing", Change], list[Message]] = lambda hearing, change: [],
        outlooks: Outlooks | None = None,
    ) -> None:
        self.ensemble, self.bank, self._change = ensemble, bank, change
        self.outlooks = outlooks
        self.time = 0.0  # Of the latest event.
        self.place: Place | None = None  # Likewise.
        self.keys = 0  # How many have gone down.
        self.has_sound = False
        for voice in ensemble.voices.values():
            self._tell(voice.expectation)  # As at the start of a show.

    def following(self, placed: Iterable[Placed]) -> Iterator[Event]:
        """The events alone. While each is heard, `place` says where it stands."""
        for event, self.place in placed:
            yield event

    def messages(self, events: Iterable[Event], until: float = math.inf) -> Iterator[Message]:
        """The bank hears each message after the caller, who can first read what went before."""
        for batch in self._batches(events, until):
            for message in batch:
                self._follow(message)
                yield message
                self._tell(message)

    def heard(self, events: Iterable[Event]) -> Iterator[Message]:
        """The same, but the bank hears each message first."""
        for batch in self._batches(events, math.inf):
            for message in batch:
                self._follow(message)
                self._tell(message)
                yield message

    def hear(self, event: Event) -> None:
        """For a caller that wants only the signals. So is `wait`."""
        for batch in self._handle(event):
            self._absorb(batch)

    def wait(self, time: float) -> None:
        self._absorb(self.ensemble.wait(time))

    def signals(self, time: float, voice: str | None) -> dict[str, float] | None:
        if self.bank is None:
            return None
        return self.bank.read(time, voice) if voice in self.bank.graphs else {}

    def _absorb(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self._follow(message)
            self._tell(message)

    def _follow(self, message: Message) -> None:
        if isinstance(message, Key):
            self.keys += message.velocity > 0
        elif self.outlooks:
            self.outlooks.read(message)

    def _tell(self, message: Message) -> None:
        if self.bank:
            self.bank.hear(message)

    def _batches(self, events: Iterable[Event], until: float) -> Iterator[list[Message]]:
        for event in events:
            if handed_over(event) > until:
                break
            yield from self._handle(event)
        yield self.ensemble.finish() if until == math.inf else self.ensemble.wait(until)

    def _handle(self, event: Event) -> Iterator[list[Message]]:
        self.time = max(event.time, self.time)
        if isinstance(event, Change):
            yield self.ensemble.end_chords(event.time)  # While the old bank is listening.
            yield self._change(self, event)
        elif isinstance(event, Sound):
            self.has_sound = True
            if self.bank and self.bank.hears_sound:
                # Whatever is due must be read while the bank still has the frames of its time.
                yield [*self.ensemble.wait(event.time), Pulse(event.time)]
                self.bank.hear_sound(event, self.ensemble.voice_of_sound(event.port))
        else:
            yield self.ensemble.handle(event)


def handed_over(event: Event) -> float:
    """When to hear it. A block of sound cannot come too early, so it comes at its start."""
    return event.time if isinstance(event, Sound) else event.arrival
