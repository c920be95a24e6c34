"""From pieces to batches: many excerpts are read side by side, a window of keys at a time."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from surprise_live.jit import kernel
from surprise_live.model.harmony import features
from surprise_live.model.harmony.layout import transpose_harmony
from surprise_live.model.harmony.memory import KEYS, RECALLED_SETS, SET_ROWS
from surprise_live.model.harmony.sets import transpose
from surprise_live.model.kernels import Floats, copy
from surprise_live.model.records import Records
from surprise_live.scoring.chords import CHORD, CHORD_SECONDS, lift, strike
from surprise_live.training.harmony.block_chords import block_chords
from surprise_live.training.harmony.pieces import NOTE, Piece
from surprise_live.training.harmony.progression import progression_of
from surprise_live.training.harmony.renditions import NO_PEDAL, PEDAL, Actions, render

UNKNOWN = -1  # A target that is not there to be learned.
LONGEST_EXCERPT = 2500  # Keys.

_LARGEST_COLLECTION = 600_000  # Chords. More than this earns no more of the training.
_SIZE_POWER = 0.4
_PLAYED_WEIGHT = 1.5
_BLOCK_CHORD_SHARE = 0.22

# An action, and for a key going down, what follows it.
_STEP = np.dtype(
    [
        ("time", "f8"),
        ("pitch", "i8"),
        ("velocity", "i8"),
        ("joins", "?"),
        ("next_pitch", "i8"),
        ("next_joins", "?"),
        ("next_set", "i8"),  # Known at a chord's last key, as is the next harmony.
        ("next_harmony", "i8"),
    ],
    align=True,
)


class Batch(NamedTuple):
    """Arrays or tensors whose shapes begin (keys, lanes). Classes count from the anchor."""

    tokens: Any
    profile: Any
    anchor: Any
    question: Any  # Whether the next key joins this chord.
    references: Any
    key_evidence: Any
    class_evidence: Any
    recalled_sets: Any
    set_evidence: Any
    next_key: Any
    next_set: Any
    next_harmony: Any


def empty_batch(keys: int, lanes: int) -> Batch:
    def room(dtype: type, *shape: int) -> NDArray[Any]:
        return np.zeros((keys, lanes, *shape), dtype)

    return Batch(
        tokens=room(np.int64, features.TOKENS),
        profile=room(np.float32, features.PROFILE),
        anchor=room(np.int64),
        question=room(np.int64),
        references=room(np.int64, features.REFERENCES),
        key_evidence=room(np.float32, features.COMMON_ROWS + features.OWN_ROWS, KEYS),
        class_evidence=room(np.float32, 12, features.CLASS_ROWS),
        recalled_sets=room(np.int64, RECALLED_SETS),
        set_evidence=room(np.float32, RECALLED_SETS, SET_ROWS),
        next_key=room(np.int64),
        next_set=room(np.int64),
        next_harmony=room(np.int64),
    )


class Reading:
    """One rendition, heard from a cold start."""

    def __init__(self, actions: Actions) -> None:
        steps = np.zeros(len(actions), _STEP)
        for name in ("time", "pitch", "velocity"):
            steps[name] = actions[name]
        _group(steps, np.zeros(1, CHORD))
        downs = np.flatnonzero((steps["velocity"] > 0) & (steps["pitch"] != PEDAL))
        keys = steps[downs]
        firsts = np.flatnonzero(~keys["joins"])
        lasts = downs[firsts[1:] - 1]
        steps["next_pitch"] = steps["next_set"] = steps["next_harmony"] = UNKNOWN
        steps["next_pitch"][downs[:-1]] = keys["pitch"][1:]
        steps["next_joins"][downs[:-1]] = keys["joins"][1:]
        steps["next_set"][lasts] = np.bitwise_or.reduceat(1 << keys["pitch"] % 12, firsts)[1:]

        notes = np.zeros(len(keys), NOTE)
        notes["start"], notes["pitch"] = keys["time"], keys["pitch"]
        ends = np.empty(len(steps))
        _find_ends(steps, np.full(128, keys["time"][-1] + 1), ends)
        notes["end"] = ends[downs]
        progression = progression_of(notes)
        change = np.searchsorted(progression.starts, steps["time"][lasts] + CHORD_SECONDS / 2)
        steps["next_harmony"][lasts] = np.r_[progression.harmonies, UNKNOWN][change]

        self.keys_left = len(keys) - 1
        self._steps, self._hearing = steps, np.zeros(1, features.HEARING)

    def read_into(self, batch: Batch, lane: int) -> None:
        """Describe the next window of keys. Past the end, the targets are UNKNOWN."""
        self._steps = self._steps[_describe(self._steps, self._hearing, batch, lane) :]
        self.keys_left -= len(batch.tokens)


class Excerpts:
    """Renditions of excerpts. A small collection gets more than its share, as does playing."""

    def __init__(self, pieces: Sequence[Piece], window: int) -> None:
        collections = defaultdict(list)
        for piece in pieces:
            collections[piece.collection].append(piece)
        self._collections, self._window = list(collections.values()), window
        self._chances, weights = [], []
        for members in self._collections:
            chords = np.array([_count_chords(piece) for piece in members])
            played = np.average([piece.is_played for piece in members], weights=chords)
            size = min(chords.sum(), _LARGEST_COLLECTION)
            weights.append(size**_SIZE_POWER * _PLAYED_WEIGHT**played)
            chances = np.sqrt(chords * chords.clip(max=LONGEST_EXCERPT // 2))
            self._chances.append(chances / chances.sum())
        self.shares = np.array(weights) / sum(weights)

    def draw(self, style: float, random: np.random.Generator) -> Reading:
        """`style`, from 0 to 1, picks the collection, and whether to reduce it to block chords.

        A lane keeps its style, so that the shares are of keys, however long the excerpts are.
        """
        is_reduced = style < _BLOCK_CHORD_SHARE
        if is_reduced:
            style = random.random()
        else:
            style = (style - _BLOCK_CHORD_SHARE) / (1 - _BLOCK_CHORD_SHARE)
        collection = np.searchsorted(np.cumsum(self.shares)[:-1], style)
        members = self._collections[collection]
        piece = members[random.choice(len(members), p=self._chances[collection])]
        notes, pedal = piece.notes, piece.pedal
        if is_reduced:
            passage = notes[random.integers(max(1, len(notes) - LONGEST_EXCERPT)) :]
            notes, pedal = block_chords(passage[:LONGEST_EXCERPT], random), NO_PEDAL

        is_short = random.random() < 0.6
        length = self._window * random.integers(1, 3) + 1 if is_short else LONGEST_EXCERPT
        latest = len(notes) - (length if is_short else min(length, len(notes) * 2 // 3))
        start = int(random.integers(max(1, latest))) if random.random() < 0.8 else 0
        start = int(np.searchsorted(notes["start"], notes["start"][start]))
        end = notes["start"][min(start + length, len(notes)) - 1]
        notes = notes[start : np.searchsorted(notes["start"], end, "right")]
        pedal = pedal[(pedal[:, 1] > notes["start"][0]) & (pedal[:, 0] < end)]
        return Reading(render(notes, pedal, piece.is_played and not is_reduced, random))


def _count_chords(piece: Piece) -> int:
    return 1 + int((np.diff(piece.notes["start"]) > CHORD_SECONDS).sum())


@kernel
def _group(steps: Records, chords: Records) -> None:
    for step in steps:
        if step.pitch != PEDAL and step.velocity:
            step.joins = strike(chords, step.pitch, step.time)
        elif step.pitch != PEDAL:
            lift(chords, step.pitch)


@kernel
def _find_ends(steps: Records, releases: NDArray[np.float64], ends: NDArray[np.float64]) -> None:
    for index in range(len(steps) - 1, -1, -1):
        step = steps[index]
        if step.pitch != PEDAL and step.velocity:
            ends[index] = releases[step.pitch]
        elif step.pitch != PEDAL:
            releases[step.pitch] = step.time


@kernel
def _describe(steps: Records, hearings: Records, batch: Batch, lane: int) -> int:
    """Fill one lane of `batch`, and return how many steps that took."""
    hearing, row = hearings[0], 0
    batch.next_key[:, lane] = UNKNOWN
    batch.next_set[:, lane] = UNKNOWN
    batch.next_harmony[:, lane] = UNKNOWN
    for index, step in enumerate(steps):
        if row == len(batch.tokens):
            return index
        if step.pitch == PEDAL:
            features.pedal(hearings, step.velocity > 0)
        elif step.velocity == 0:
            features.release(hearings, step.pitch)
        else:
            features.hear(hearings, step.pitch, step.time, step.velocity, step.joins)
            at, question, anchor = (row, lane), int(step.next_joins), hearing.anchor
            batch.anchor[at], batch.question[at] = anchor, question
            copy(hearing.tokens, batch.tokens[at])
            copy(hearing.profile, batch.profile[at])
            copy(hearing.references[question], batch.references[at])
            _copy_rows(hearing.common_evidence, batch.key_evidence[at])
            own = batch.key_evidence[at][features.COMMON_ROWS :]
            _copy_rows(hearing.own_evidence[question], own)
            if step.next_pitch != UNKNOWN:
                batch.next_key[at] = features.key_of(step.next_pitch)
            if step.next_set != UNKNOWN:
                batch.next_set[at] = transpose(step.next_set, -anchor)
                features.describe_next_chord(hearings)
                copy(hearing.recalled_sets, batch.recalled_sets[at])
                _copy_rows(hearing.degree_evidence, batch.class_evidence[at])
                _copy_rows(hearing.set_evidence, batch.set_evidence[at])
            if step.next_harmony != UNKNOWN:
                batch.next_harmony[at] = transpose_harmony(step.next_harmony, -anchor)
            row += 1
    return len(steps)


@kernel
def _copy_rows(source: Floats, target: Floats) -> None:
    for row in range(len(source)):
        copy(source[row], target[row])
