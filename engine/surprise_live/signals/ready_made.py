"""The signals that every show has. They are formulas like anyone's, and a show can replace them.

A name that starts with an underscore is a step on the way, and is not sent. On a single line
`_accompanied` is exactly 0, and so is all that the chords add.
"""

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from surprise_live.signals.tables import SignalTable

# Each {name} stands for marks, which benchmarks/studies/calibration.py measures on real playing.
_SIGNALS = {
    "level": (
        "max(known(_unexpectedness * _presence, 0), _upset)",
        "The last note's surprisal, on the scale of real playing, or a foreign chord's",
    ),
    "uncertainty": (
        "known(_doubt * _presence, 0)",
        "The entropy of the next note, on the scale of real playing",
    ),
    "envelope": (
        "_swell + (1 - _swell) * 0.7 * _upset",
        "The continuous information-content curve, raised by foreign chords",
    ),
    "jolt": (
        "decayed_peak(_note_jolt, 0.25)",
        "A surprising melody note; a jump to 0.5 or more is a flash (a heuristic)",
    ),
    "resolution": (
        "decayed_peak(_trust * scale(_relief, {relief}), 0.35)",
        "An expected note after an uncertain expectation (a heuristic)",
    ),
    "tension": (
        "_suspense + (1 - _suspense) * 0.7 * _upset",
        "Sustained surprise and doubt, raised by foreign chords and harshness (a heuristic)",
    ),
    "interest": (
        "known((4 * _challenge * (1 - _challenge)) ** 2 * _presence, 0)",
        "An inverted U, highest when recent surprise is moderate (a heuristic)",
    ),
    "chord_level": (
        "known(latest(scale(_chord_bits, {rarity}), 4) * _chord_presence, 0)",
        "How surprising the last chord of the accompaniment was, allowing for its size",
    ),
    "chord_uncertainty": (
        "known(spread(chord_next_entropy * _chord_entropy_gain, {chord_entropy})"
        " * _chord_presence, 0)",
        "The entropy of the next chord, on the scale of real playing",
    ),
    "chord_jolt": (
        "decayed_peak(_chord_shock, 0.25)",
        "A surprising chord; a jump to 0.5 or more is a flash (a heuristic)",
    ),
    "density": ("hann_sum(1, 2)", "Melody notes a second"),
}

_MELODY_STEPS = {
    "_trust": ("scale(position, 1, 5)", "Rises over the first notes, so that they do not flash"),
    "_presence": ("_trust * scale(since, 4, 2)", "Fades out from 2 to 4 s after the last note"),
    "_note_bits": (
        "known(surprisal + _two_handed * ({stretch} * _misfit - surprisal), surprisal)",
        "Surprisal or, with two hands, misfit on the same scale",
    ),
    "_scaled_bits": ("_note_bits * _bits_gain", "Those bits, on the player's scale"),
    "_unexpectedness": ("spread(_scaled_bits, {surprisal})", "Surprisal, 0 to 1"),
    "_doubt": ("spread(next_entropy * _entropy_gain, {entropy})", "Entropy, 0 to 1"),
    "_curve": ("hann_sum(_trust * _note_bits, 2)", "Bits a second"),
    "_swell": ("spread(_curve * _curve_gain, {curve})", "That curve, 0 to 1"),
    "_shock": ("surprisal / (1 + entropy)", "Surprisal, against what was to be expected"),
    "_line_jolt": (
        "scale(_shock * _shock_gain, {shock}) * scale(melody_confidence, 0.2, 0.8)",
        "Shock, 0 to 1, unless the note may not be melody",
    ),
    "_note_jolt": (
        "_trust * known(_line_jolt + _two_handed * (_misfit_jolt - _line_jolt), _line_jolt)"
        " * known(scale(note_confidence, {sure}), 1)",
        "From shock or, with two hands, from misfit",
    ),
    "_relief": ("entropy - surprisal", "Bits by which the note was less surprising than feared"),
    "_strain": (
        "decayed_mean(when(position > 0, _unexpectedness + _doubt), 1.5) / 2",
        "Recent surprise and doubt",
    ),
    "_effort": ("spread(_strain, {strain})", "Strain, 0 to 1"),
    "_harshness": ("0", "Of the sound, 0 to 1, where a listener defines it"),
    "_unease": ("_effort + (1 - _effort) * 0.7 * _harshness", "Effort, raised by harshness"),
    "_suspense": ("known(_unease * _presence, 0)", "Unease, for as long as there is a melody"),
    "_complexity": (
        "decayed_mean(when(position > 0, _scaled_bits), 3)",
        "Recent surprisal, in bits",
    ),
    "_challenge": ("spread(_complexity, {complexity})", "Complexity, 0 to 1"),
}

