"""Sound in, note events out."""

import math
from dataclasses import dataclass

import numpy as np

from surprise_live.errors import SurpriseError
from surprise_live.events import Instrument, NoteOff, NoteOn
from surprise_live.model.kernels import Floats
from surprise_live.model.store import ModelFile
from surprise_live.sound.notes.network import FITTED, Network
from surprise_live.sound.notes.onsets import LONGEST_WAIT, RULES, Onset, Onsets
from surprise_live.sound.notes.spectrum import HOP, RATE, SPAN, Analyser
from surprise_live.sound.notes.tuning import Tuning

# A float file may hold the values of 16-bit samples. Any louder, or not a number, is silence.
LOUDEST = 1e6
_SOUNDING = 0.4  # The chance above which a note is still held.
_QUIET_FRAMES = 5  # After so many, it is over for good.
_ENDING = 0.02  # Seconds that the network takes to hear an end.
_USUAL_VELOCITY, _VELOCITY_PER_DECIBEL = 76, 2.0
_LOUDNESS_NOTES = 24  # The recent notes that set the usual loudness.
# The network is too sure of real sound. A note's log odds of being right are a constant, a multiple
# of the network's chance, and a multiple of the squared semitones by which it is out of tune.
_LOG_ODDS = {"line": (-3.6, 8.0, -7.7), "voice": (-1.8, 3.4, -6.0), "keys": (-11.8, 14.7, 0.0)}


@dataclass
class _Held:
    row: int
    end: float  # As far as is known.
    quiet: int = 0  # Frames since it last sounded.


class NoteFinder:
    """Finds the notes in one player's sound, a block at a time.

    An event's `time` is when it happened and `arrived` is the end of the sound that showed it,
    both in seconds from the first sample. Neither goes back. How the sound is cut into blocks
    changes nothing. Use it from one thread.

    >>> finder = NoteFinder("line")
    >>> sound = np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE).astype(np.float32)
    >>> [(type(event).__name__, event.pitch) for event in finder.hear(sound) + finder.finish()]
    [('NoteOn', 69), ('NoteOff', 69)]
    """

    def __init__(self, instrument: Instrument = "line", port: str = "sound") -> None:
        if instrument not in RULES:
            raise SurpriseError(f"no instrument is named {instrument!r}; use {', '.join(RULES)}")
        model = ModelFile.load(FITTED)
        self.digest = model.digest()
        self._port, self._odds = port, _LOG_ODDS[instrument]
        self._analyser = Analyser()
        self._network = Network(model, instrument)
        self._onsets = Onsets(RULES[instrument], self._network.beliefs)
        self._tuning = Tuning()
        self._window = np.zeros((1, SPAN), np.float32)
        self._frame = self._analyser.analyse(self._window)[0]  # Compiles, and changes nothing.
        self._samples = 0
        self._held: dict[int, _Held] = {}
        self._latest = 0.0  # The time of the last event.
        self._notes, self._usual_decibels = 0, 0.0

    def hear(self, samples: Floats) -> list[NoteOn | NoteOff]:
        """Take any number of mono samples at RATE, and return the events that they decide."""
        if samples.ndim != 1:
            raise SurpriseError(f"sound of shape {samples.shape} is not mono; pass one channel")
        events: list[NoteOn | NoteOff] = []
        window = self._window[0]
        while len(samples):
            room = window[SPAN - HOP + self._samples % HOP :]
            part, samples = samples[: len(room)], samples[len(room) :]
            room[: len(part)] = np.where(np.abs(part) <= LOUDEST, part, 0)
            self._samples += len(part)
            if len(part) == len(room):
                events += self._step()
                window[:-HOP] = window[HOP:]
        return events

    def finish(self) -> list[NoteOn | NoteOff]:
        """The sound is over: decide what is pending, and release what is held."""
        last_frame = self._samples // HOP * HOP / RATE
        events = self._press(self._onsets.call(last_frame, self._tuning.semitones, is_last=True))
        return events + self._release(math.inf)

    @property
    def _now(self) -> float:
        return self._samples / RATE

    def _step(self) -> list[NoteOn | NoteOff]:
        now, sounding = self._now, self._network.beliefs.sounding
        self._frame = self._analyser.analyse(self._window)[0]
        self._network.hear(self._frame)
        reach = self._onsets.rule.is_line  # A line's note may wander into the next row.
        for held in self._held.values():
            chance = sum(sounding[max(held.row - reach, 0) : held.row + reach + 1].tolist())
            if chance > _SOUNDING and held.quiet < _QUIET_FRAMES:
                held.end, held.quiet = max(held.end, now - _ENDING), 0
            else:
                held.quiet += 1
        events = self._press(self._onsets.call(now, self._tuning.semitones))
        # An end is told only once no note can still be found that began before it.
        return events + self._release(now - LONGEST_WAIT)

    def _press(self, onsets: list[Onset]) -> list[NoteOn | NoteOff]:
        events: list[NoteOn | NoteOff] = []
        for onset in sorted(onsets):
            time = max(onset.time, self._latest)
            pitch, miss = self._tuning.name(onset.pitch, time)
            for other, held in self._held.items():
                if self._onsets.rule.is_line or other == pitch:
                    held.end = min(held.end, time)
            events += self._release(time)
            # It has had no frame in which to sound, so one called with it must not outdate it.
            self._held[pitch] = _Held(onset.row, max(time, max(onsets).time) + _ENDING)
            self._latest = time
            events.append(
                NoteOn(
                    time,
                    pitch,
                    self._velocity(onset.row),
                    port=self._port,
                    confidence=self._confidence(onset.chance, miss),
                    arrived=self._now,
                )
            )
        return events

    def _release(self, until: float) -> list[NoteOn | NoteOff]:
        events: list[NoteOn | NoteOff] = []
        for end, pitch in sorted((held.end, pitch) for pitch, held in self._held.items()):
            if end <= until:
                del self._held[pitch]
                self._latest = min(max(end, self._latest), self._now)
                events.append(NoteOff(self._latest, pitch, port=self._port, arrived=self._now))
        return events

    def _confidence(self, chance: float, miss: float) -> float:
        base, for_chance, for_miss = self._odds
        return 1 / (1 + math.exp(-(base + for_chance * chance + for_miss * miss**2)))

    def _velocity(self, row: int) -> int:
        decibels = self._analyser.loudness(self._frame, row)
        self._notes = min(self._notes + 1, _LOUDNESS_NOTES)
        self._usual_decibels += (decibels - self._usual_decibels) / self._notes
        velocity = _USUAL_VELOCITY + _VELOCITY_PER_DECIBEL * (decibels - self._usual_decibels)
        return min(max(round(velocity), 1), 127)
