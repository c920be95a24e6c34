"""The Engine, called as a library."""

from time import perf_counter

from surprise_live.bench.timing import Contender, melody
from surprise_live.scoring.engine import Engine

SURPRISAL = "key-down to surprisal"
EXPECTATION = "key-down to next expectation"
TOTAL = "total CPU a note"


def engine_contender(engine: Engine, *, after: int = 0, label: str = "") -> Contender:
    """`after` notes are played first, with no rests."""
    notes = melody()

    def play() -> dict[str, float]:
        pitch, time = next(notes)
        start = perf_counter()
        engine.note_on(pitch, time)
        scored = perf_counter()
        _ = engine.expectation
        expected = perf_counter()
        engine.note_off(pitch, time + 0.2)
        prepared = perf_counter()
        return {
            SURPRISAL + label: scored - start,
            EXPECTATION + label: expected - start,
            TOTAL + label: prepared - start,
        }

    for _ in range(after):
        play()
    return play
