"""Generation steered by surprise, after the curve matching of Bjare and colleagues.

A beam of lines is grown a note at a time. Each line draws a few pitches from the model, leaning
towards the bits that it owes, and the lines whose running totals have stayed nearest the target's
survive. A note is proposed once it is `lookahead` notes old, so the work for each is constant.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from surprise_live import Engine
from surprise_live.errors import SurpriseError
from surprise_live.events import PITCHES
from surprise_live.generation import Cue, Generator, Manner, Proposal, make_way
from surprise_plugins.generators.leaning import Leaning
from surprise_plugins.generators.metre import GAPS, OCTAVES, PULSE, Floats, Metre, pulse_of
from surprise_plugins.generators.taste import REMEMBERED, Taste, staleness


class _Grip(NamedTuple):
    """The costs of straying from the target, for each squared bit."""

    draw: float  # Of the running total, in drawing pitches.
    total: float  # The same, in ranking lines.
    note: float  # Of one note, in ranking lines.


_NEW_NOTES = _Grip(draw=0.8, total=0.3, note=3.5)
_VARIATION = _Grip(draw=0.1, total=0.05, note=0)  # Loose, so that whole figures survive.
_FINAL_TOTAL = 2.0  # Nothing comes after the last note to make up for it.
_MOST_DEBT = 12.0  # Bits. Beyond this a miss is forgiven, or it would sour what follows.
# For each bit of the style listener's doubt. Given more say over gaps, it makes them all alike.
_STYLE_OF_LINE, _STYLE_OF_GAP = 6.0, 1.0
_BEAM = 12
_DRAWS = 4
_OPENINGS = 12  # How many of its own it remembers, so as not to begin that way again.

_USUAL_PULSE = 0.25  # Seconds: quavers at 120.
_USUAL_PACE = 0.2  # Octaves above the pulse, where the mean gap of real melodies lies.
_PACE_MEMORY = 12  # Notes.
_PACE_PULL = 2.0
_LEGATO = 0.9
_LONGEST_LIFT = 0.015  # Seconds between notes over a chord. A live partner chooses the next in it.
_DWELLING = 6.0  # Bits against a long note that is not in the chord.
_LONGEST_HOLD = 3.0  # Seconds.
_SHORTEST_GAP = 0.04  # Seconds. Notes of a theme that are any closer would be heard as a chord.
_ACCENT = 6
_TIME_DIGITS = 4  # A whole number of a MIDI file's ticks, so that writing moves no note.


class Steered(Generator):
    def __init__(self, manner: Manner) -> None:
        self._manner = manner
        self._random = np.random.default_rng(manner.seed)
        self._leaning = Leaning.towards(manner.style) if manner.style else None
        self._openings: deque[list[int]] = deque(maxlen=_OPENINGS)

    def propose(self, cue: Cue) -> Iterator[Proposal]:
        search = _Search(cue, self._manner, self._random, self._leaning, list(self._openings))
        self._openings.append(opening := list[int]())
        for note in self._notes(search, cue):
            if len(opening) < 2:
                opening.append(note.pitch)
            yield note

    def _notes(self, search: "_Search", cue: Cue) -> Iterator[Proposal]:
        lookahead = self._manner.lookahead if search.steers else 0
        lines = [search.opening]
        for index in count() if cue.notes is None else range(cue.notes):
            lines = search.grow(lines, index, _BEAM if lookahead else 1)
            if len(lines[0].plan) > lookahead:
                chosen = lines[0].plan[0]
                yield chosen
                lines = [
                    replace(line, plan=line.plan[1:]) for line in lines if line.plan[0] is chosen
                ]
        yield from lines[0].plan


@dataclass(frozen=True, slots=True)
class _Line:
    """One way that the melody could go, up to the moment before its next note."""

    engine: Engine
    recent: bytes  # Pitches.
    tick: float  # Of the next note.
    leaning: Leaning | None
    plan: tuple[Proposal, ...] = ()
    pace: float = 0.0  # Octaves by which recent gaps have been longer than usual.
    debt: float = 0.0  # Bits of the target that have not been played.
    cost: float = 0.0


class _Branch(NamedTuple):
    line: _Line
    pitch: int
    leaning: Leaning | None
    debt: float
    cost: float


class _Search:
    def __init__(
        self,
        cue: Cue,
        manner: Manner,
        random: np.random.Generator,
        leaning: Leaning | None,
        openings: Sequence[list[int]],
    ) -> None:
        heard = list(cue.heard)[-REMEMBERED:]
        onsets, pitches = [note.time for note in heard], [note.pitch for note in heard]
        self._cue, self._random, self._temperature = cue, random, manner.temperature
        self._openings = openings
        self.steers = bool(cue.target or leaning)
        self._taste = Taste(manner, pitches, random)
        self._velocity = round(fmean(note.velocity for note in heard[-16:])) if heard else 80

        usual = leaning.pulse if leaning else _USUAL_PULSE
        pulse = 30 / manner.tempo if manner.tempo else pulse_of(onsets) or usual
        if cue.beat and not manner.tempo:
            pulse = cue.beat * 2.0 ** round(math.log2(pulse / cue.beat))
        self._metre = metre = Metre.of(onsets, pulse)
        engine = cue.engine.fork(harmony=False)
        clear = make_way(engine, cue.start)
        self._first_tick, self._start = 0, clear
        if heard and not cue.at_once:
            self._first_tick = metre.next_pulse(clear - onsets[-1])
            on_grid = onsets[-1] + metre.seconds(self._first_tick - metre.phase)
            self._start = max(clear, round(on_grid, _TIME_DIGITS))
        # A live answer cannot wait, so only the fork does.
        self._first_onset = cue.start if cue.at_once else self._start
        self._theme_gaps = [max(b.time - a.time, _SHORTEST_GAP) for a, b in pairwise(cue.theme)]
        self._theme_gaps.append(max(self._start - onsets[-1], pulse) if heard else 2 * pulse)

        engine.lapse(self._start)
        self.opening = _Line(engine, bytes(pitches), self._first_tick, leaning)

    def grow(self, lines: list[_Line], index: int, width: int) -> list[_Line]:
        """The best `width` lines that are one note longer, best first."""
        rounds = [self._branches(line, index) for line in lines]
        grown: list[_Line] = []
        # More is drawn only if the melody tracker took every draw so far for accompaniment.
        while not grown:
            branches = [branch for draws in rounds for branch in next(draws, [])]
            if not branches:
                raise SurpriseError("no note in the range would be heard as melody; raise the keys")
            for branch in sorted(branches, key=lambda branch: branch.cost):
                if len(grown) < width and (line := self._play(branch, index)):
                    grown.append(line)
        return grown

    def _branches(self, line: _Line, index: int) -> Iterator[list[_Branch]]:
        """Every allowed pitch, drawn without replacement, a few at a time."""
        target, theme, last = self._cue.target, self._cue.theme, index + 1 == self._cue.notes
        surprisals = -np.log2(line.engine.expectation.probabilities)
        if theme:
            distaste = self._taste.of_variant(theme[index % len(theme)].pitch)
        else:
            distaste = self._taste.of_new_note(
                line.recent,
                self._cue.chord(self._onset(line.tick)),
                is_strong=line.tick % self._metre.beat == 0 or index == 0,
                is_last=last,
            )
            if index < 2:
                distaste += staleness(self._openings, line.recent[-1:] if index else b"")

        misses, time = np.zeros(PITCHES), self._time(line.tick)
        if target:
            misses = target(index, time - self._start) - surprisals
        debts, grip = line.debt + misses, _VARIATION if theme else _NEW_NOTES
        straying = (_FINAL_TOTAL if last else grip.total) * debts**2 + grip.note * misses**2
        costs = line.cost + distaste + straying
        order = self._draw(surprisals + distaste + grip.draw * debts**2)
        debts = debts.clip(-_MOST_DEBT, _MOST_DEBT)

        def branch(pitch: int) -> _Branch:
            leaning = line.leaning and line.leaning.after(pitch, time)
            cost = costs[pitch] + (_STYLE_OF_LINE * leaning.doubt if leaning else 0)
            return _Branch(line, pitch, leaning, debts[pitch], cost)

        draws = _DRAWS if self.steers else 1
        for first in range(0, len(order), draws):
            yield list(map(branch, order[first : first + draws]))

    def _play(self, branch: _Branch, index: int) -> _Line | None:
        """None if the Engine does not hear the note as the melody's next."""
        line, pitch, theme = branch.line, branch.pitch, self._cue.theme
        engine, time = line.engine.fork(), self._time(line.tick)
        velocity = theme[index % len(theme)].velocity if theme else self._touch(line.tick)
        note = engine.note_on(pitch, time, velocity)
        if note is None or note.replaces:
            return None

        pace, onset = line.pace, self._onset(line.tick)
        chord = self._cue.chord(onset)
        if theme:
            ticks = self._theme_gaps[index % len(theme)] / self._metre.seconds(1)
        elif index + 1 == self._cue.notes:
            ticks = 2 * self._metre.beat
        else:
            engine.prepare()  # Brings the predictor up to this note.
            costs = self._gap_costs(engine, branch)
            if chord and pitch % 12 not in chord.tones:
                costs += _DWELLING * (GAPS > PULSE)
            gap = self._draw(costs)[0]
            ticks = GAPS.item(gap)
            pace += (OCTAVES[gap] - _USUAL_PACE - pace) / _PACE_MEMORY
        seconds = self._metre.seconds(ticks)
        hold = max(_LEGATO * seconds, seconds - _LONGEST_LIFT if chord else 0)
        hold = round(min(hold, _LONGEST_HOLD), _TIME_DIGITS)
        engine.note_off(pitch, time + hold)
        engine.lapse(self._time(line.tick + ticks))

        plan = (*line.plan, Proposal(pitch, onset, onset + hold, velocity, note.surprisal))
        recent = line.recent[1 - REMEMBERED :] + bytes([pitch])
        return _Line(
            engine, recent, line.tick + ticks, branch.leaning, plan, pace, branch.debt, branch.cost
        )

    def _gap_costs(self, engine: Engine, branch: _Branch) -> Floats:
        line = branch.line
        with np.errstate(divide="ignore"):
            bits = -np.log2(self._metre.chances(engine.predictor, int(line.tick)))
        if branch.leaning:
            likeliest = int(engine.expectation.probabilities.argmax())
            for gap in np.flatnonzero(np.isfinite(bits)):
                time = self._time(line.tick + GAPS.item(gap))
                bits[gap] += _STYLE_OF_GAP * branch.leaning.after(likeliest, time).doubt
        # A model that has wandered into short notes, or long ones, would stay there.
        return np.asarray(bits + _PACE_PULL * line.pace * OCTAVES)

    def _draw(self, bits: Floats) -> list[int]:
        """The finite choices in a random order, cheaper ones tending to come first."""
        keys = bits * math.log(2) / self._temperature - self._random.gumbel(size=len(bits))
        return list(keys.argsort()[: np.isfinite(keys).sum()].tolist())

    def _time(self, tick: float) -> float:
        return self._start + round(self._metre.seconds(tick - self._first_tick), _TIME_DIGITS)

    def _onset(self, tick: float) -> float:
        """As `_time`, but by the cue's clock and not the fork's."""
        return self._first_onset + (self._time(tick) - self._start)

    def _touch(self, tick: float) -> int:
        accent = _ACCENT if tick % self._metre.beat == 0 else 0 if tick % PULSE == 0 else -_ACCENT
        return min(max(self._velocity + accent, 1), 127)
