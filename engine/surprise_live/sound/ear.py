"""The one way from samples to events, for a microphone and for a file."""

import numpy as np

from surprise_live.events import SOUND_RATE, Event, Instrument, NoteOff, NoteOn, Sound
from surprise_live.sound import notes
from surprise_live.sound.notes.finder import LOUDEST
from surprise_live.sound.resampling import Resampler, Samples


class Ear:
    """Hears one unbroken stream. Its times count the samples, from `origin`.

    >>> ear = Ear(48_000, "line", "a port")
    >>> tone = np.sin(np.arange(24_000, dtype=np.float32) * 2 * np.pi * 440 / 48_000) / 4
    >>> [event.pitch for event in ear.hear(tone[:, None]) if isinstance(event, NoteOn)]
    [69]
    """

    def __init__(self, rate: float, instrument: Instrument, port: str) -> None:
        self.origin = 0.0  # A microphone moves it, as its clock drifts from the show's.
        self._rate, self._port = rate, port
        self._finder = notes.NoteFinder(instrument, port)
        self._for_notes = Resampler(rate, notes.RATE, prompt=True)
        self._for_listeners = Resampler(rate, SOUND_RATE)
        self._heard = self._given = 0
        self._peak = 0.0

    @property
    def end(self) -> float:
        """The time up to which it has heard."""
        return self.origin + self._heard / self._rate

    def hear(self, block: Samples) -> list[Event]:
        """`block` is (samples, channels), and its channels are mixed."""
        peak = float(np.abs(block).max(initial=0))
        if not peak <= LOUDEST:
            return self.hear(np.where(np.abs(block) <= LOUDEST, block, np.float32(0)))
        self._peak = max(self._peak, peak)
        self._heard += len(block)
        return self._events(block.mean(axis=1, dtype=np.float32), is_last=False)

    def finish(self) -> list[Event]:
        """The sound is over: decide what is pending, and release what is held."""
        return self._events(np.zeros(0, np.float32), is_last=True)

    def _events(self, mono: Samples, *, is_last: bool) -> list[Event]:
        events: list[Event] = []
        if len(samples := self._for_listeners.convert(mono, is_last=is_last)):
            time = self.origin + self._given / SOUND_RATE
            events.append(Sound(time, samples, self._port, self._peak))
            self._given, self._peak = self._given + len(samples), 0.0
        found = self._finder.hear(self._for_notes.convert(mono, is_last=is_last))
        if is_last:
            found += self._finder.finish()
        return [*events, *map(self._moved, found)]

    def _moved(self, note: NoteOn | NoteOff) -> NoteOn | NoteOff:
        note.time, note.arrived = self.origin + note.time, self.origin + note.arrival
        return note
