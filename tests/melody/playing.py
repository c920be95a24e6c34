"""Passages as lists of (pitch, onset, release, velocity), and what a tracker makes of them."""

import math

from surprise_live.events import SUSTAIN, Control, NoteOff, NoteOn
from surprise_live.scoring.chords import Chords
from surprise_live.scoring.melody.line import melody_of
from surprise_live.scoring.melody.tracker import Tracker

NEVER = math.inf
BEAT = 0.5
# "Ode to Joy", as pitches and lengths in beats, and the left hand's chord in each bar.
TUNE = [
    *[(pitch, 1) for pitch in (76, 76, 77, 79, 79, 77, 76, 74, 72, 72, 74, 76)],
    *[(76, 1.5), (74, 0.5), (74, 2)],
    *[(pitch, 1) for pitch in (76, 76, 77, 79, 79, 77, 76, 74, 72, 72, 74, 76)],
    *[(74, 1.5), (72, 0.5), (72, 2)],
]
CHORDS = [(48, 52, 55), (47, 50, 55)] * 3 + [(48, 52, 55)] * 2

# The chord tones of each stroke in a bar.
LEFT_HANDS = {
    "a block chord": [(0, 1, 2)],
    "repeated chords": [(0, 1, 2)] * 4,
    "off-beat chords": [(0,), (1, 2)] * 4,
    "Alberti bass": [(0,), (2,), (1,), (2,)] * 2,
    "fast Alberti bass": [(0,), (2,), (1,), (2,)] * 4,
}


def two_hands(left_hand, random, *, spread=0.0, length=0.95):
    """The tune and the left hand, at one velocity. Keys struck together come in any order."""
    key, tune, left, onset = random.randint(-5, 5), [], [], 0.0
    for pitch, beats in TUNE:
        tune.append((pitch + key, onset, beats * BEAT))
        onset += beats * BEAT
    strokes = LEFT_HANDS[left_hand]
    gap = 4 * BEAT / len(strokes)
    for bar, chord in enumerate(CHORDS):
        for index, stroke in enumerate(strokes):
            left += [(chord[tone] + key, bar * 4 * BEAT + index * gap, gap) for tone in stroke]
    return [
        [
            (pitch, on + random.uniform(1e-9, spread), on + gap * length, 80)
            for pitch, on, gap in hand
        ]
        for hand in (tune, left)
    ]


def events(notes, *, releases_first=True, pedal=False):
    downs = [NoteOn(onset, pitch, velocity) for pitch, onset, _, velocity in notes]
    ups = [NoteOff(release, pitch) for pitch, _, release, _ in notes if release != NEVER]
    played = sorted(ups + downs if releases_first else downs + ups, key=lambda event: event.time)
    return [Control(0.0, SUSTAIN, 127 * pedal), *played]


def melody(notes, **options):
    return [(note.pitch, note.time) for note in melody_of(events(notes, **options))]


def whole(notes):
    return [(pitch, onset) for pitch, onset, _, _ in notes]


class Listener:
    """A tracker, and the grouping into chords that an Engine would give it."""

    def __init__(self):
        self.chords, self.tracker = Chords(), Tracker()

    def hear(self, event):
        if isinstance(event, NoteOn):
            self.joins = self.chords.strike(event.pitch, event.time)
            return self.tracker.key_down(event.pitch, event.time, event.velocity, self.joins)
        if isinstance(event, NoteOff):
            self.chords.lift(event.pitch)
            self.tracker.key_up(event.pitch, event.time)
        return None
