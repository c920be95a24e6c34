"""Which keys are a player's melody and which are comping, and the chord that the comping makes.

The melody tracker answers another question: which line would a listener follow? When a left hand
plays alone, that is its top. A partner must know that the tune has stopped, so this goes by
register and by the shape of a hand, and needs no model. A key in doubt is melody until later keys
show that it was not.
"""

import math
from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from surprise_live.generation.chord_scale import ChordScale
from surprise_live.messages import Key
from surprise_live.scoring.sounding import Sounding

_REMEMBERED = 64  # Keys, of each part.
_LATEST = 9  # Keys, which give a part its register and its pace.

_MIDDLE_C = 60
_HIGHEST_COMPING = 69  # The top of a left hand's voicing.
_USUAL_FLOOR = 65  # Of a melody that has not been heard yet.
_STEP, _THIRD, _FOURTH, _FIFTH, _OCTAVE = 2, 4, 5, 7, 12  # Semitones.

_LEGATO_SECONDS = 0.12  # The longest overlap within one line.
_LINGER_SECONDS = 4.0  # For so long after its last release, a hand is still comping.
_TOGETHER_SECONDS = 0.09
_LONGEST_BEAT = 0.7  # Seconds.


@dataclass(slots=True, eq=False)
class Stroke:
    """One key, from going down to coming up."""

    key: Key
    release: float = math.inf
    is_melody: bool = False
    is_comping: bool = False  # A doubling or a slip is neither.


