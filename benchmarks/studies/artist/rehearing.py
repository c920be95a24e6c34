"""Does the live listener tell a second hearing from a first?"""

import numpy as np

from benchmarks.studies.artist.hearing import PRELUDES
from surprise_live.events import NoteOn
from surprise_live.messages import Key, Reset
from surprise_live.sources.library import find_files
from surprise_live.take import open_take
from surprise_plugins.listeners.familiarity import Familiarity

SETTINGS = {
    "Default": {},
    "The paper's vigilance and feedback": {"vigilance": 0.55, "feedback": 0.5},
}


def compare() -> list[dict]:
    """Each listener hears half of the preludes twice over, then the other half once."""
    preludes = [
        [event for event in open_take(source).events() if isinstance(event, NoteOn)]
        for source in find_files([PRELUDES])
    ]
    rows = []
    for name, options in SETTINGS.items():
        listener = Familiarity(options)
        for hearing, pieces in (
            ("first", preludes[:12]),
            ("second", preludes[:12]),
            ("other preludes", preludes[12:]),
        ):
            heard = [values for piece in pieces for values in _play(listener, piece)]
            means = {
                signal: np.mean([values[signal] for values in heard])
                for signal in ("familiarity", "novelty")
            }
            rows.append({"Settings": name, "Hearing": hearing} | means)
    return rows


def _play(listener: Familiarity, notes: list[NoteOn]) -> list:
    heard = []
    for note in notes:
        listener.hear(Key(note.time, note.pitch, note.velocity))
        heard.append(listener.read(note.time))
    listener.hear(Reset(notes[-1].time, "request"))
    return heard
