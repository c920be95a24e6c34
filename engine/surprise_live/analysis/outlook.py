"""What a predictor expected besides the pitch. Shows have no use for it, so no message has it."""

import math
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from surprise_live.ensemble import Ensemble
from surprise_live.messages import Expectation, Message, Note
from surprise_live.model.information import entropy
from surprise_live.plugins import Predictor

MEMORIES = "long", "short"
MEMORY_COLUMNS = [
    f"{memory}_{measure}"
    for memory in MEMORIES
    for measure in ("surprisal", "entropy", "timing_surprisal", "timing_entropy")
]


class Outlook(NamedTuple):
    timing_entropy: float | None = None
    memories: Mapping[str, Predictor] = {}  # Copies, each of which consults one memory alone.

    def columns(self, note: Note) -> dict[str, float | None]:
        """For the note that came next."""
        columns = {"timing_entropy": self.timing_entropy}
        for name, memory in self.memories.items():
            timing = memory.timing_probability(note.time)
            columns |= {
                f"{name}_surprisal": -math.log2(memory.probabilities[note.pitch]),
                f"{name}_entropy": memory.entropy(),
                f"{name}_timing_surprisal": None if timing is None else -math.log2(timing),
                f"{name}_timing_entropy": _timing_entropy(memory),
            }
        return columns


_UNKNOWN = Outlook()


class Outlooks:
    """Takes one as each Expectation is sent: by the time that is read, the model has moved on."""

    def __init__(self, unplayed: Ensemble, *, memories: bool) -> None:
        self.ensemble, self._memories = unplayed.afresh(self._notice), memories
        self._unread: deque[Outlook] = deque()
        self._latest = {voice: self._take(voice) for voice in self.ensemble.voices}
        self._priors: dict[str | None, Outlook] = {}

    def before_next_note(self) -> Outlook:
        """Ask once for each Note, in order."""
        return self._unread.popleft()

    def _notice(self, message: Message) -> None:
        if type(message) is Expectation:
            self._latest[message.voice] = self._take(message.voice)
        elif type(message) is Note:
            if not message.replaces:
                self._priors[message.voice] = self._latest.get(message.voice, _UNKNOWN)
            self._unread.append(self._priors[message.voice])

    def _take(self, voice: str | None) -> Outlook:
        predictor = self.ensemble.voices[voice].engine.predictor
        if self._memories and hasattr(predictor, "memories"):
            return Outlook(_timing_entropy(predictor), predictor.memories())
        return Outlook(_timing_entropy(predictor))


def _timing_entropy(predictor: Predictor) -> float | None:
    gaps = predictor.gap_distribution()
    return None if gaps is None else entropy(gaps[1])
