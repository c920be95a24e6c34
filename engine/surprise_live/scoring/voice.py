"""One player: MIDI's keys, channels and controllers in, and messages out, each as it is known."""

import math
from collections.abc import Callable

from surprise_live.events import (
    ALL_NOTES_OFF,
    ALL_SOUND_OFF,
    RESET_CONTROLLERS,
    SUSTAIN,
    SWITCH_ON,
    Control,
    NoteOff,
    NoteOn,
)
from surprise_live.messages import Chord, Key, Message, Note, Pedal, Reset
from surprise_live.scoring.chords import CHORD_SECONDS
from surprise_live.scoring.echoes import is_double
from surprise_live.scoring.engine import Engine

LONGEST_DOUBT = 0.06  # Seconds for which a melody note may wait to see if it is replaced.
_LATEST_FOUND = 0.15  # Seconds. In sound, some of a chord's notes are found later than others.
_MARGIN = 1e-6  # Seconds, so that a key at the very end of a chord's window still joins it.
_MPE_MANAGER = 1  # Its all-notes-off speaks for every channel of an MPE instrument.

_Wire = tuple[str, int]  # A port and a channel.


class Voice:
    """`send` is given each message before the next is worked out.

    A Key follows the Expectation of its Note. `early` is shown it before that is worked out.
    """

    def __init__(
        self,
        engine: Engine,
        send: Callable[[Message], None],
        early: Callable[[Key], None] | None = None,
    ) -> None:
        self.engine, self._send, self._early = engine, send, early
        self.expectation = engine.expectation  # The last one sent.
        self._time = -math.inf  # Of the last event.
        self._holders: dict[int, set[_Wire]] = {}
        self._pedals: set[_Wire] = set()
        self._struck: dict[int, NoteOn] = {}  # The last key of each pitch.
        self._restruck: set[int] = set()  # Pitches whose last key was down already.
        self._chord: Chord | None = None  # The last one sent.
        self._doubtful: Note | None = None
        self._doubt_due = self._chord_due = math.inf

    @property
    def due(self) -> float:
        """When `wait` will next have something to send, a silence apart."""
        return min(self._doubt_due, self._chord_due)

    def is_double(self, key: NoteOn) -> bool:
        return is_double(key, self._struck.get(key.pitch), is_held=key.pitch in self._holders)

    def press(self, key: NoteOn) -> None:
        """The order of work for a key. The Engine's `prepare` comes later, when there is time."""
        engine, time = self.engine, self._advance(key.time)
        if engine.lapse(time):
            self._restart(time, "silence")
        note = engine.note_on(key.pitch, time, key.velocity, confidence=key.confidence)
        assert engine.key

        if note and not note.replaces:
            self._send_doubtful()
            if engine.prior is not self.expectation:
                self.expectation = engine.prior  # After a note that waited, or has just ended.
                self._send(self.expectation)
        elif not engine.key.joins:
            self._end_doubt()
        self._send_chord()
        if note:
            if self._doubtful:  # Nobody has heard of the note that this one replaces.
                note.replaces = self._doubtful.replaces
            self._doubtful, self._doubt_due = note, key.arrival + LONGEST_DOUBT
            if not engine.is_in_doubt:
                self._send_doubtful()
                if self._early:
                    self._early(engine.key)
                self.send_expectation()
        self._send(engine.key)

        heard_by = key.time + _LATEST_FOUND * (key.confidence < 1)
        self._chord_due = max(key.arrival, heard_by) + CHORD_SECONDS + _MARGIN
        holders, wire = self._holders.setdefault(key.pitch, set()), (key.port, key.channel)
        (self._restruck.add if wire in holders else self._restruck.discard)(key.pitch)
        holders.add(wire)
        self._struck[key.pitch] = key

    def release(self, key: NoteOff | NoteOn) -> None:
        holders, wire = self._holders.get(key.pitch, set()), (key.port, key.channel)
        if wire not in holders:
            return
        if key.pitch in self._restruck and self._struck[key.pitch].time == key.time:
            # Some files write a repeated note's start before the last one's end, on the same tick.
            self._restruck.remove(key.pitch)
            return
        holders.remove(wire)
        if holders:
            return
        del self._holders[key.pitch]
        time = self._advance(key.time)
        if self._doubtful and self._doubtful.pitch == key.pitch:
            self._end_doubt()
        self.engine.note_off(key.pitch, time)
        if not self._doubtful:
            self.send_expectation()  # A model that uses durations has a new one.
        self._send(Key(time, key.pitch, 0, self.engine.voice))

    def control(self, control: Control) -> None:
        number, time = control.controller, control.time
        if number in (SUSTAIN, RESET_CONTROLLERS, ALL_SOUND_OFF):
            down = number == SUSTAIN and control.value >= SWITCH_ON
            self._pedal((control.port, control.channel), down, time)
        if number == ALL_SOUND_OFF or number >= ALL_NOTES_OFF:
            channel = None if control.channel == _MPE_MANAGER else control.channel
            self._release_keys(time, control.port, channel)

    def let_go(self, time: float, port: str | None = None) -> None:
        """Release the keys and pedals of one port, or of all."""
        self._release_keys(time, port, None)
        for wire in [wire for wire in self._pedals if port in (None, wire[0])]:
            self._pedal(wire, False, time)

    def abandon(self, time: float) -> None:
        self._send_doubtful()
        for pitch in self._holders:
            self._send(Key(time, pitch, 0, self.engine.voice))
        if self._pedals:
            self._send(Pedal(time, False, self.engine.voice))

    def reset(self, time: float) -> None:
        self.end_chord(time)
        self.engine.reset()
        self._restart(self._advance(time), "request")

    def wait(self, time: float) -> None:
        """No event arrived before `time`, so a doubt or a chord may be over."""
        if time >= self._chord_due:
            self.end_chord()
        elif time >= self._doubt_due:
            self._end_doubt()

    def end_chord(self, time: float = math.inf) -> None:
        self._end_doubt()
        self._chord_due = math.inf
        self.engine.end_chord(time)
        self._send_chord()

    def notice_silence(self, time: float) -> None:
        """Announce a reset by silence while it lasts, and not only at the next key."""
        if not self._holders and self.engine.lapse(time):
            self._restart(self._advance(time), "silence")

    def send_expectation(self) -> None:
        """If it is news."""
        if (expectation := self.engine.expectation) is not self.expectation:
            self.expectation = expectation
            self._send(expectation)

    def _send_chord(self) -> None:
        if self.engine.chord and self.engine.chord is not self._chord:
            self._chord = self.engine.chord
            self._send(self._chord)

    def _end_doubt(self) -> None:
        if self._doubtful:
            self._send_doubtful()
            self.send_expectation()

    def _send_doubtful(self) -> None:
        if self._doubtful:
            self._send(self._doubtful)
            self._doubtful, self._doubt_due = None, math.inf

    def _advance(self, time: float) -> float:
        """An event that was detected late keeps its time, unless this voice has moved past it."""
        if time > self._time:
            self._time = time
        return self._time

    def _restart(self, time: float, cause: str) -> None:
        self._send(Reset(time, cause, self.engine.voice))
        self.send_expectation()

    def _pedal(self, wire: _Wire, down: bool, time: float) -> None:
        was_down = bool(self._pedals)
        (self._pedals.add if down else self._pedals.discard)(wire)
        if bool(self._pedals) != was_down:
            time = self._advance(time)
            self.engine.sustain(down, time)
            self._send(Pedal(time, down, self.engine.voice))

    def _release_keys(self, time: float, only_port: str | None, only_channel: int | None) -> None:
        keys = [
            NoteOff(time, pitch, channel, port)
            for pitch, holders in self._holders.items()
            for port, channel in holders
            if only_port in (None, port) and only_channel in (None, channel)
        ]
        for key in keys:
            self._restruck.discard(key.pitch)
            self.release(key)
