"""The one place that tells a player's keys from repeats of them, and from what a show itself sent.

docs/live.md gives the rules in a musician's words.
"""

import math
from collections import deque
from dataclasses import dataclass, field

from surprise_live.events import PITCHES, SUSTAIN, SWITCH_ON, Control, Event, NoteOff, NoteOn
from surprise_live.messages import Key, Pedal

DOUBLE_SECONDS = 0.03
_PASSED_ON_SECONDS = 0.04  # Shorter than any finger can repeat a key.
_ROUND_TRIP_SECONDS = 0.15
_PEDAL = PITCHES  # The pedal is followed as one more key.
_REMEMBERED = 8  # Of each pitch.


def is_double(key: NoteOn, earlier: NoteOn | None, *, is_held: bool) -> bool:
    """Whether a key is the last of its pitch again, as from a layered sound or a MIDI thru."""
    if earlier is None or key.time - earlier.time > DOUBLE_SECONDS:
        return False
    return is_held or earlier.port != key.port


@dataclass(slots=True)
class _Sent:
    time: float
    velocity: int
    channel: int
    speed: float
    origin: str | None  # The port that played it, or None for a note of the show's own.
    played: float  # When it did.
    previous: set[str] | None  # The ports that returned the show's own note before this one.
    release: float = math.inf
    returned: set[str] = field(default_factory=set)  # Ports.
    unreleased: set[str] = field(default_factory=set)  # Those that owe its release.

    def is_recent(self, sent: float, event: Event, seconds: float = _ROUND_TRIP_SECONDS) -> bool:
        return 0 <= event.time - sent <= seconds * self.speed


class Echoes:
    """An echo is a key or pedal that was just sent out, coming back once from a port.

    It reads no clock, and is for one thread at a time.
    """

    def __init__(self) -> None:
        self._sent = [deque[_Sent](maxlen=_REMEMBERED) for _ in range(PITCHES + 1)]
        self._last_own: _Sent | None = None
        self._played: dict[int, NoteOn] = {}  # The last key of each pitch that was no echo.
        self._down: set[tuple[str, int]] = set()  # Those keys, by port and pitch, until released.
        self._players: set[str] = set()  # Ports that have played a key of their own.
        self._mirrors: set[str] = set()  # Ports that have returned a key that they played.

    def expect(self, message: Key | Pedal, channel: int, *, is_own: bool, speed: float = 1) -> None:
        """Call it just before sending. `is_own` is for a note that the show made up.

        `speed` is the show's seconds in a real one.
        """
        is_key = isinstance(message, Key)
        pitch = message.pitch if isinstance(message, Key) else _PEDAL
        velocity = message.velocity if isinstance(message, Key) else int(message.down)
        if not velocity:
            for sent in self._sent[pitch]:
                if (sent.origin is None) == is_own:
                    sent.release = min(sent.release, message.time)
            return
        played = self._played.get(pitch) or NoteOn(message.time, 0, 0)
        origin = None if is_own else played.port
        previous = self._last_own.returned if self._last_own else None
        sent = _Sent(message.time, velocity, channel, speed, origin, played.time, previous)
        self._sent[pitch].append(sent)
        if is_own and is_key:
            self._last_own = sent

    def recognise(self, event: Event, *, is_player: bool = False) -> str | None:
        """What it is the echo of, or None. `is_player` is for a port that a voice is given to."""
        if isinstance(event, NoteOn):
            sent = self._match(event, is_player)
        elif isinstance(event, NoteOff):
            if (sent := self._match_release(event.pitch, event)) is None:
                self._down.discard((event.port, event.pitch))
        elif isinstance(event, Control) and event.controller == SUSTAIN:
            is_down = event.value >= SWITCH_ON
            sent = self._match_pedal(event) if is_down else self._match_release(_PEDAL, event)
        else:
            return None
        if sent is None:
            return None
        return "the duet's echo" if sent.origin is None else "echo of --midi-out"

    def _match(self, key: NoteOn, is_player: bool) -> _Sent | None:
        awaited = sorted(self._awaited(key.pitch, key), key=lambda s: s.velocity != key.velocity)
        own = [sent for sent in awaited if sent.origin is None][:1]
        for sent in [*own, *(sent for sent in awaited if sent.origin is not None)]:
            if sent.origin is None:
                sent.returned.add(key.port)
            if self._is_echo(sent, key, is_player):
                sent.returned.add(key.port)
                sent.unreleased.add(key.port)
                return sent
        self._players.add(key.port)
        self._played[key.pitch] = key
        self._down.add((key.port, key.pitch))
        return None

    def _is_echo(self, sent: _Sent, key: NoteOn, is_player: bool) -> bool:
        port, is_alike = key.port, sent.velocity == key.velocity
        if sent.origin is None:  # A synth may send on its own channel, and at its own velocity.
            has_echoed = (
                port not in self._players if sent.previous is None else port in sent.previous
            )
            return is_alike or has_echoed
        if port in self._mirrors:
            return True
        # Behind a slow model a key leaves late, and a finger may have had time to strike it again.
        since = sent.time if (port, key.pitch) in self._down else sent.played
        if port == sent.origin and sent.is_recent(since, key, _PASSED_ON_SECONDS):
            self._mirrors.add(port)  # Whatever else is missed, this ends a loop on its first turn.
            return True
        is_copy = is_alike and key.channel == sent.channel
        return is_copy and not is_player and port not in self._players

    def _match_pedal(self, pedal: Control) -> _Sent | None:
        """Let through, it would hold the pedal down, and so its release would never be sent."""
        for sent in self._awaited(_PEDAL, pedal):
            if sent.release == math.inf or pedal.port not in self._players - self._mirrors:
                sent.returned.add(pedal.port)
                return sent
        return None

    def _match_release(self, pitch: int, event: NoteOff | Control) -> _Sent | None:
        """Let through, it would lift the same key under the player's finger."""
        for sent in self._sent[pitch]:
            if event.port in sent.unreleased and sent.is_recent(sent.release, event):
                sent.unreleased.remove(event.port)
                return sent
        return None

    def _awaited(self, pitch: int, event: NoteOn | Control) -> list[_Sent]:
        return [
            sent
            for sent in self._sent[pitch]
            if event.port not in sent.returned and sent.is_recent(sent.time, event)
        ]
