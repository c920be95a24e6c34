"""From a key going down to a verdict on it, with a confidence and perhaps a doubt."""

import numpy as np

from surprise_live.events import PITCHES
from surprise_live.jit import kernel
from surprise_live.model.records import Record, Records
from surprise_live.scoring.melody import rules
from surprise_live.scoring.melody.evidence import gather
from surprise_live.scoring.melody.history import (
    HISTORY,
    age,
    open_chord,
    release,
    remember,
    revise_chord,
)
from surprise_live.scoring.melody.network import (
    ACTIVITY,
    EARLIER_KEY,
    LATER_KEY,
    THIS_KEY,
    Network,
    weigh,
)

ACCOMPANIMENT, MELODY, REPLACEMENT = range(3)

_LEAST_BELIEF = 0.4
_CLEARANCE, _OF_LATE = 5, 8.0  # Semitones, and seconds.
_LEAST_CHANCE = 0.03  # Below this, a key is not worth claiming only to be replaced.
_DOUBT = 0.02  # The chance of a later melody key, from which a verdict is in doubt.
_SURE = 0.8  # A key with less belief is in doubt too, since a later one could easily outbid it.

STATE = np.dtype(
    [("history", HISTORY), ("texture", rules.TEXTURE), ("activity", ACTIVITY)], align=True
)


@kernel
def key_down(
    states: Records, network: Network, pitch: int, time: float, velocity: int, joins: bool
) -> tuple[int, float, bool]:
    """The verdict, the belief that the key is melody, and whether it may yet be replaced."""
    state: Record = states[0]
    history, texture = state.history, state.texture
    if not rules.follow_key_down(texture, history, pitch, time, joins):
        open_chord(history, time)
    is_contested = history.chord_has_melody

    if texture.kind == rules.ONE_LINE:
        belief, wins = 1.0, True
        is_in_doubt = rules.may_be_left_hand(texture, history, pitch)
    else:
        gather(history, pitch, time, velocity, state.activity.evidence[:])
        weigh(network, state.activity)
        chances = state.activity.chances
        # If the melody is a later key, that one replaces this, so it does not count against it.
        by_now = 1 - chances[LATER_KEY]
        belief = min(chances[THIS_KEY] / by_now, 1.0)
        revise_chord(history, chances[EARLIER_KEY] / by_now)
        is_likely = chances[THIS_KEY] > _LEAST_CHANCE
        is_in_doubt = chances[LATER_KEY] > _DOUBT or belief < _SURE
        if texture.kind == rules.OPENING_CHORD:
            wins, is_in_doubt = pitch > history.melody, True
        elif is_contested:
            rival = history.keys[history.melody]
            wins = is_likely and pitch != history.melody and belief > rival.belief
        elif not history.pedal and _stands_clear(history, pitch, time):
            # The network doubts a wide leap, and those are the very notes that surprise.
            wins, belief = True, max(belief, 0.5)
        else:
            wins = is_likely and belief > _LEAST_BELIEF

    remember(history, pitch, time, velocity, belief)
    if not wins:
        rules.pass_over(texture, history)
        return ACCOMPANIMENT, belief, False
    history.melody, history.chord_has_melody = pitch, True
    return REPLACEMENT if is_contested else MELODY, belief, is_in_doubt


@kernel
def key_up(states: Records, pitch: int, time: float) -> None:
    state: Record = states[0]
    if state.history.keys[pitch].held:
        release(state.history, pitch, time)
        rules.follow_key_up(state.texture, state.history, pitch, time)


@kernel
def pedal(states: Records, down: bool, time: float) -> None:
    state: Record = states[0]
    if down != state.history.pedal:
        state.history.pedal, state.history.pedal_moved = down, time


@kernel
def _stands_clear(history: Record, pitch: int, time: float) -> bool:
    """Whether a key is well above the accompaniment of late, and under no held key."""
    is_above = False
    for other in range(PITCHES):
        key = history.keys[other]
        accompanies = key.belief < _LEAST_BELIEF and age(key, time) < _OF_LATE
        if (key.held and other > pitch) or (accompanies and other > pitch - _CLEARANCE):
            return False
        is_above |= accompanies
    return is_above
