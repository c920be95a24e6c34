"""Sends a show's signals: at once after each note, then steadily for as long as they move."""

import copy
import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from surprise_live.events import DUET_VOICE, SOUND_RATE, Sound
from surprise_live.live.hub import Step
from surprise_live.live.session import Session
from surprise_live.live.supervisor import SupervisedListener
from surprise_live.mailbox import STALL_LOOKS, Worker
from surprise_live.messages import Chord, Key, Message, Note, Reset, Signals
from surprise_live.plugins import Heard
from surprise_live.scoring import Scoring
from surprise_live.settings import Settings
from surprise_live.signals.bank import SignalBank, comes_after
from surprise_live.signals.formula import LONGEST_HORIZON
from surprise_live.signals.tables import LARGEST, SignalSettings

_STILL = 1e-4  # A smaller change is not worth a message: a decay may never reach zero.
_ALERT_SECONDS = 1.0  # How long after the last movement it still looks at the full rate.
_DOZE_SECONDS = 0.2
_MOST_WAITING_BLOCKS = 8


@dataclass(slots=True)
class _Voice:
    sent: dict[str, float] = field(default_factory=dict)
    latest: float = 0.0  # The time of the latest reading that was sent.
    unread: float | None = None  # The time of a note, key or chord that awaits its reading.
    is_note: bool = False  # A note always gets its message, even if nothing has moved.
    onset: float | None = None  # Of the last melody note.
    is_watched: bool = False
    # In show time. Until then a note may yet leave a window, and so move a signal that is still.
    remembers_until: float = -1.0
    alert_until: float = 0.0  # In real time.


