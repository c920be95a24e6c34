"""The Engine: notes in, surprisal and expectation out. It does no I/O and reads no clock."""

import copy
import math
import os
from operator import index as integer
from typing import Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.messages import Chord, Expectation, Key, Note
from surprise_live.model.loading import DEFAULT_MODEL
from surprise_live.plugins import Predictor
from surprise_live.plugins.harmony import HarmonyModel
from surprise_live.scoring import DEFAULT_HARMONY, SILENCE_SECONDS
from surprise_live.scoring.chords import CHORD_SECONDS, Chords
from surprise_live.scoring.harmony import Harmony, HarmonyExpectation
from surprise_live.scoring.melody.scorer import MelodyScorer
from surprise_live.scoring.melody.tracker import Tracker, Verdict
from surprise_live.scoring.models import harmony_model, melody_model

_LONG_AGO = -1e300  # Finite, so that one comparison also refuses a time of minus infinity.


class Engine:
    """Listens to one player. Use it from one thread at a time.

    The work for a note comes in three parts, so that a caller can send each answer before the next
    part starts: `note_on` looks the note up, `expectation` and `next_keys` run the melody's model
    and the harmony's, and `prepare` does what can be done ahead of the next note. Skipping a part
    only defers it; the values are the same.

    `model` is a predictor, its name, or a model file, and `harmony` likewise, or "off". After
    `silence` seconds with no key down, the Engine forgets what it heard; 0 or None means never.
    With `all_notes`, every note counts as melody. `voice` labels the results.

    >>> engine = Engine()
    >>> notes = [engine.note_on(pitch, time=0.0) for pitch in (48, 55, 64)]
    >>> engine.key.pitch, engine.end_chord().name
    (64, 'C')
    """

    key: Key | None  # The last key that went down, melody or not.
    onset: float  # When it did.
    chord: Chord | None  # The last that is known to be complete.
    is_in_doubt: bool  # Whether the last melody note may well be replaced.
    scores_chords = True  # False saves time where only keys are wanted. Set it before any key.
    _unheard: Key | None  # Looked up, but not yet given to the harmony model.
    _activity: float  # When a key last went down or up.
    _has_older_key_down: bool  # One from before the latest chord.

    def __init__(
        self,
        model: str | os.PathLike[str] | Predictor | None = None,
        *,
        harmony: str | os.PathLike[str] | HarmonyModel | None = DEFAULT_HARMONY,
        silence: float | None = SILENCE_SECONDS,
        all_notes: bool = False,
        voice: str | None = None,
    ) -> None:
        if silence is not None and not silence >= 0:
            raise ValueError(f"silence must be 0 seconds or more, not {silence}")
        if model is None or isinstance(model, str | os.PathLike):
            model = melody_model(model or DEFAULT_MODEL)
        if isinstance(harmony, str | os.PathLike):
            harmony = harmony_model(harmony)
        self.voice, self.silence, self.all_notes = voice, silence, all_notes
        self._melody = MelodyScorer(model, voice)
        self._harmony = Harmony(harmony, voice) if harmony else None
        self._pedal = self._is_chord_open = self._releases_keys = False
        self._warm_up()

    def note_on(
        self, pitch: int, time: float, velocity: int = 80, *, confidence: float = 1.0
    ) -> Note | None:
        """Score a key going down. Returns None if it is not part of the melody.

        A note with `replaces` set is a better melody note from the same chord as the last one. It
        is scored as if that one had never been played. `confidence`, that of a note found in
        sound, is passed on and changes no other value.
        """
        pitch, velocity, time = integer(pitch), integer(velocity), float(time)
        if not (0 <= pitch < PITCHES and 0 <= velocity < 128 and self.onset <= time < math.inf):
            raise ValueError(self._complaint(pitch, time, velocity))
        if velocity == 0:
            self.note_off(pitch, time)
            return None
        self.lapse(time)
        joins = self._chords.strike(pitch, time)
        self._has_older_key_down = (self._has_older_key_down or not joins) and bool(self._held)
        self._held.add(pitch)
        key = Key(time, pitch, velocity, self.voice, joins=joins, confidence=confidence)
        if harmony := self._caught_up_harmony():
            if not joins:
                self._score_chord(time)
            key.surprisal, key.entropy = harmony.look_up(pitch, joins)
            self._unheard, self._is_chord_open = key, self.scores_chords
        self.key, self.onset, self._activity = key, time, time
        if self.all_notes:
            self.is_in_doubt = False
            note = self._melody.score(pitch, time, velocity, is_final=True)
            note.confidence = confidence
            return note

        tracker = self._tracker
        verdict = tracker.key_down(pitch, time, velocity, joins)
        if verdict is Verdict.ACCOMPANIMENT:
            return None
        note = self._melody.score(pitch, time, velocity, replaces=verdict is Verdict.REPLACEMENT)
        note.confidence, self.is_in_doubt = tracker.confidence * confidence, tracker.is_in_doubt
        return note

    def note_off(self, pitch: int, time: float) -> None:
        """A key coming up. Also prepares for the next note."""
        if not math.isfinite(time):
            raise ValueError(f"time must be a number of seconds, not {time}")
        if pitch in self._held:
            pitch, time = integer(pitch), float(time)
            self._held.remove(pitch)
            self._activity, self._releases_keys = max(self._activity, time), True
            self._chords.lift(pitch)
            if harmony := self._harmony_at(time):
                harmony.key_up(pitch, time)
            self._tracker.key_up(pitch, time)
            if pitch == self._melody.sounding:
                self._melody.end_note(time)
        self.prepare()

    def sustain(self, down: bool, time: float) -> None:
        """The sustain pedal going down or up."""
        self._pedal = down
        self._tracker.pedal(down, time)
        if harmony := self._harmony_at(time):
            harmony.pedal(down, time)

    def end_chord(self, time: float = math.inf) -> Chord | None:
        """Let no further key join the latest chord, from `time` at the latest, and score it.

        A later key or release does this itself, and leaves the result in `chord`.
        """
        self._chords.close()
        self._score_chord(time)
        return self.chord

    def set_beat(self, seconds: float) -> None:
        """The length of a beat, for models that count in beats. The bundled one needs none."""
        self._melody.set_beat(seconds)

    @property
    def predictor(self) -> Predictor:
        return self._melody.predictor

    @property
    def expectation(self) -> Expectation:
        """The distribution of the next melody pitch. Later notes do not change the result."""
        return self._melody.expectation

    @property
    def prior(self) -> Expectation:
        """What the last melody note was scored against."""
        return self._melody.prior

    @property
    def next_keys(self) -> NDArray[np.float64] | None:
        """The next key's distribution, or None with harmony off.

        Its shape is (2, 128): first if that key starts a chord, and then if it joins this one.
        """
        harmony = self._caught_up_harmony()
        return harmony.model.probabilities if harmony else None

    @property
    def next_harmony(self) -> HarmonyExpectation | None:
        """What is expected after `chord`, or None with harmony off."""
        return self._harmony.expectation if self._harmony else None

    def prepare(self) -> None:
        """Do now the part of the next note's work that does not depend on it."""
        self._melody.prepare(may_undo=not self.all_notes)
        if harmony := self._caught_up_harmony():
            harmony.prepare()

    def lapse(self, time: float) -> bool:
        """Forget what was heard if the silence up to `time` is long enough, and say if it was.

        `note_on` does this itself. Call it to learn of the reset before the next note comes.
        """
        if not (self.key and self.silence) or time - self._activity < self.silence:
            return False
        # Keys that are down are music, unless this player never sends a release.
        if self._held and (self._releases_keys or not self._has_older_key_down):
            return False
        self._forget()
        return True

    def reset(self) -> None:
        """Return to the state of a new Engine."""
        self._melody.index = 0
        self.onset = self._activity = _LONG_AGO
        self._releases_keys = False
        self._forget()

    def change_model(self, model: Predictor) -> None:
        """Carry on with another predictor, which has heard nothing yet."""
        index, self._melody = self._melody.index, MelodyScorer(model, self.voice)
        self._melody.index = index

    def change_harmony(self, model: HarmonyModel | None) -> None:
        """Likewise, for the harmony."""
        self._harmony = Harmony(model, self.voice) if model else None
        self._forget_harmony()

    def fork(self, *, harmony: bool = True) -> Self:
        """An independent Engine in the same state, for asking "what if".

        Without `harmony` it scores the melody alone, and is much quicker.
        """
        twin = copy.copy(self)
        twin._harmony = self._harmony.fork() if harmony and self._harmony else None
        twin._melody, twin._tracker = self._melody.fork(), self._tracker.fork()
        twin._chords, twin._held = self._chords.fork(), self._held.copy()
        return twin

    def _caught_up_harmony(self) -> Harmony | None:
        if self._harmony and (key := self._unheard):
            self._unheard = None
            self._harmony.key_down(key.pitch, key.time, key.velocity, key.joins)
        return self._harmony

    def _harmony_at(self, time: float) -> Harmony | None:
        """A chord is named by what sounded as it ended, so it is scored before later changes."""
        if time > self.onset + CHORD_SECONDS:
            self._score_chord(time)
        return self._caught_up_harmony()

    def _score_chord(self, time: float) -> None:
        if self._is_chord_open and (harmony := self._caught_up_harmony()):
            complete = min(max(time, self.onset), self.onset + CHORD_SECONDS)
            self.chord, self._is_chord_open = harmony.close_chord(complete), False

    def _forget_harmony(self) -> None:
        self.chord = self._unheard = None
        self._is_chord_open = False
        if self._harmony:
            self._harmony.reset()
            self._harmony.pedal(self._pedal, max(self._activity, 0))

    def _forget(self) -> None:
        self._melody.forget()
        self._forget_harmony()
        self._tracker, self._chords = Tracker(pedal=self._pedal), Chords()
        self._held: set[int] = set()
        self._has_older_key_down = self.is_in_doubt = False
        self.key = None

    def _warm_up(self) -> None:
        """Run every path once, so that the first real note compiles nothing."""
        self.reset()
        for step, pitch in enumerate((48, 60, 64, 62)):
            self.note_on(pitch, time=step // 2)
            self.prepare()
        self.note_off(62, time=2)
        self.reset()

    def _complaint(self, pitch: int, time: float, velocity: int) -> str:
        if not 0 <= pitch < PITCHES:
            return f"pitch must be from 0 to 127, not {pitch}"
        if not 0 <= velocity < 128:
            return f"velocity must be from 0 to 127, not {velocity}"
        if not math.isfinite(time):
            return f"time must be a number of seconds, not {time}"
        return f"time went back from {self.onset} to {time}; call reset() before a new piece"