_HARMONY_STEPS = {
    "_accompanied": (
        "clip(hann_sum(1, 8, keys) - hann_sum(1, 8))",
        "1 while keys other than the melody's are being played",
    ),
    "_two_handed": (
        "max(_accompanied, known(latest(sum(interval < -12, 1) > 0, 600), 0))",
        "Also 1 after a fall of over an octave, which is how a left hand's entry first looks",
    ),
    "_chord_trust": ("scale(chord_position, 0, 4)", "Rises over the first chords"),
    "_chord_presence": (
        "_accompanied * _chord_trust * scale(key_since, 4, 2)",
        "Fades out from 2 to 4 s after the last key",
    ),
    "_misfit": (
        "min(surprisal, class_surprisal)",
        "Bits on which both models agree: high for a wrong note, and low for a mere leap",
    ),
    "_scaled_misfit": (
        "_misfit * sqrt(_misfit_gain)",
        "Adapted only halfway, since its peaks vary less between styles than its size does",
    ),
    "_misfit_jolt": ("scale(_scaled_misfit, {misfit})", "Misfit, 0 to 1"),
    "_rarity": ("when(chord_accompaniment, chord_rarity)", "Of any chord but a lone melody note"),
    "_chord_bits": ("_rarity * _rarity_gain", "That rarity, on the player's scale"),
    "_chord_shock": (
        "_chord_trust * scale(_chord_bits, {chord_shock}) * scale(chord_confidence, {sure})",
        "0 for an ordinary chord",
    ),
    "_key_shock": (
        "_accompanied * _chord_trust * scale(key_class_surprisal * _class_gain, {key_shock})"
        " * scale(key_confidence, {sure})",
        "0 for an ordinary key in either hand. It is known before its chord is complete",
    ),
    "_upset": (
        "max(decayed_peak(_key_shock, 0.7, keys), decayed_peak(_chord_shock, 0.7))"
        " * known(scale(key_since, 4, 2), 0)",
        "What is left of the last foreign key or chord",
    ),
}

# Each gain, with what it keeps near its usual size, and when that counts.
GAINS = {
    "bits": ("_note_bits", "_trust"),
    "entropy": ("next_entropy", "_trust"),
    "curve": ("_curve", "_trust == 1"),
    "shock": ("_shock", "_trust"),
    "misfit": ("_misfit", "_trust"),
    "class": ("key_class_surprisal", "_chord_trust"),
    "rarity": ("_rarity", "_chord_trust"),
    "chord_entropy": ("chord_next_entropy", "_chord_trust"),
}
_ADAPTING_SECONDS = 30
SURE = 0.7  # A wrong guess at sound looks like a surprise, so none with less confidence can flash.

_RANGES = {"density": (0.0, 12.0)}  # The others run from 0 to 1.
UNSENT = {"density"}  # To its users it is a channel.

Marks = Mapping[str, Sequence[float]]


class Calibration(NamedTuple):
    version: int
    model_hash: str
    harmony_hash: str
    marks: Marks


def ready_made(marks: Marks | None = None, *, fixed_scales: bool = False) -> dict[str, SignalTable]:
    lists = {
        name: ", ".join(map(str, ends)) for name, ends in (marks or calibration().marks).items()
    }
    lists["sure"] = f"{SURE - 0.05:g}, {SURE + 0.05:g}"
    definitions = _SIGNALS | _MELODY_STEPS | _HARMONY_STEPS
    for name, (step, trust) in GAINS.items():
        clock = ", keys" if step.startswith("key_") else ""  # Or its trust would set the clock.
        gain = f"auto_gain(when({trust}, {step} / {{usual_{name}}}), {_ADAPTING_SECONDS}{clock})"
        about = f"Slowly brings {step} towards its size in other players' music"
        definitions[f"_{name}_gain"] = (
            ("1", "The scales are fixed") if fixed_scales else (gain, about)
        )
    return {
        name: SignalTable(formula=formula.format_map(lists), about=about, range=_RANGES.get(name))
        for name, (formula, about) in definitions.items()
    }


@cache
def calibration() -> Calibration:
    text = files("surprise_live.signals").joinpath("calibration.toml").read_text("utf-8")
    return Calibration(**tomllib.loads(text))
