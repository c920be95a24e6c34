"""One player: MIDI's keys, channels and controllers, reduced to what an Engine hears."""

from collections.abc import Iterator

from surprise_live.events import (
    ALL_NOTES_OFF,
    ALL_SOUND_OFF,
    PITCHES,
    RESET_CONTROLLERS,
    SUSTAIN,
    SWITCH_ON,
    Control,
    NoteOff,
    NoteOn,
)
from surprise_live.messages import Key, Message, Pedal, Reset
from surprise_live.scoring.engine import Engine

ECHO_SECONDS = 0.03
_MPE_MANAGER = 1  # Its all-notes-off speaks for every channel of an MPE instrument.

_Wire = tuple[str, int]  # A port and a channel.


class Voice:
    """Each method yields messages as they become known, so the caller can send them at once."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.expectation = engine.expectation  # The last one sent.
        self._holders: dict[int, set[_Wire]] = {}
        self._pedals: set[_Wire] = set()
        self._struck: list[NoteOn | None] = [None] * PITCHES
        self._restruck: list[float | None] = [None] * PITCHES

    def is_echo(self, note: NoteOn) -> bool:
        """Whether this is a note just heard, again: a synth's echo, or a layered sound's double."""
        first = self._struck[note.pitch]
        if first is None or note.time - first.time > ECHO_SECONDS:
            return False
        return note.pitch in self._holders or first.port != note.port

    def press(self, key: NoteOn) -> Iterator[Message]:
        engine = self.engine
        if engine.lapse(key.time):
            yield from self._restart(key.time, "silence")
        note = engine.note_on(key.pitch, key.time, key.velocity)
        if note is not None:
            if engine.prior is not self.expectation and not note.replaces:
                yield engine.prior  # This key ended the last note, and the model uses durations.
            yield note
            self.expectation = engine.expectation
            yield self.expectation
        self._struck[key.pitch] = key
        self._restruck[key.pitch] = key.time if key.pitch in self._holders else None
        self._holders.setdefault(key.pitch, set()).add((key.port, key.channel))
        yield Key(key.time, key.pitch, key.velocity, engine.voice)

    def release(self, key: NoteOff) -> Iterator[Message]:
        holders = self._holders.get(key.pitch)
        if holders is None:
            return
        if self._restruck[key.pitch] == key.time:
            # Some files write a repeated note's start before the last one's end, on the same tick.
            self._restruck[key.pitch] = None
            return
        holders.discard((key.port, key.channel))
        if holders:
            return
        del self._holders[key.pitch]
        self.engine.note_off(key.pitch, key.time)
        if self.engine.expectation is not self.expectation:
            self.expectation = self.engine.expectation
            yield self.expectation
        yield Key(key.time, key.pitch, 0, self.engine.voice)

    def control(self, control: Control) -> Iterator[Message]:
        number, time = control.controller, control.time
        if number in (SUSTAIN, RESET_CONTROLLERS, ALL_SOUND_OFF):
            down = number == SUSTAIN and control.value >= SWITCH_ON
            yield from self._pedal((control.port, control.channel), down, time)
        if number == ALL_SOUND_OFF or number >= ALL_NOTES_OFF:
            channel = None if control.channel == _MPE_MANAGER else control.channel
            yield from self._release_all(control.port, channel, time)

    def unplug(self, port: str, time: float) -> Iterator[Message]:
        yield from self._release_all(port, None, time)
        for wire in [wire for wire in self._pedals if wire[0] == port]:
            yield from self._pedal(wire, False, time)

    def reset(self, time: float) -> Iterator[Message]:
        self.engine.reset()
        yield from self._restart(time, "request")

    def wait(self, time: float) -> Iterator[Message]:
        """Time has passed. A held key defers the reset, since its release would count as play."""
        if not self._holders and self.engine.lapse(time):
            yield from self._restart(time, "silence")

    def _restart(self, time: float, cause: str) -> Iterator[Message]:
        yield Reset(time, cause, self.engine.voice)
        self.expectation = self.engine.expectation
        yield self.expectation

    def _pedal(self, wire: _Wire, down: bool, time: float) -> Iterator[Message]:
        was_down = bool(self._pedals)
        (self._pedals.add if down else self._pedals.discard)(wire)
        if bool(self._pedals) != was_down:
            self.engine.sustain(down, time)
            yield Pedal(time, down, self.engine.voice)

    def _release_all(self, port: str, only_channel: int | None, time: float) -> Iterator[Message]:
        keys = [
            NoteOff(time, pitch, channel, port)
            for pitch, holders in self._holders.items()
            for held_port, channel in holders
            if held_port == port and only_channel in (None, channel)
        ]
        for key in keys:
            self._restruck[key.pitch] = None
            yield from self.release(key)
