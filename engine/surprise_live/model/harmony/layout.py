"""The harmony network's layout, shared by torch and the kernels."""

from surprise_live.jit import kernel
from surprise_live.model.harmony.features import INTERVALS, REFERENCES
from surprise_live.model.harmony.memory import KEYS

KIND = "harmony"  # Of its model files.

# A key's readout holds, in this order: a logit for each key, for each class from the anchor and for
# each interval from each reference key, and then the gates that weigh the evidence.
BY_CLASS = KEYS
BY_INTERVAL = BY_CLASS + 12
KEY_GATES = BY_INTERVAL + REFERENCES * INTERVALS
GATES = 16
KEY_READOUT = KEY_GATES + GATES

# The harmonies that a change may go to: these qualities, on each root.
QUALITIES = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "m7": (0, 3, 7, 10),
    "maj7": (0, 4, 7, 11),
    "dim": (0, 3, 6),
    "m7b5": (0, 3, 6, 10),
    "dim7": (0, 3, 6, 9),
    "sus4": (0, 5, 7),
    "aug": (0, 4, 8),
}
HARMONIES = 12 * len(QUALITIES)  # Numbered 12 * quality + root.

# A chord's readout holds: a weight for each class from the anchor and for each of a set's learned
# traits, gates on the evidence about classes and about sets, and a logit for each harmony.
TRAITS = 52
CLASS_GATES = 12 + TRAITS
SET_GATES = CLASS_GATES + GATES
BY_HARMONY = SET_GATES + GATES
CHORD_READOUT = BY_HARMONY + HARMONIES


@kernel
def transpose_harmony(harmony: int, semitones: int) -> int:
    return harmony - harmony % 12 + (harmony + semitones) % 12
