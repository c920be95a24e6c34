"""Either side of the LSTM: a key's features going in, and three predictions coming out."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from surprise_live.events import PITCHES
from surprise_live.jit import kernel
from surprise_live.model.harmony import features, layout
from surprise_live.model.harmony.features import CLASS_ROWS, COMMON_ROWS, OWN_ROWS
from surprise_live.model.harmony.layout import GATES
from surprise_live.model.harmony.memory import KEYS, LOWEST, SET_ROWS
from surprise_live.model.harmony.sets import SETS, transpose
from surprise_live.model.information import entropy
from surprise_live.model.kernels import FLOOR, Floats, StackState, copy, softmax
from surprise_live.model.matrix import Matrix, multiply_add, pack
from surprise_live.model.network import add_scaled, check_shapes
from surprise_live.model.records import Record, Records

Probabilities = NDArray[np.float64]
_IMPOSSIBLE = -1e4


class KeyWeights(NamedTuple):
    tokens: Floats  # (VOCABULARY, embedding)
    profile: Matrix
    evidence: Floats  # (GATES, rows + 1): the last column is the bias.


class ChordWeights(NamedTuple):
    readout: Matrix
    readout_bias: Floats
    class_evidence: Floats  # Like `KeyWeights.evidence`.
    set_evidence: Floats
    traits: Matrix  # (SETS, TRAITS)
    set_bias: Floats


# Room to work in. Nothing here outlasts a call.
WORKSPACE = np.dtype(
    [
        ("key_logits", "f4", (2, PITCHES)),
        ("common", "f4", KEYS),
        ("weighed", "f4", KEYS),
        ("readout", "f4", layout.CHORD_READOUT),
        ("by_degree", "f4", SETS),  # Logits of sets counted from the anchor.
        ("by_class", "f4", SETS),  # The same, from C.
    ],
    align=True,
)


def arrange(arrays: Mapping[str, NDArray[Any]], *, int8: bool) -> tuple[KeyWeights, ChordWeights]:
    """From torch's names. Raises ValueError if a shape is wrong."""
    embedding, width = arrays["lstm.weight_ih_l0"].shape[-1], arrays["readout.weight"].shape[-1]
    linear = {
        "readout": (2 * layout.KEY_READOUT, width),
        "chord_readout": (layout.CHORD_READOUT, width),
        "key_evidence": (GATES, COMMON_ROWS + OWN_ROWS),
        "class_evidence": (GATES, CLASS_ROWS),
        "set_evidence": (GATES, SET_ROWS),
    }
    shapes = {
        **{f"{name}.weight": shape for name, shape in linear.items()},
        **{f"{name}.bias": shape[:1] for name, shape in linear.items()},
        "tokens.weight": (features.VOCABULARY, embedding),
        "profile.weight": (embedding, features.PROFILE),
        "set_table": (SETS, 12 + layout.TRAITS + 1),
        "opening_keys": (PITCHES,),
        "opening_sets": (SETS,),
    }
    check_shapes(arrays, shapes)
    wide = {name: arrays[name].astype(np.float32) for name in shapes}

    def with_bias(name: str) -> Floats:
        return np.column_stack([wide[f"{name}.weight"], wide[f"{name}.bias"]])

    profile = pack(wide["profile.weight"][None], int8=int8)
    return KeyWeights(wide["tokens.weight"], profile, with_bias("key_evidence")), ChordWeights(
        readout=pack(wide["chord_readout.weight"][None], int8=int8),
        readout_bias=wide["chord_readout.bias"],
        class_evidence=with_bias("class_evidence"),
        set_evidence=with_bias("set_evidence"),
        traits=pack(wide["set_table"][None, :, 12:-1], int8=int8),
        set_bias=wide["set_table"][:, -1].copy(),
    )


@kernel
def embed(weights: KeyWeights, hearings: Records, scratch: NDArray[Any], inputs: Floats) -> None:
    hearing: Record = hearings[0]
    inputs[:] = 0
    for token in hearing.tokens:
        add_scaled(weights.tokens[token], np.float32(1), inputs)
    multiply_add(weights.profile, 0, hearing.profile[:], scratch, inputs)


