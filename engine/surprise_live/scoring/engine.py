"""The Engine: notes in, surprisal and expectation out. It does no I/O and reads no clock."""

import copy
import math
import os
from operator import index as integer
from typing import Self

from surprise_live.events import PITCHES
from surprise_live.messages import Expectation, Note
from surprise_live.model.loading import DEFAULT_MODEL, load_predictor
from surprise_live.plugins import Predictor
from surprise_live.scoring.melody.tracker import Tracker, Verdict

SILENCE_SECONDS = 10.0
_LONG_AGO = 1e300  # Finite, so that one comparison also refuses a time of minus infinity.


class Engine:
    """Listens to one player. Use it from one thread at a time.

    The work for a note comes in three parts, so that a caller can send each answer before the next
    part starts: `note_on` looks the note up, `expectation` runs the model, and `prepare` does what
    can be done ahead of the next note. Skipping a part only defers it; the values are the same.

    `model` is a predictor, its name, or a model file. After `silence` seconds with no key going
    down or up, the Engine forgets what it heard; 0 or None means never. With `all_notes`, every
    note counts as melody. `voice` labels the results.
    """

    prior: Expectation  # What the last note was scored against.
    _expectation: Expectation | None  # None until the predictor's latest has been asked for.
    _unobserved: tuple[int, float, int] | None  # A note that is scored, but not yet modelled.
    _sounding: int | None  # The last melody pitch, until it ends.
    # Two copies of the predictor take turns, so that being ready to undo a note allocates nothing.
    _rewound: Predictor  # As it was before the last melody note.
    _spare: Predictor | None  # As it is now if `_has_spare`, and otherwise free for reuse.
    _has_spare: bool
    _onset: float
    _activity: float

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
        self.predictor = model.fork()
        self._rewound, self._spare = model.fork(), None
        self.voice = voice
        self._silence = silence or math.inf
        self._all_notes = all_notes
        self._pedal = False
        self._warm_up()

    def note_on(self, pitch: int, time: float, velocity: int = 80) -> Note | None:
        """Score a key going down. Returns None if it is not part of the melody.

        A note with `replaces` set is a better melody note from the same chord as the last one. It
        is scored as if that one had never been played.
        """
        pitch, velocity, time = integer(pitch), integer(velocity), float(time)
        if not (0 <= pitch < PITCHES and 0 <= velocity < 128 and self._onset <= time < math.inf):
            raise ValueError(self._complaint(pitch, time, velocity))
        if velocity == 0:
            self.note_off(pitch, time)
            return None
        self.lapse(time)
        self._onset = self._activity = time
        self._held.add(pitch)

        verdict = (
            Verdict.MELODY if self._all_notes else self._tracker.key_down(pitch, time, velocity)
        )
        if verdict is Verdict.ACCOMPANIMENT:
            return None
        replaces = verdict is Verdict.REPLACEMENT
        if replaces:
            self._rewind()
        else:
            self._end_note(time)

        expected = self._expectation or self._update()
        probability = expected.probabilities.item(pitch)
        timing = self.predictor.timing_probability(time)
        note = Note(
            self._index,
            time,
            pitch,
            velocity,
            -math.log2(probability),
            probability,
            expected.entropy,
            None if timing is None else -math.log2(timing),
            self._position,
            replaces,
            self.voice,
        )
        self._index += 1
        self._position += 1
        self._unobserved, self._sounding = (pitch, time, velocity), pitch
        self.prior, self._expectation = expected, None
        return note

    def note_off(self, pitch: int, time: float) -> None:
        """A key coming up. Also prepares for the next note."""
        if not math.isfinite(time):
            raise ValueError(f"time must be a number of seconds, not {time}")
        if pitch in self._held:
            self._held.remove(pitch)
            self._activity = max(self._activity, time)
            self._tracker.key_up(pitch, time)
            if pitch == self._sounding:
                self._end_note(time)
        self.prepare()

    def sustain(self, down: bool, time: float) -> None:
        """The sustain pedal going down or up."""
        self._pedal = down
        self._tracker.pedal(down, time)

    def set_beat(self, seconds: float) -> None:
        """The length of a beat, for models that count in beats. The bundled one needs none."""
        self.predictor.set_beat(seconds)
        self._has_spare = False

    @property
    def expectation(self) -> Expectation:
        """The distribution of the next melody pitch. Later notes do not change the result."""
        return self._expectation or self._update()

    def prepare(self) -> None:
        """Do now the part of the next note's work that does not depend on it."""
        if self._expectation is None:
            self._update()
        self.predictor.prepare()
        if not self._all_notes:
            self._copy()

    def lapse(self, time: float) -> bool:
        """Forget what was heard if the silence up to `time` is long enough, and say if it was.

        `note_on` does this itself. Call it to learn of the reset before the next note comes.
        """
        if self._position and time - self._activity >= self._silence:
            self._forget()
            return True
        return False

    def reset(self) -> None:
        """Return to the state of a new Engine."""
        self._index = 0
        self._onset = self._activity = -_LONG_AGO
        self._forget()

    def fork(self) -> Self:
        """An independent Engine in the same state, for asking "what if"."""
        twin = copy.copy(self)
        twin.predictor, twin._rewound = self.predictor.fork(), self._rewound.fork()
        twin._spare, twin._has_spare = None, False
        twin._tracker, twin._held = self._tracker.fork(), self._held.copy()
        return twin

    def _forget(self) -> None:
        self.predictor.reset()
        self._tracker = Tracker(pedal=self._pedal)
        self._held: set[int] = set()
        self._position = 0
        self._sounding = self._unobserved = None
        self._has_spare = False
        self.prior = self._update()

    def _update(self) -> Expectation:
        predictor = self.predictor
        if self._unobserved:
            if not self._all_notes:
                self._rewound, self._spare = self._copy(), self._rewound
                self._has_spare = False
            predictor.observe(*self._unobserved)
            self._unobserved = None
        self._expectation = Expectation(predictor.entropy(), predictor.probabilities, self.voice)
        return self._expectation

    def _copy(self) -> Predictor:
        """The spare, brought up to date."""
        if self._spare is None:
            self._spare = self.predictor.fork()
        elif not self._has_spare:
            self._spare = self.predictor.fork_into(self._spare)
        self._has_spare = True
        return self._spare

    def _end_note(self, time: float) -> None:
        """Tell a model that uses durations that the last melody note is over."""
        if self._sounding is not None:
            self._sounding = None
            if self._unobserved:
                self._update()
            if self.predictor.settle(time):
                self._expectation, self._has_spare = None, False

    def _rewind(self) -> None:
        if self._unobserved is None:
            self.predictor, self._rewound, self._has_spare = self._rewound, self.predictor, False
        self._expectation = self.prior
        self._index -= 1
        self._position -= 1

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
        return f"time went back from {self._onset} to {time}; call reset() before a new piece"
