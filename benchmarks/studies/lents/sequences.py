"""Model-written test sequences in C major, by the paper's three conditions.

All have seven notes and begin and end on C, so only the five between tell the conditions apart.
"""

from itertools import pairwise, product

import numpy as np

Tones = tuple[int, ...]

COUNT = 140  # In each condition: there are just so many regular ones.
REGULAR, IRREGULAR, OUT_OF_SCALE = "in scale, regular", "in scale, irregular", "out of scale"
SHUFFLED = "regular, shuffled"  # Our control: the same notes, without their progression.

SCALE = (0, 2, 4, 5, 7, 9, 11)
_SCALES = [{(tonic + degree) % 12 for degree in SCALE} for tonic in range(12)]
_TRIADS = [{SCALE[(root + step) % 7] for step in (0, 2, 4)} for root in range(7)]
_TONIC, _SUBDOMINANT, _DOMINANT = _TRIADS[0], _TRIADS[3], _TRIADS[4]


def sequences() -> dict[str, list[Tones]]:
    rng = np.random.default_rng(0)
    every = [(0, *middle, 0) for middle in product(range(12), repeat=5)]
    moving = [tones for tones in every if all(one != other for one, other in pairwise(tones))]
    pools = {
        REGULAR: [tones for tones in moving if is_regular(tones)],
        IRREGULAR: [tones for tones in moving if set(tones) <= set(SCALE) and is_irregular(tones)],
        OUT_OF_SCALE: [tones for tones in moving if fits_no_scale(tones) and is_irregular(tones)],
    }
    chosen = {
        name: [pool[index] for index in rng.choice(len(pool), COUNT, replace=False)]
        for name, pool in pools.items()
    }
    return chosen | {SHUFFLED: [_shuffled(tones, rng) for tones in chosen[REGULAR]]}


def is_regular(tones: Tones) -> bool:
    """I-V-I or I-IV-I, with the middle chord spelt by two or three different notes."""
    return any(
        _TONIC.issuperset(tones[:start] + tones[stop:])
        and chord.issuperset(tones[start:stop])
        and len(set(tones[start:stop]) - _TONIC) == 2
        for start, stop in ((2, 5), (3, 5), (3, 6), (4, 6))
        for chord in (_DOMINANT, _SUBDOMINANT)
    )


def is_irregular(tones: Tones) -> bool:
    """No three notes in a row belong to one triad of the key, and there is no progression."""
    threes = (set(tones[start : start + 3]) for start in range(len(tones) - 2))
    spells_a_triad = any(three <= triad for three in threes for triad in _TRIADS)
    return not (spells_a_triad or is_regular(tones))


def fits_no_scale(tones: Tones) -> bool:
    heard = set(tones)
    return not any(heard <= scale for scale in _SCALES)


def _shuffled(tones: Tones, rng: np.random.Generator) -> Tones:
    while True:
        shuffled = (0, *rng.permutation(tones[1:-1]).tolist(), 0)
        if not is_regular(shuffled):
            return shuffled