class Hands:
    """Give it every key of every voice, in order."""

    def __init__(self) -> None:
        self.chord: ChordScale | None = None  # It stands until a melody goes on without it.
        self._melodies: dict[str | None, deque[Stroke]] = defaultdict(
            lambda: deque(maxlen=_REMEMBERED)
        )
        self._comping: deque[Stroke] = deque(maxlen=_REMEMBERED)
        self._held: dict[tuple[str | None, int], Stroke] = {}
        self._together: dict[str | None, list[Stroke]] = {}  # Each voice's latest chord.
        self._pitches: deque[int] = deque(maxlen=_REMEMBERED)
        self._reach = 0  # The highest lone key that has been played under the melody.

    @property
    def melody(self) -> list[Stroke]:
        """That of the voice which had it last."""
        melodies = filter(None, self._melodies.values())
        return list(max(melodies, key=lambda melody: melody[-1].key.time, default=()))

    @property
    def is_leading(self) -> bool:
        """Whether a key of the melody is down."""
        return any(stroke.is_melody for stroke in self._held.values())

    def pace(self) -> float | None:
        """The melody's usual gap, in seconds."""
        gaps = [b.key.time - a.key.time for a, b in pairwise(self.melody[-_LATEST:])]
        return median(gaps) if gaps else None

    def beat(self) -> tuple[float, float] | None:
        """When the comping last struck, and the seconds in its beat, if it has one."""
        onsets = [chord[0].key.time for chord in self._chords()][-_LATEST:]
        gaps = sorted(b - a for a, b in pairwise(onsets) if b - a <= _LINGER_SECONDS)
        if not gaps:
            return None
        usual = gaps[len(gaps) // 2]
        return onsets[-1], usual / 2 ** max(math.ceil(math.log2(usual / _LONGEST_BEAT)), 0)

    def hear(self, key: Key) -> Stroke | None:
        """The stroke that this key begins or ends, as it is judged so far."""
        if stroke := self._held.pop((key.voice, key.pitch), None):
            stroke.release = key.time
            self._judge_overlaps(stroke)
        if not key.velocity:
            return stroke

        if all(key.time - earlier.release > _LINGER_SECONDS for earlier in self._comping):
            self._comping.clear()
            self.chord, self._reach = None, 0
        stroke = self._held[key.voice, key.pitch] = Stroke(key)
        earlier = self._together.get(key.voice, []) if key.joins else []
        self._together[key.voice] = together = [*earlier, stroke]
        self._pitches.append(key.pitch)
        self._judge(together)
        return stroke

    def forget_melody(self, voice: str | None) -> None:
        self._melodies.pop(voice, None)

    def forget_harmony(self) -> None:
        self.chord = None
        self._comping.clear()
        self._pitches.clear()

    def _judge(self, together: list[Stroke]) -> None:
        """Keys that went down together, afresh as each one joins."""
        was_comping = any(stroke.is_comping for stroke in together)
        for stroke in together:
            self._withdraw(stroke)
        *lower, top = sorted(together, key=lambda stroke: stroke.key.pitch)
        pitches = sorted(stroke.key.pitch for stroke in together)
        if self._is_comping(pitches):
            lower.append(top)
        else:
            top.is_melody = True
            self._melodies[top.key.voice].append(top)
            if len(lower) == 1 and _is_doubling(pitches[1] - pitches[0]):
                lower = []
        if lower or was_comping:
            self._comp(lower)

    def _is_comping(self, pitches: list[int]) -> bool:
        """Whether even the highest of these, which come lowest first, is no melody."""
        top, span = pitches[-1], pitches[-1] - pitches[0]
        latest = [stroke.key.pitch for stroke in self.melody[-_LATEST:]]
        floor = min(median(latest) - _FOURTH if latest else _USUAL_FLOOR, _HIGHEST_COMPING + 1)
        is_low = top < min(floor, max(_MIDDLE_C, self._reach + _STEP + 1))
        if span <= _THIRD:
            return is_low and bool(self._comping)
        if is_low or (top < floor and top - pitches[-2] < _FIFTH):
            return True
        return len(pitches) >= 3 and span < _OCTAVE and top <= _HIGHEST_COMPING

    def _judge_overlaps(self, lifted: Stroke) -> None:
        """Of two keys far apart that were down together for longer than legato, the lower comps."""
        for held in self._held.values():
            low, high = sorted((lifted, held), key=lambda stroke: stroke.key.pitch)
            apart = _FIFTH if low.key.pitch < _MIDDLE_C else _OCTAVE + 1
            is_inside = held.key.time < lifted.key.time - _TOGETHER_SECONDS
            overlaps = is_inside or lifted.release - held.key.time > _LEGATO_SECONDS
            is_far = high.key.pitch - low.key.pitch >= apart
            if low.is_melody and high.is_melody and is_far and overlaps:
                self._reach = max(self._reach, low.key.pitch)
                self._withdraw(low)
                self._comp([low])

    def _withdraw(self, stroke: Stroke) -> None:
        for part in (self._melodies[stroke.key.voice], self._comping):
            if stroke in part:
                part.remove(stroke)
        stroke.is_melody = stroke.is_comping = False

    def _comp(self, strokes: list[Stroke]) -> None:
        for stroke in strokes:
            stroke.is_comping = True
        self._comping += strokes
        # Keys may have changed parts since they went down, so the latest are heard over again.
        sounding, pitches = Sounding(), set[int]()
        for chord in self._chords()[-_LATEST:]:
            for stroke in chord:
                sounding.key_down(stroke.key.pitch, stroke.key.time)
                # A key that is let go just after the next chord belongs to the last.
                sounding.key_up(stroke.key.pitch, stroke.release - _LEGATO_SECONDS)
            pitches = sounding.harmony(sorted(s.key.pitch for s in chord), chord[-1].key.time)
        self.chord = ChordScale.of(pitches, list(self._pitches)) if pitches else None

    def _chords(self) -> list[list[Stroke]]:
        """The comping, grouped across voices."""
        chords: list[list[Stroke]] = []
        for stroke in sorted(self._comping, key=lambda stroke: stroke.key.time):
            if not chords or stroke.key.time - chords[-1][-1].key.time > _TOGETHER_SECONDS:
                chords.append([])
            chords[-1].append(stroke)
        return chords


def _is_doubling(interval: int) -> bool:
    return interval <= _THIRD or interval == _OCTAVE
