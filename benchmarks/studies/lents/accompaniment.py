"""A plain left hand for a melody. The training melodies have none, and players do."""

import numpy as np

# Chords, root first, in semitones above the tonic, with how readily each is chosen.
_MAJOR = {
    (0, 4, 7): 8, (7, 11, 2): 3, (7, 11, 2, 5): 3, (5, 9, 0): 4, (2, 5, 9): 2, (9, 0, 4): 2,
    (4, 7, 11): 0.5, (0, 4, 7, 11): 0.5, (2, 5, 9, 0): 1, (2, 6, 9, 0): 0.4, (0, 4, 7, 10): 0.2,
    (4, 8, 11): 0.2, (9, 1, 4): 0.2,
}  # fmt: skip
_MINOR = {
    (0, 3, 7): 8, (7, 11, 2): 3, (7, 11, 2, 5): 2, (5, 8, 0): 4, (8, 0, 3): 2, (3, 7, 10): 1,
    (10, 2, 5): 1.5, (7, 10, 2): 0.7, (2, 5, 8, 0): 1, (11, 2, 5, 8): 0.7, (0, 3, 7, 10): 0.5,
    (0, 4, 7): 0.2,
}  # fmt: skip


def accompany(
    pitches: np.ndarray, times: np.ndarray, key: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The melody over chords that fit it, in blocks or arpeggios; sometimes the chords alone."""
    chords = _MAJOR if key < 12 else _MINOR
    members = np.array([[degree in chord for degree in range(12)] for chord in chords])
    readiness = np.array(list(chords.values()))
    figure = rng.choice(["block", "bass", "arpeggio"], p=[0.5, 0.1, 0.4])
    with_melody = figure == "bass" or rng.random() < 0.75
    lowest = int(pitches.min()) - rng.integers(12, 26)
    lengths = np.diff(times, append=times[-1] + 1)
    span = rng.integers(2, 6)

    notes = list(zip(times.tolist(), pitches.tolist(), strict=True)) if with_melody else []
    for first in range(0, len(pitches), span):
        over = slice(first, first + span)
        duration = lengths[over].sum()
        fit = members[:, (pitches[over] - key) % 12] @ lengths[over] / duration
        chances = readiness * np.exp(5 * fit)
        chances[0] *= 4 if first == 0 else 1
        chord = list(chords)[rng.choice(len(chords), p=chances / chances.sum())]
        bass = lowest + (key + chord[rng.random() < 0.2] - lowest) % 12
        above = sorted(bass + 1 + (key + degree - bass - 1) % 12 for degree in chord)
        voicing = [bass] if figure == "bass" else [bass, *above[: rng.integers(2, 5)]]
        step = duration / len(voicing) if figure == "arpeggio" else 0
        notes += [(times[first] + place * step, pitch) for place, pitch in enumerate(voicing)]

    # A file lists a chord's notes in some fixed order; hands strike them in any.
    spread = rng.choice([0, 0.015])
    notes = sorted((time + spread * rng.random(), pitch) for time, pitch in notes)
    return np.array([pitch for _, pitch in notes]), np.array([time for time, _ in notes])