@kernel
def predict_key(
    weights: KeyWeights, hearings: Records, readouts: Floats, works: Records, result: Probabilities
) -> tuple[float, float]:
    """From the LSTM's readout to `result`, of shape (2, 128). Returns each row's entropy."""
    hearing: Record = hearings[0]
    work: Record = works[0]
    work.key_logits[:] = _IMPOSSIBLE
    for question in range(2):
        readout = readouts[question * layout.KEY_READOUT :]
        logits = work.key_logits[question, LOWEST:]
        for key in range(KEYS):
            logit = readout[key] + readout[layout.BY_CLASS + (key + LOWEST - hearing.anchor) % 12]
            for table, reference in enumerate(hearing.references[question]):
                place = table * features.INTERVALS + features.interval_place(key - reference)
                logit += readout[layout.BY_INTERVAL + place]
            logits[key] = logit

    # logits += gates @ relu(weights @ evidence + bias)
    common, weighed = work.common, work.weighed
    for gate in range(GATES):
        row_weights = weights.evidence[gate]
        for key in range(KEYS):
            total = row_weights[-1]
            for row in range(COMMON_ROWS):
                total += row_weights[row] * hearing.common_evidence[row, key]
            common[key] = total
        for question in range(2):
            for key in range(KEYS):
                total = common[key]
                for row in range(OWN_ROWS):
                    total += (
                        row_weights[COMMON_ROWS + row] * hearing.own_evidence[question, row, key]
                    )
                weighed[key] = max(total, np.float32(0))
            opening = readouts[question * layout.KEY_READOUT + layout.KEY_GATES + gate]
            add_scaled(weighed[:], opening, work.key_logits[question, LOWEST : LOWEST + KEYS])
    for question in range(2):
        softmax(work.key_logits[question], FLOOR, result[question])
    return entropy(result[0]), entropy(result[1])


@kernel
def predict_chord(
    weights: ChordWeights,
    cells: StackState,
    hearings: Records,
    works: Records,
    sets: Probabilities,
    harmonies: Probabilities,
) -> None:
    """From the LSTM's output to `sets` (SETS,) and `harmonies` (HARMONIES,), both from C."""
    features.describe_next_chord(hearings)
    hearing: Record = hearings[0]
    work: Record = works[0]
    readout, logits, anchor = work.readout[:], work.by_degree[:], hearing.anchor
    copy(weights.readout_bias, readout)
    multiply_add(weights.readout, 0, cells.hidden[-1], cells.scratch, readout)

    logits[0] = 0
    for degree in range(12):  # The sets that have this class are those so far, with it added.
        evidence, gates = hearing.degree_evidence[degree], readout[layout.CLASS_GATES :]
        logit = readout[degree] + _gated(weights.class_evidence, evidence, gates)
        with_it = logits[1 << degree :]
        for classes in range(1 << degree):
            with_it[classes] = logits[classes] + logit
    add_scaled(weights.set_bias, np.float32(1), logits)
    multiply_add(weights.traits, 0, readout[12 : layout.CLASS_GATES], cells.scratch, logits)
    for slot, classes in enumerate(hearing.recalled_sets):
        if classes:
            evidence, gates = hearing.set_evidence[slot], readout[layout.SET_GATES :]
            logits[classes] += _gated(weights.set_evidence, evidence, gates)
    for classes in range(SETS):
        work.by_class[transpose(classes, anchor)] = logits[classes]
    softmax(work.by_class[:], FLOOR, sets)

    for harmony in range(layout.HARMONIES):
        logits[layout.transpose_harmony(harmony, anchor)] = readout[layout.BY_HARMONY + harmony]
    softmax(logits[: layout.HARMONIES], FLOOR, harmonies)


@kernel
def _gated(weights: Floats, evidence: Floats, gates: Floats) -> np.float32:
    """gates @ relu(weights @ evidence + bias)"""
    logit = np.float32(0)
    for gate in range(GATES):
        total = weights[gate, -1]
        for row in range(len(evidence)):
            total += weights[gate, row] * evidence[row]
        logit += gates[gate] * max(total, np.float32(0))
    return logit
