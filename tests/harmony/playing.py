"""Ways to play to the harmony model. A note is (pitch, onset, release)."""

import numpy as np

from surprise_live.training.harmony.pieces import NOTE
from surprise_live.training.harmony.renditions import in_order

C, F, G7 = (48, 64, 67, 72), (41, 65, 69, 72), (43, 65, 67, 71)
CADENCE = [C, F, G7, C, (45, 64, 69, 72), (41, 62, 69, 74), G7]


def blocks(chords, gap=1.0, spread=0.0):
    """Each chord's keys go down in the order given, `spread` seconds apart."""
    return [
        (pitch, index * gap + place * spread, (index + 0.95) * gap)
        for index, chord in enumerate(chords)
        for place, pitch in enumerate(chord)
    ]


def actions_of(notes, pedal=()):
    table = np.array([(onset, release, pitch, 80) for pitch, onset, release in notes], NOTE)
    return in_order(table, np.array(pedal, float).reshape(-1, 2))


def improvisation(seed, chords=120):
    """Loose chords and lines that come back, with overlaps, accents and pedal."""
    random = np.random.default_rng(seed)
    motif = [random.choice(np.arange(40, 85), random.choice([1, 1, 3, 5]), False) for _ in range(9)]
    notes, time = [], 0.0
    for index in range(chords):
        time += random.choice([0.12, 0.25, 0.5])
        for pitch in motif[index % 9] + (index // 40) * 2:
            onset = time + random.uniform(0, 0.03)
            notes.append(
                (onset, onset + random.uniform(0.05, 0.6), pitch, random.integers(30, 110))
            )
    pedal = np.sort(random.uniform(0, time, 12)).reshape(-1, 2)
    return in_order(np.array(notes, NOTE), pedal)
