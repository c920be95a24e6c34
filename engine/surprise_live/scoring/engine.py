"""The Engine: notes in, surprisal and expectation out. It does no I/O and reads no clock."""

import copy
import math
import os
from operator import index as integer
from typing import Self

from surprise_live.events import PITCHES
from surprise_live.messages import Expectation, Key, Note
from surprise_live.model.loading import DEFAULT_MODEL, load_predictor
from surprise_live.plugins import Predictor
from surprise_live.scoring import SILENCE_SECONDS
from surprise_live.scoring.chords import Chords
from surprise_live.scoring.melody.scorer import MelodyScorer
from surprise_live.scoring.melody.tracker import Tracker, Verdict

_LONG_AGO = -1e300  # Finite, so that one comparison also refuses a time of minus infinity.


class Engine:
    """Listens to one player. Use it from one thread at a time.

    The work for a note comes in three parts, so that a caller can send each answer before the next
    part starts: `note_on` looks the note up, `expectation` runs the model, and `prepare` does what
    can be done ahead of the next note. Skipping a part only defers it; the values are the same.

    `model` is a predictor, its name, or a model file. After `silence` seconds with no key down,
    the Engine forgets what it heard; 0 or None means never. With `all_notes`, every note counts as
    melody. `voice` labels the results.
    """

    key: Key | None  # The last key that went down, melody or not.
    onset: float  # When it did.
    is_in_doubt: bool  # Whether the last melody note may well be replaced.
    _activity: float  # When a key last went down or up.
    _has_older_key_down: bool  # One from before the latest chord.

    def __init__(
        self,
        model: str | os.PathLike[str] | Predictor | None = None,
        *,
        silence: float | None = SILENCE_SECONDS,
        all_notes: bool = False,
        voice: str | None = None,
    ) -> None:
        if silence is not None and not silence >= 0:
            raise ValueError(f"silence must be 0 seconds or more, not {silence}")
        if model is None or isinstance(model, str | os.PathLike):
            model = load_predictor(os.fspath(model or DEFAULT_MODEL))
        self.voice, self.silence, self.all_notes = voice, silence, all_notes
        self._melody = MelodyScorer(model, voice)
        self._pedal = self._releases_keys = False
        self._warm_up()

    def note_on(self, pitch: int, time: float, velocity: int = 80) -> Note | None:
        """Score a key going down. Returns None if it is not part of the melody.

        A note with `replaces` set is a better melody note from the same chord as the last one. It
        is scored as if that one had never been played.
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
        self.onset = self._activity = time
        self.key = Key(time, pitch, velocity, self.voice, joins=joins)
        if self.all_notes:
            self.is_in_doubt = False
            return self._melody.score(pitch, time, velocity, is_final=True)

        tracker = self._tracker
        verdict = tracker.key_down(pitch, time, velocity, joins)
        if verdict is Verdict.ACCOMPANIMENT:
            return None
        note = self._melody.score(pitch, time, velocity, replaces=verdict is Verdict.REPLACEMENT)
        note.confidence, self.is_in_doubt = tracker.confidence, tracker.is_in_doubt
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
            self._tracker.key_up(pitch, time)
            if pitch == self._melody.sounding:
                self._melody.end_note(time)
        self.prepare()

    def sustain(self, down: bool, time: float) -> None:
        """The sustain pedal going down or up."""
        self._pedal = down
        self._tracker.pedal(down, time)

    def end_chord(self) -> None:
        """Let no further key join the latest chord."""
        self._chords.close()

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

    def prepare(self) -> None:
        """Do now the part of the next note's work that does not depend on it."""
        self._melody.prepare(may_undo=not self.all_notes)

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

    def fork(self) -> Self:
        """An independent Engine in the same state, for asking "what if"."""
        twin = copy.copy(self)
        twin._melody, twin._tracker = self._melody.fork(), self._tracker.fork()
        twin._chords, twin._held = self._chords.fork(), self._held.copy()
        return twin

    def _forget(self) -> None:
        self._melody.forget()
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
