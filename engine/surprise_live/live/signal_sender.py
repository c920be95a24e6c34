"""Sends a show's signals: at once after each note, then steadily for as long as they move."""

import time
from dataclasses import dataclass
from functools import partial

from surprise_live.live.paced import ASLEEP, PacedOutput
from surprise_live.live.session import Session
from surprise_live.live.supervisor import SupervisedListener
from surprise_live.messages import DUET_VOICE, Key, Message, Note, Reset, Signals
from surprise_live.plugins import Heard
from surprise_live.signals.bank import SignalBank
from surprise_live.signals.formula import LONGEST_HORIZON

_STILL = 1e-4  # A smaller change is not worth a message: a decay may never reach zero.
_ALERT_SECONDS = 1.0  # How long after the last movement it still looks at the full rate.
_DOZE_SECONDS = 0.2


@dataclass(slots=True)
class _Voice:
    sent: dict[str, float]
    onset: float | None = None  # Of the last melody note.
    is_watched: bool = False
    # In show time. Until then a note may yet leave a window, and so move a signal that is still.
    remembers_until: float = -1.0
    alert_until: float = 0.0  # In real time.


class SignalSender(PacedOutput):
    def __init__(self, session: Session) -> None:
        self._session = session
        self._bank = SignalBank(session.settings, partial(SupervisedListener, session.report))
        self._voices = {name: _Voice(self._bank.read(0, name)) for name in self._bank.graphs}
        self._full_rate = 1 / session.settings.signal_rate
        super().__init__("the signal sender", session)

    def wants(self, message: Message) -> bool:
        return isinstance(message, Heard) and message.voice != DUET_VOICE

    def take(self, messages: list[Message]) -> None:
        alert_until = time.monotonic() + _ALERT_SECONDS
        for message in messages:
            assert isinstance(message, Heard)
            self._bank.hear(message)
            voice = self._voices[message.voice]
            voice.is_watched, voice.alert_until = True, alert_until
            if isinstance(message, Note):
                voice.onset, voice.remembers_until = message.time, message.time + LONGEST_HORIZON
                voice.sent = {}  # A note always gets its message, even if nothing has moved.
            elif isinstance(message, Reset):
                voice.remembers_until = message.time
            elif isinstance(message, Key) and message.time == voice.onset:
                self._send(message.time, message.voice)
        self.period = self._full_rate

    def tick(self) -> None:
        now = self._session.seal()
        if self.is_behind:  # A reading now would miss those messages.
            return
        periods = []
        for name, voice in self._voices.items():
            if voice.is_watched:
                self._send(now, name)
                if time.monotonic() < voice.alert_until:
                    periods.append(self._full_rate)
                elif now < voice.remembers_until:
                    periods.append(max(self._full_rate, _DOZE_SECONDS))
                else:
                    voice.is_watched = False
        self.period = min(periods, default=ASLEEP)

    def finish(self) -> None:
        self._bank.close()

    def _send(self, moment: float, name: str | None) -> None:
        voice, values = self._voices[name], self._bank.read(moment, name)
        if _has_moved(voice.sent, values):
            voice.sent, voice.alert_until = values, time.monotonic() + _ALERT_SECONDS
            self._session.publish([Signals(moment, values, name)])


def _has_moved(sent: dict[str, float], values: dict[str, float]) -> bool:
    """The last step to zero counts however small it is, so that receivers end exactly at rest."""
    return sent.keys() != values.keys() or any(
        abs(x - sent[name]) > _STILL or x == 0 != sent[name] for name, x in values.items()
    )
