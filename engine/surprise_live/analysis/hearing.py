"""One piece, heard from its start by the same objects as in a show."""

import math
from collections.abc import Callable, Iterable, Iterator

from surprise_live.analysis.outlook import Outlooks
from surprise_live.ensemble import Ensemble
from surprise_live.events import Change, Event, Sound
from surprise_live.messages import Message, Pulse
from surprise_live.signals.bank import SignalBank
from surprise_live.sources.sheet import Place, Placed

_Batch = tuple[list[Message], Place | None]  # What followed from one event, and its place.

# Each note's weights push Python's code out of the processor's caches, so each stage of the work
# takes a run of events at a time.
_EVENTS_AT_ONCE = 256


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
        self.place: Place | None = None  # Of the event behind the latest message.
        self.has_sound = False
        self._reading_place: Place | None = None
        for voice in ensemble.voices.values():
            self._tell([voice.expectation])  # As at the start of a show.

    def following(self, placed: Iterable[Placed]) -> Iterator[Event]:
        """The events alone. While each one's messages are heard, `place` says where it stands."""
        for event, self._reading_place in placed:
            yield event

    def messages(self, events: Iterable[Event], until: float = math.inf) -> Iterator[Message]:
        """The bank hears each message after the caller, who can first read what went before."""
        for batch, place in self._batches(events, until):
            self.place = place
            if bank := self.bank:
                for message in batch:
                    yield message
                    bank.hear(message)
            else:
                yield from batch

    def heard(self, events: Iterable[Event]) -> Iterator[Message]:
        """The same, but the bank hears each message first."""
        for batch, place in self._batches(events, math.inf):
            self.place = place
            for message in batch:
                if self.bank:
                    self.bank.hear(message)
                yield message

    def hear(self, event: Event) -> None:
        """For a caller that wants only the signals. So is `wait`."""
        self.time = max(event.time, self.time)
        for batch in self._handle(event):
            self._tell(batch)

    def wait(self, time: float) -> None:
        self._tell(self.ensemble.wait(time))

    def signals(self, time: float, voice: str | None) -> dict[str, float] | None:
        if self.bank is None:
            return None
        return self.bank.read(time, voice) if voice in self.bank.graphs else {}

    def _tell(self, messages: Iterable[Message]) -> None:
        if self.bank:
            for message in messages:
                self.bank.hear(message)

    def _batches(self, events: Iterable[Event], until: float) -> Iterator[_Batch]:
        """The Ensemble runs ahead of the caller, but never past an event that the bank awaits."""
        ahead: list[_Batch] = []
        for event in events:
            if until < math.inf and handed_over(event) > until:
                break
            if event.time > self.time:
                self.time = event.time
            if type(event) not in (Change, Sound) and len(ahead) < _EVENTS_AT_ONCE:
                ahead.append((self.ensemble.handle(event), self._reading_place))
            else:
                yield from ahead
                ahead.clear()
                yield from ((batch, self._reading_place) for batch in self._handle(event))
        yield from ahead
        yield self.ensemble.finish() if until == math.inf else self.ensemble.wait(until), None

    def _handle(self, event: Event) -> Iterator[list[Message]]:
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
