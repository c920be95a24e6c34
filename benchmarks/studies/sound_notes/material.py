"""What the network is fitted on: seeded clips of synthetic sound, with their notes."""

import pickle
import zlib
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from benchmarks.paths import results
from benchmarks.studies.sound_notes import players, rooms
from benchmarks.studies.sound_notes.instruments import load_instruments
from benchmarks.studies.sound_notes.scores import NOTE, Scores
from benchmarks.studies.sound_notes.singer import sung
from benchmarks.studies.sound_notes.syllables import load_speakers, made_up_speaker
from surprise_live.sound.notes.spectrum import HOP, SPAN, Analyser

BATCH = 100  # Clips that are made and stored together.
# For each kind of clip, who plays, and how often each family of instruments.
_PLAYERS = {
    "bowed": (partial(players.sustained, is_bowed=True), {"bowed": 5, "made-up bowed": 4}),
    "blown": (partial(players.sustained, is_bowed=False), {"wind": 4, "tones": 1}),
    "plucked": (
        players.plucked,
        {"guitar": 8, "made-up guitar": 6, "plucked": 3, "piano": 1, "keyboard": 1, "tones": 1},
    ),
    "keys": (
        partial(players.chords, is_strummed=False),
        {"piano": 14, "made-up piano": 3, "keyboard": 2, "tones": 1},
    ),
    "strummed": (partial(players.chords, is_strummed=True), {"guitar": 3, "made-up guitar": 2}),
}


class Clip(NamedTuple):
    frames: np.ndarray  # (frames, FRAME)
    notes: np.ndarray  # Of NOTE.


class Studio:
    """Makes clips of a kind: `sung`, `nothing`, `plain`, `plain-chords`, or one of the players'."""

    scores = cached_property(lambda _: Scores())
    instruments = cached_property(lambda _: load_instruments())
    speakers = cached_property(lambda _: load_speakers())

    def clips(self, kind: str, count: int, seed: int) -> list[Clip]:
        """They are made once, and their frames stay on disk."""
        clips = []
        for batch in range(count // BATCH):
            path = results("sound_notes") / f"{kind}-{seed}-{batch}.npy"
            if not path.with_suffix(".notes").exists():
                random = np.random.default_rng([seed, zlib.crc32(kind.encode()), batch])
                sounds, notes = zip(*(self.record(kind, random) for _ in range(BATCH)), strict=True)
                np.save(path, [frames_of(sound) for sound in sounds])
                path.with_suffix(".notes").write_bytes(pickle.dumps(notes))
            notes = pickle.loads(path.with_suffix(".notes").read_bytes())
            clips += map(Clip, np.asarray(np.load(path, mmap_mode="r")), notes)
        return clips

    def record(self, kind: str, random: Generator) -> players.Performance:
        if kind == "nothing":
            return rooms.nothing(random), np.zeros(0, NOTE)
        if kind in ("plain", "plain-chords"):
            sound, notes = players.plain(self.scores, random, is_line=kind == "plain")
            return (sound if random.random() < 0.6 else rooms.recorded(sound, None, random)), notes
        sound, notes = self._perform(kind, random)
        has_bleed = kind not in ("keys", "strummed") and random.random() < 0.12
        bleed = self._perform("keys", random)[0] if has_bleed else None
        return rooms.recorded(sound, bleed, random), notes

    def _perform(self, kind: str, random: Generator) -> players.Performance:
        if kind == "sung":
            is_real = random.random() < 0.6
            speaker = _one_of(self.speakers, random) if is_real else made_up_speaker(random)
            return sung(speaker, self.scores, random)
        player, shares = _PLAYERS[kind]
        family = _one_of([name for name, share in shares.items() for _ in range(share)], random)
        return player(_one_of(self.instruments[family], random), self.scores, random)


def frames_of(sound: np.ndarray) -> np.ndarray:
    """The frames that a finder would make of this sound."""
    padded = np.pad(sound.astype(np.float32), (SPAN - HOP, 0))
    windows, analyser = sliding_window_view(padded, SPAN)[::HOP], Analyser()
    return np.concatenate(
        [analyser.analyse(windows[start : start + 16]) for start in range(0, len(windows), 16)]
    )


def _one_of(choices: list, random: Generator):
    return choices[random.integers(len(choices))]
