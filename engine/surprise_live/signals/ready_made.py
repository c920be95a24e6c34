"""The signals that every show has. They are formulas like anyone's, and a show can replace them.

A name that starts with an underscore is a step on the way, and is not sent.
"""

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

from surprise_live.signals.tables import SignalTable

# Each {name} stands for marks, which are percentiles of real playing.
_DEFINITIONS = {
    "level": (
        "known(_unexpectedness * _presence, 0)",
        "The last note's surprisal, on the scale of real playing",
    ),
    "uncertainty": (
        "known(_doubt * _presence, 0)",
        "The entropy of the next note, on the scale of real playing",
    ),
    "envelope": (
        "spread(_curve, {curve})",
        "The continuous information-content curve, on the scale of real playing",
    ),
    "jolt": (
        "decayed_peak(_trust * scale(_shock, {shock}), 0.25)",
        "A surprise after a confident expectation (a heuristic)",
    ),
    "resolution": (
        "decayed_peak(_trust * scale(_relief, {relief}), 0.35)",
        "An expected note after an uncertain expectation (a heuristic)",
    ),
    "tension": (
        "known(_unease * _presence, 0)",
        "Sustained surprise and doubt, and harshness if a listener hears it (a heuristic)",
    ),
    "interest": (
        "known((4 * _challenge * (1 - _challenge)) ** 2 * _presence, 0)",
        "An inverted U, highest when recent surprise is moderate (a heuristic)",
    ),
    "density": ("hann_sum(1, 2)", "Melody notes a second"),
    "_trust": ("scale(position, 1, 5)", "Rises over the first notes, so that they do not flash"),
    "_presence": ("_trust * scale(since, 4, 2)", "Fades out from 2 to 4 s after the last note"),
    "_unexpectedness": ("spread(surprisal, {surprisal})", "Surprisal, 0 to 1"),
    "_doubt": ("spread(next_entropy, {entropy})", "Entropy, 0 to 1"),
    "_curve": ("hann_sum(_trust * surprisal, 2)", "Bits a second"),
    "_shock": ("surprisal / (1 + entropy)", "Surprisal, against what was to be expected"),
    "_relief": ("entropy - surprisal", "Bits by which the note was less surprising than feared"),
    "_strain": (
        "decayed_mean(when(position > 0, _unexpectedness + _doubt), 1.5) / 2",
        "Recent surprise and doubt",
    ),
    "_effort": ("spread(_strain, {strain})", "Strain, 0 to 1"),
    "_harshness": ("0", "Of the sound, 0 to 1, where a listener defines it"),
    "_unease": ("_effort + (1 - _effort) * 0.7 * _harshness", "Effort, raised by harshness"),
    "_complexity": ("decayed_mean(when(position > 0, surprisal), 3)", "Recent surprisal, in bits"),
    "_challenge": ("spread(_complexity, {complexity})", "Complexity, 0 to 1"),
}

_RANGES = {"density": (0.0, 12.0)}  # The others run from 0 to 1.
UNSENT = {"density"}  # To its users it is a channel.

Marks = Mapping[str, Sequence[float]]


def ready_made(marks: Marks | None = None) -> dict[str, SignalTable]:
    lists = {name: ", ".join(map(str, ends)) for name, ends in (marks or _calibrated()).items()}
    return {
        name: SignalTable(formula=formula.format_map(lists), about=about, range=_RANGES.get(name))
        for name, (formula, about) in _DEFINITIONS.items()
    }


@cache
def _calibrated() -> Marks:
    text = files("surprise_live.signals").joinpath("calibration.toml").read_text("utf-8")
    marks: Marks = tomllib.loads(text)["marks"]
    return marks
