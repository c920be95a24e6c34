"""The networks' layout, shared by torch and the kernels."""

from surprise_live.model.features import INTERVALS, RATIOS

# The readout holds, in this order: a logit for each interval from the present note, one for each
# pitch class counted from the first note, one for each class of the next gap, and then the gates
# that weigh the short-term memory's evidence.
FIRST_NOTE_LOGITS = INTERVALS
GAP_LOGITS = FIRST_NOTE_LOGITS + 12
GATES = GAP_LOGITS + RATIOS
GATE_COUNT = 18
READOUT = GATES + GATE_COUNT

# This share of belief is spread evenly over all outcomes, so that none is impossible.
FLOOR = 1e-5

# The Transformer's fixed sizes.
REACH = 48  # Notes that a layer attends to, the present one included.
HEAD = 32
EXPANSION = 4
NORM_EPSILON = 1e-5
