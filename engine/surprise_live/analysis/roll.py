"""What a plot shows of one file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from surprise_live.analysis.kinds import Needs
from surprise_live.analysis.rows import KeyRow, key_rows, note_rows
from surprise_live.analysis.scorer import Scorer
from surprise_live.analysis.study import Study
from surprise_live.events import Event, NoteOn
from surprise_live.messages import Chord, Note
from surprise_live.take import Take

MOST_NOTES = 20_000


@dataclass
class Roll:
    name: str
    keys: list[KeyRow] = field(default_factory=list)
    chords: list[Chord] = field(default_factory=list)
    melodies: dict[str, list[Note]] = field(default_factory=dict)  # By model.
    harmony: str | None = None  # Its model.
    is_cut: bool = False


def gather(name: str, take: Take, study: Study) -> Roll:
    """A hearing of its own, since a plot shows every kind of row and no signals."""
    roll = Roll(name)
    for layers, predictor in study.choices():
        is_first = not roll.melodies
        needs = Needs(melody=True, harmony=is_first)
        scorer = Scorer(layers, predictor, needs, signals=False).for_take(take)
        hearing = scorer.start()
        messages = list(hearing.messages(_opening(take.events(), roll)))
        notes = [row.note for row in note_rows(hearing, messages)]
        roll.melodies[f"{scorer.name} {scorer.hash}".strip()] = notes
        if is_first:
            roll.keys = list(key_rows(hearing, messages))
            roll.chords = [message for message in messages if isinstance(message, Chord)]
            if "harmony" in (credits := scorer.credits):
                roll.harmony = f"{credits['harmony']} {credits['harmony_hash']}".strip()
    return roll


def _opening(events: Iterable[Event], roll: Roll) -> Iterator[Event]:
    struck = 0
    for event in events:
        struck += isinstance(event, NoteOn)
        if struck > MOST_NOTES:
            roll.is_cut = True
            return
        yield event
