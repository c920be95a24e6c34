import random

_C, _F, _G = (48, 55, 64, 72), (53, 57, 65, 72), (43, 59, 62, 74)
_FOREIGN = (42, 58, 61, 73)

# Three times round I, IV, V, and then F sharp major.
CADENCES = [
    (pitch, float(beat), 0.9)
    for beat, chord in enumerate([*(_C, _F, _G) * 3, _FOREIGN])
    for pitch in chord
]


def loose_hands(seed, chords=40):
    """Chords rolled in any order, with lone keys between: many verdicts wait or are replaced."""
    chance, notes = random.Random(seed), []
    for beat in range(chords):
        time = beat * 0.4
        for pitch in chance.sample(range(40, 85), chance.randint(1, 4)):
            notes.append((pitch, round(time, 3), chance.choice([0.02, 0.2, 0.35])))
            time += chance.choice([0, 0.01, 0.03, 0.05])
    return notes
