"""The duet on a clock that we move, and a player for it. Tests and the benchmark share them."""

import math
import random
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

from surprise_live import Engine, plugins
from surprise_live.ensemble import Ensemble
from surprise_live.events import NoteOff, NoteOn
from surprise_live.generation import Manner
from surprise_live.generation.scales import pitch_classes
from surprise_live.model.loading import load_predictor
from surprise_live.scoring import NO_HARMONY, SILENCE_SECONDS, Scoring
from surprise_plugins.outputs.duet.partner import Partner
from tests.support import line

BAR = 2.0  # Seconds.
TUNE = [72, 74, 76, 79, 77, 76, 74, 72]
# Voicings, each with the scale that a player would use over it in a song in C.
CHORDS = {
    "C": ((48, 52, 55), "C"),
    "Am": ((45, 48, 52), "C"),
    "F": ((53, 57, 60), "C"),
    "G7": ((55, 59, 62, 65), "C"),
    "Ab": ((44, 48, 51), "Eb"),
    "Bb": ((46, 50, 53), "F"),
    "D7": ((50, 54, 57, 60), "G"),
    "E7": ((52, 56, 59, 62), "A harmonic-minor"),
}
SCENES = ("single line", "held chord", "comping")


class Rehearsal:
    def __init__(self, voices=(), *, harmony=NO_HARMONY, manner=None, seed=1, **options):
        scoring = Scoring(voice=list(voices), harmony=harmony)
        self.ensemble = Ensemble(scoring, load_predictor("lstm"))
        manner = Manner(lookahead=0, seed=seed, **manner or {})
        self.partner = Partner(
            plugins.load("generator", "steered")(manner),
            lambda voice: self.ensemble.voices[voice].engine.fork(),
            **{"surprise": 3} | options,
        )
        self.now = 0.0
        self.keys = self.partner.start_again(0)

    @property
    def notes(self):
        return [key for key in self.keys if key.velocity]

    @property
    def played(self):
        """The duet's (pitch, onset, release)."""
        pairs = zip(self.keys[::2], self.keys[1::2], strict=False)
        return [(down.pitch, down.time, up.time) for down, up in pairs]

    @property
    def is_silent(self):
        return len(self.keys) == 2 * len(self.notes) and not self.partner.is_playing

    def wait(self, until):
        while (due := min(self.partner.due, self.ensemble.due)) <= until:
            self.now = max(self.now, due)
            self._hear(self.ensemble.wait(self.now) if due == self.ensemble.due else [])
        self.now = until

    def do(self, event):
        self.wait(event.time)
        self._hear(self.ensemble.handle(event))

    def perform(self, notes):
        """Play (pitch, onset, release), timed from now."""
        events = [NoteOff(self.now + off, pitch) for pitch, _, off in notes]
        events += [NoteOn(self.now + on, pitch, 80) for pitch, on, _ in notes]
        for event in sorted(events, key=lambda event: event.time):
            self.do(event)
        return self.now

    def play(self, pitches, gap=0.4):
        return self.perform(line(pitches, gap))

    def _hear(self, messages):
        for message in messages:
            self.keys += self.partner.hear(message, self.now)
        self.keys += self.partner.play(self.now)
        self.partner.think(self.now)


def comp(names, rng=None, start=0.0):
    """A chord to the bar. With `rng`, its keys land in any order, up to 20 ms either side."""
    return [
        (pitch, start + BAR * bar + (rng.uniform(-0.02, 0.02) if rng else 0), end)
        for bar, name in enumerate(names)
        for end in [start + BAR * (bar + 0.95)]
        for pitch in CHORDS[name][0]
    ]


class Turn(NamedTuple):
    """Notes are (pitch, onset, release), timed from the start of the turn."""

    player: list
    chords: list  # By bar. The last stands to the end.
    answer: list  # The duet's first phrase.
    duet: list  # All that it played.

    def chord_at(self, time):
        """Its tones and its scale. A note within 30 ms of a change belongs to the new chord."""
        voicing, scale = CHORDS[self.chords[min(int((time + 0.03) / BAR), len(self.chords) - 1)]]
        return {pitch % 12 for pitch in voicing}, pitch_classes(scale)


def rehearse(scene, *, turns=12, seed=1, **options):
    """The same two bars of tune, over and over, with time for the duet to answer each."""
    duet, rng, played = Rehearsal(seed=seed, **options), random.Random(seed), []
    for turn in range(turns):
        chords, left = ["C"], []
        if scene == "held chord":
            chords = ["C", "C", list(CHORDS)[turn % len(CHORDS)]]
            left = comp(chords, rng)
        elif scene == "comping":
            chords = ["C", "C", *rng.sample(list(CHORDS), 4)]
            left = comp(chords, rng)
        tune = line(TUNE, BAR / 4)
        duet.wait(start := duet.now + 1)
        duet.keys.clear()
        duet.perform([(pitch, max(on, 0), off) for pitch, on, off in tune + left])
        duet.wait(duet.now + 30 + SILENCE_SECONDS)  # So that each turn is heard afresh.
        notes = [(pitch, on - start, off - start) for pitch, on, off in duet.played]
        played.append(Turn(tune + left, chords, notes[: len(TUNE)], notes))
    return played


def judge(turns, target):
    """Figures for docs/duet.md, by the chords that were written and not those that were heard."""
    in_scale, in_chord, long_in_chord, endings, misses, over = [], [], [], [], [], []
    for turn in turns:
        lengths = [off - on for _, on, off in turn.answer]
        fits = [pitch % 12 in turn.chord_at(on)[0] for pitch, on, _ in turn.answer]
        in_scale += [pitch % 12 in turn.chord_at(on)[1] for pitch, on, _ in turn.answer]
        in_chord += fits
        usual = median(lengths)
        long_in_chord += [f for f, n in zip(fits, lengths, strict=True) if n > 1.25 * usual]
        endings.append(fits[-1] and lengths[-1] > 1.25 * usual)
        misses.append(fmean(_bits(turn.answer)) - target)
        over.append(turn.answer[0][1] < max(off for *_, off in turn.player))
    return {
        "over the left hand": fmean(over),
        "in the scale": fmean(in_scale),
        "chord tones": fmean(in_chord),
        "long chord tones": fmean(long_in_chord or [math.nan]),
        "endings": fmean(endings),
        "openings": len({(turn.answer[0][0], turn.answer[1][0]) for turn in turns}),
        "distance": fmean(map(abs, misses)),
    }


def _bits(answer):
    """To a new Engine that hears the tune and then the answer, as one line."""
    engine, bits = Engine(harmony=None, all_notes=True), []
    for (pitch, on, off), (_, following, _) in pairwise(
        [*line(TUNE, BAR / 4), *answer, (0, math.inf, 0)]
    ):
        bits.append(engine.note_on(pitch, on).surprisal)
        engine.note_off(pitch, min(off, following))
    return bits[len(TUNE) :]
