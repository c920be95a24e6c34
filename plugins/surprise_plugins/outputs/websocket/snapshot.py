"""What a client that joins in the middle needs to know."""

from collections import deque

from msgspec.structs import replace

from surprise_live.messages import (
    Duet,
    Expectation,
    Hello,
    Key,
    Message,
    Note,
    Pedal,
    Signals,
    Status,
)

_RECENT_NOTES = 64


class Snapshot:
    """Follows the same messages as the clients, so a greeting joins the stream with no seam."""

    def __init__(self) -> None:
        self._hello: Hello | None = None
        self._notes: deque[Note] = deque(maxlen=_RECENT_NOTES)
        self._expectations: dict[str | None, Expectation] = {}
        self._latest: dict[object, Key | Pedal | Signals | Duet | Status] = {}

    def follow(self, message: Message) -> None:
        match message:
            case Note():
                self._notes.append(message)
            case Expectation():
                self._expectations[message.voice] = message
            case Key(velocity=0):
                self._latest.pop((message.voice, message.pitch), None)
            case Key():
                self._latest[message.voice, message.pitch] = message
            case Pedal() | Signals():
                self._latest[message.voice, type(message)] = message
            case Duet() | Status():
                self._latest[type(message)] = message
            case Hello():
                self._hello = message

    def greeting(self, time: float, *, can_play: bool) -> list[Message]:
        assert self._hello, "clients are let in only after the first hello"
        state = [*self._notes, *self._latest.values()]
        hello = replace(self._hello, time=time, state=state, can_play=can_play)
        return [hello, *self._expectations.values()]
