"""Plays notes to a harmony model, through the scorer that a show uses."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from surprise_live.messages import Chord
from surprise_live.plugins.harmony import HarmonyModel
from surprise_live.scoring.chords import CHORD_SECONDS, Chords
from surprise_live.scoring.harmony import Harmony
from surprise_live.training.harmony.pieces import NOTE
from surprise_live.training.harmony.renditions import NO_PEDAL, PEDAL, Actions, in_order


def play(
    model: HarmonyModel,
    actions: Actions,
    *,
    close: bool = True,
    between: Callable[[Harmony], None] = lambda harmony: None,
) -> tuple[list[tuple[float, float]], list[Chord]]:
    """Each key's surprisal and entropy, and each chord unless `close` is off."""
    harmony, grouping = Harmony(model), Chords()
    keys, chords, complete = [], [], 0.0
    for time, pitch, velocity in actions.tolist():
        if pitch == PEDAL:
            harmony.pedal(velocity > 0, time)
        elif velocity == 0:
            grouping.lift(pitch)
            harmony.key_up(pitch, time)
        else:
            joins = grouping.strike(pitch, time)
            if close and keys and not joins:
                chords.append(harmony.close_chord(min(complete, time)))
            keys.append(harmony.look_up(pitch, joins))
            harmony.key_down(pitch, time, velocity, joins)
            complete = time + CHORD_SECONDS
        between(harmony)
    return keys, [*chords, harmony.close_chord(complete)] if close else []


def block_chords(chords: Iterable[Sequence[int]]) -> Actions:
    """One a second, each held until the next."""
    notes = [(time, time + 1, pitch, 80) for time, chord in enumerate(chords) for pitch in chord]
    return in_order(np.array(notes, NOTE), NO_PEDAL)
