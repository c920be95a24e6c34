"""The paper's cycle: a bar of notes, decay, feedback, a winner, and learning."""

import io
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import mido
import numpy as np

from benchmarks.paths import DATA
from surprise_live.sources.library import find_files
from surprise_plugins.listeners.familiarity.network import INPUTS, LOWEST_PITCH, Network, Pattern

PRELUDES = DATA / "study" / "wtc1-preludes.zip"
VIGILANCE, FEEDBACK = 0.55, 0.5
_ACCENT = 1.25


class Reading(NamedTuple):
    """The choices that the paper leaves open. The defaults keep closest to its words."""

    step: str = "bar"  # Or "quarter note".
    carry: float = 0.5  # What is left of the earlier steps' notes.
    rate: float = 0.5


def to_bars(times: np.ndarray, pitches: np.ndarray, loudness: np.ndarray) -> np.ndarray:
    """Each bar's own notes, as they have decayed by its end. `times` are in bars."""
    bars = np.zeros((int(times.max()) + 1, INPUTS), np.float32)
    places = times.astype(int), pitches.astype(int) - LOWEST_PITCH
    np.add.at(bars, places, loudness * 0.5 ** (1 - times % 1))
    return bars


def activations(bars: np.ndarray, carry: float) -> Iterator[Pattern]:
    trace = np.zeros(INPUTS, np.float32)
    for bar in bars:
        trace = carry * trace + bar
        if trace.any():
            yield trace / trace.sum()


def learn(
    network: Network, patterns: Iterable[Pattern], vigilance: float, rate: float
) -> list[int]:
    """Returns each bar's category."""
    winner, winners = None, []
    for pattern in patterns:
        winner = network.learn(network.with_feedback(pattern, winner, FEEDBACK), vigilance, rate)
        winners.append(winner)
    return winners


def respond(
    network: Network, patterns: Iterable[Pattern], primed: Sequence[int] = (), priming: float = 0
) -> np.ndarray:
    """Every category's activation after the last bar, before any inhibition.

    The `primed` categories supply the share `priming` of the feedback, and the winner the rest.
    """
    winner = None
    for pattern in patterns:
        activation = network.with_feedback(pattern, winner, FEEDBACK)
        if primed:
            hoped = np.mean([network.with_feedback(pattern, one, FEEDBACK) for one in primed], 0)
            activation = (1 - priming) * activation + priming * hoped
        matches = network.matches(activation)
        winner = int(matches.argmax())
    return matches


def acculturate(reading: Reading, seed: int) -> Network:
    """A network that has heard each prelude in twelve keys, in a shuffled order."""
    pieces = [(prelude, shift) for prelude in _preludes() for shift in range(-5, 7)]
    network = Network(4000)
    for index in np.random.default_rng(seed).permutation(len(pieces)):
        (beats, pitches, bar), shift = pieces[index]
        loudness = np.where(np.isin(beats % bar, (0, 2)), _ACCENT, 1)
        steps = to_bars(beats / (bar if reading.step == "bar" else 1), pitches + shift, loudness)
        learn(network, activations(steps, reading.carry), VIGILANCE, reading.rate)
    return network


@cache
def _preludes() -> list[tuple[np.ndarray, np.ndarray, float]]:
    """Onsets, pitches and the length of a bar, in quarter notes."""
    preludes = []
    for source in find_files([PRELUDES]):
        file, tick, notes = mido.MidiFile(file=io.BytesIO(source.read())), 0, []
        for message in file.merged_track:
            tick += message.time
            if message.type == "time_signature":
                bar = 4 * message.numerator / message.denominator
            elif message.type == "note_on" and message.velocity:
                notes.append((tick / file.ticks_per_beat, message.note))
        preludes.append((*np.transpose(notes), bar))
    return preludes