class SignalSender(Worker[Sequence[Heard] | Sound | Step]):
    """To the Hub it is one more Outlet."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._bank = SignalBank(session.settings, partial(SupervisedListener, session.report))
        self.bank = self._bank  # The latest, which its thread may not have reached.
        self.is_wide = False  # Whether it also works out the signals that it does not send.
        self._rate = session.settings[SignalSettings].signal_rate
        self._voices = {name: _Voice(self._bank.read(0, name)) for name in self._bank.graphs}
        self._beat = 0.0  # When the last steady reading was due.
        self._period = math.inf
        self._sounds: list[Sound] = []  # They wait for the next reading: a wake-up is costly.
        self._sounds_lock = threading.Lock()
        super().__init__(
            "the signal sender",
            session.report,
            self._receive,
            self._tick,
            lambda: self._bank.close(),
            patience=5 * STALL_LOOKS,  # It waits out each listener that stalls.
        )

    def deliver(self, messages: Sequence[Message]) -> None:
        heard = [m for m in messages if isinstance(m, Heard) and m.voice != DUET_VOICE]
        if heard and self._session.settings[SignalSettings].signal_rate:
            self._post_sounds()
            self.post(heard, len(heard))

    def hear_sound(self, sound: Sound) -> None:
        """From any thread. The samples must not change afterwards."""
        if self.bank.hears_sound and self._session.settings[SignalSettings].signal_rate:
            with self._sounds_lock:
                self._sounds.append(sound)
            if self._period >= _DOZE_SECONDS or len(self._sounds) >= _MOST_WAITING_BLOCKS:
                self._post_sounds()

    def run(self, step: Step) -> None:
        self.post(step)

    def adopt(self, bank: SignalBank, settings: Settings) -> Step:
        """The step that puts a successor of `self.bank` in its place."""
        if self.is_wide and bank is not self.bank:
            sent = bank.names
            bank.follow([name for name, node in bank.plan.nodes.items() if not node.request])
            bank.names = sent
        self.bank = bank
        return partial(self._swap, bank, settings[SignalSettings].signal_rate)

    def widen(self, settings: Settings) -> None:
        """From now on, be ready for `read_all`. On the show's main thread."""
        if not self.is_wide:
            self.is_wide = True
            self.run(self.adopt(copy.copy(self.bank), settings))

    def read_all(self, voice: str | None) -> dict[str, float] | None:
        """Sent or not; None while a message is on its way. On its own thread."""
        self._hear_waiting_sounds(time.perf_counter())
        moment, graph = self._session.settle(), self._bank.graphs.get(voice)
        if moment is None or self.backlog or graph is None:
            return None
        nodes, values = self._bank.plan.nodes, graph.values(moment).items()
        return {name: x for name, x in values if abs(x) <= LARGEST and not nodes[name].request}

    def _post_sounds(self) -> None:
        if self._sounds:
            with self._sounds_lock:
                for sound in self._sounds:
                    self.post(sound)
                self._sounds.clear()

    def _hear_waiting_sounds(self, now: float) -> None:
        """Unless something that came before them is still in the mailbox."""
        with self._sounds_lock:
            if self.backlog:
                return
            sounds, self._sounds = self._sounds, []
        for sound in sounds:
            self._hear_sound(sound, now)

    def _swap(self, bank: SignalBank, rate: float) -> None:
        if bank is not self._bank:
            bank.take_over(self._bank)
            self._voices = {name: self._voices.get(name) or _Voice() for name in bank.graphs}
            for voice in self._voices.values():  # What is new is sent without waiting for a note.
                voice.is_watched |= voice.onset is not None
                voice.sent = {}
        self._bank, self._rate = bank, rate
        self._period = 1 / rate if rate else math.inf

    def _receive(self, item: Sequence[Heard] | Sound | Step) -> None:
        if callable(item):
            item()
            return
        now = time.perf_counter()
        if isinstance(item, Sound):
            self._hear_sound(item, now)
        else:
            for message in item:
                if message.voice in self._voices:
                    self._hear(message, self._voices[message.voice], now)
            for name in self._voices:
                self._send_unread(name)
        if self._period == math.inf:
            self._beat = now
        self._period = 1 / self._rate if self._rate else math.inf

    def _hear_sound(self, sound: Sound, now: float) -> None:
        name = self._session.settings[Scoring].voice_of_sound(sound.port)
        if voice := self._voices.get(name):
            self._bank.hear_sound(sound, name)
            seconds = len(sound.samples) / SOUND_RATE  # It may have come early.
            voice.is_watched, voice.alert_until = True, now + seconds + _ALERT_SECONDS

    def _hear(self, message: Heard, voice: _Voice, now: float) -> None:
        if voice.unread is not None and comes_after(message, voice.unread):
            self._send_unread(message.voice)
        self._bank.hear(message)
        voice.is_watched, voice.alert_until = True, now + _ALERT_SECONDS
        match message:
            case Note():
                voice.unread = voice.onset = message.time
                voice.is_note = True
            case Key() if message.velocity or message.time == voice.onset:
                voice.unread = message.time
                voice.is_note |= message.time == voice.onset
            case Chord():
                voice.unread = message.complete
            case Reset():
                voice.remembers_until = message.time
        if voice.unread is not None:
            voice.remembers_until = voice.unread + LONGEST_HORIZON

    def _tick(self) -> float:
        now = time.perf_counter()
        if now >= self._beat + self._period:
            # Lateness neither adds up nor comes out later as a burst.
            self._beat = max(self._beat + self._period, now - self._period / 2)
            moment = self._session.settle()
            self._hear_waiting_sounds(now)
            if moment is not None and not self.backlog:  # Or the reading would miss some messages.
                self._period = min(self._follow(name, moment, now) for name in self._voices)
        return self._beat + self._period - now

    def _follow(self, name: str | None, moment: float, now: float) -> float:
        """Take a steady reading, and return the seconds until the next is needed."""
        voice = self._voices[name]
        if voice.is_watched:
            self._send(moment, name)
            if now < voice.alert_until:
                return 1 / self._rate
            if moment < voice.remembers_until:
                return max(1 / self._rate, _DOZE_SECONDS)
        voice.is_watched = False
        return math.inf

    def _send_unread(self, name: str | None) -> None:
        voice = self._voices[name]
        if voice.unread is not None:
            self._send(voice.unread, name)
            voice.unread = None

    def _send(self, moment: float, name: str | None) -> None:
        voice, values = self._voices[name], self._bank.read(moment, name)
        if voice.is_note or _has_moved(voice.sent, values):
            readings = [Signals(moment, values, name)]
            if moment < voice.latest and self._bank.hears_sound:
                # A note in sound is found late, and receivers must not be left with older sound.
                readings.append(Signals(voice.latest, self._bank.read(voice.latest, name), name))
            voice.sent, voice.latest, voice.is_note = readings[-1].values, readings[-1].time, False
            voice.alert_until = time.perf_counter() + _ALERT_SECONDS
            self._session.publish(readings)


def _has_moved(sent: dict[str, float], values: dict[str, float]) -> bool:
    """The last step to zero counts however small it is, so that receivers end exactly at rest."""
    return sent.keys() != values.keys() or any(
        abs(x - sent[name]) > _STILL or x == 0 != sent[name] for name, x in values.items()
    )
