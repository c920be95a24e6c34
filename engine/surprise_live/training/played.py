"""Scoring melodies with any predictor, by playing them to it. It needs no torch."""

from collections.abc import Iterable

import numpy as np

from surprise_live.plugins import Predictor
from surprise_live.scoring.engine import Engine
from surprise_live.training.corpus import Melody


def played_bits(predictor: Predictor, melodies: Iterable[Melody]) -> float:
    """The mean over melodies of their mean surprisal, as training reports it."""
    engine, means = Engine(predictor, harmony=None, silence=None, all_notes=True), []
    for melody in melodies:
        engine.reset()
        notes = map(engine.note_on, melody.pitches.tolist(), melody.times.tolist())
        means.append(np.mean([note.surprisal for note in notes if note]))
    return float(np.mean(means))
