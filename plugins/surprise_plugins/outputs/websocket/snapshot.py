"""What a client that joins in the middle needs to know."""

from collections import deque

from msgspec.structs import replace

from surprise_live.messages import (
    Chord,
    Duet,
    Expectation,
    Hello,
    Key,
    Message,
    Note,
    Pedal,
    Reset,
    Setup,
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
        self._latest: dict[object, Key | Chord | Pedal | Signals | Duet | Status | Setup] = {}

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
            case Pedal() | Signals() | Chord():
                self._latest[message.voice, type(message)] = message
            case Duet() | Status() | Setup():
                self._latest[type(message)] = message
            case Reset():
                self._forget(message.voice)
            case Hello():
                self._hello = message
                for voice in self._expectations.keys() - {None, *message.voices}:
                    self._forget(voice)
                    del self._expectations[voice]

    def _forget(self, voice: str | None) -> None:
        self._notes = deque((note for note in self._notes if note.voice != voice), _RECENT_NOTES)
        for kind in (Chord, Signals):
            self._latest.pop((voice, kind), None)

    @property
    def hello(self) -> Hello:
        assert self._hello, "clients are let in only after the first hello"
        return self._hello

    def present(self) -> list[Message]:
        return [*self._notes, *self._latest.values(), *self._expectations.values()]

    def greeting(self, time: float, *, can_play: bool) -> list[Message]:
        state = [m if can_play else for_watchers(m) for m in (*self._notes, *self._latest.values())]
        hello = replace(self.hello, time=time, state=state, can_play=can_play)
        return [hello, *self._expectations.values()]


def for_watchers(message: Message) -> Message:
    """A mistake quotes the settings, which only those who may play can see."""
    if isinstance(message, Setup) and message.mistake:
        return replace(message, mistake="the settings file has a mistake; the show is as it was")
    return message
