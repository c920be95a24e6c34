"""Tells the duet's own notes, coming back through a synth or a loopback, from the player's."""

import math
from collections import deque
from dataclasses import dataclass, field

from surprise_live.events import NoteOff, NoteOn
from surprise_live.messages import Key

ROUND_TRIP_SECONDS = 0.15
_REMEMBERED = 16


@dataclass(slots=True)
class _Sent:
    key: Key
    previous: set[str] | None  # The ports that returned the note before.
    release: float = math.inf
    returned: set[str] = field(default_factory=set)  # Ports.
    unreleased: set[str] = field(default_factory=set)  # Those that owe its release.


class Echoes:
    """An echo has the pitch and velocity of a note just sent, and comes once from each port.

    The channel may differ, since a synth sends on its own. So may the velocity, from a port that
    returned the note before as well. It reads no clock, and is for one thread at a time.
    """

    def __init__(self, window: float = ROUND_TRIP_SECONDS) -> None:
        self._window = window
        self._sent: deque[_Sent] = deque(maxlen=_REMEMBERED)
        self._played: set[str] = set()  # Ports with a player, as far as the first note can tell.

    def expect(self, key: Key) -> None:
        """Call it before the key is sent. The duet plays one note at a time."""
        if key.velocity:
            self._sent.append(_Sent(key, self._sent[-1].returned if self._sent else None))
        else:
            self._sent[-1].release = key.time

    def is_echo(self, event: NoteOn | NoteOff) -> bool:
        candidates = [sent for sent in self._sent if sent.key.pitch == event.pitch]
        if isinstance(event, NoteOff):
            return self._is_release(event, candidates)
        return self._is_note(event, candidates)

    def _is_note(self, event: NoteOn, candidates: list[_Sent]) -> bool:
        port = event.port
        if not self._sent:
            self._played.add(port)
        awaited = [
            sent
            for sent in candidates
            if port not in sent.returned and self._follows(sent.key.time, event)
        ]
        if not awaited:
            return False
        alike = [sent for sent in awaited if sent.key.velocity == event.velocity]
        sent = (alike or awaited)[0]
        sent.returned.add(port)
        echoes = port not in self._played if sent.previous is None else port in sent.previous
        if alike or echoes:
            sent.unreleased.add(port)
        return port in sent.unreleased

    def _is_release(self, event: NoteOff, candidates: list[_Sent]) -> bool:
        """Let through, it would lift the same key under the player's finger."""
        for sent in candidates:
            if event.port in sent.unreleased and self._follows(sent.release, event):
                sent.unreleased.remove(event.port)
                return True
        return False

    def _follows(self, time: float, event: NoteOn | NoteOff) -> bool:
        return 0 <= event.time - time <= self._window
