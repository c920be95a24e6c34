"""Timing surprisal on performed music, against a first-order model of the same gaps."""

import re

import numpy as np
import pandas as pd

from benchmarks.studies import report
from benchmarks.studies.thesis import material
from benchmarks.studies.thesis.material import Floats
from benchmarks.studies.thesis.models import Ours
from benchmarks.studies.thesis.statistics import bootstrap, pooled_mean
from surprise_live import Engine, score
from surprise_live.sources.library import MusicFile

EVEN_GAPS = 0.125, 0.25, 0.5
JITTER_SECONDS = 0.005
_EVEN_SONGS = 50
_HEARD_GAPS = 0.02, 6
_CONTEXTS = {"last_class": "the last gap's class", "last_length": "the last gap's length"}
_LENGTHS_PER_OCTAVE = 3
_PRIOR_WEIGHTS = 1, 3, 10, 30, 100
_TAKE_NUMBER = re.compile(r"(_p\d+)?\.mid$")


def gaps_of(source: MusicFile, model: Ours) -> pd.DataFrame:
    """For each melody gap but the first: its class, the model's bits, and its context."""
    melody = score(source, model=model.model, silence=0)
    engine, gaps = Engine(model.model, harmony=None, all_notes=True, silence=0), []
    for pitch, time, velocity in zip(
        melody["pitch"], melody["time"], melody["velocity"], strict=True
    ):
        engine.prepare()
        expected, gap = engine.predictor.gap_distribution(), time - engine.onset
        engine.note_on(pitch, time, velocity)
        if expected:
            # The gap goes to its nearest class, so that model and baselines face the same choice.
            seconds, probabilities = expected
            chosen = np.abs(np.log(seconds / np.clip(gap, *_HEARD_GAPS))).argmin()
            length = round(_LENGTHS_PER_OCTAVE * np.log2(seconds[chosen]))
            gaps.append((chosen, length, -np.log2(probabilities[chosen])))
    table = pd.DataFrame(gaps, columns=["gap_class", "length", "bits"])
    return table.assign(
        last_class=table.gap_class.shift(),
        last_length=table.length.shift(),
        piece=_TAKE_NUMBER.sub("", source.name),
    ).dropna()


def first_order_bits(gaps: pd.DataFrame, context: str, prior_weight: float) -> Floats:
    """Each piece under counts from the other pieces, smoothed towards their overall shares."""
    contexts, classes = pd.factorize(gaps[context])[0], pd.factorize(gaps.gap_class)[0]
    bits = np.empty(len(gaps))
    for piece in gaps.piece.unique():
        inside = (gaps.piece == piece).to_numpy()
        counts = np.zeros((contexts.max() + 1, classes.max() + 1))
        np.add.at(counts, (contexts[~inside], classes[~inside]), 1)
        overall = counts.sum(0) + 0.5
        counts += prior_weight * overall / overall.sum()
        shares = counts / counts.sum(1, keepdims=True)
        bits[inside] = -np.log2(shares[contexts[inside], classes[inside]])
    return bits


def on_an_even_rhythm(model: Ours, gap: float) -> list[float]:
    """Mean timing surprisal of folk songs' pitches, exactly `gap` apart and then with jitter."""
    rng, means = np.random.default_rng(0), []
    for jitter in (0, JITTER_SECONDS):
        bits = []
        for song in model.songs[:_EVEN_SONGS]:
            times = rng.normal(1 + gap * np.arange(len(song["pitch"])), jitter)
            notes = list(zip(song["pitch"].tolist(), times.tolist(), strict=True))
            bits.append(model.play(notes)["timing_surprisal"][1:])
        means.append(np.concatenate(bits).mean())
    return means


def run(model: Ours) -> str:
    title = f"Timing: {model.name}"
    if np.isnan(model.play([60, 62])["timing_surprisal"][1]):
        return report.section(title, "This model does not predict timing.")
    gaps = pd.concat(gaps_of(source, model) for source in material.pieces("performances"))
    rows = [{"Model": model.name, "Bits a gap": gaps.bits.mean()}]
    for context, description in _CONTEXTS.items():
        bits = min((first_order_bits(gaps, context, w) for w in _PRIOR_WEIGHTS), key=np.mean)
        pieces = (bits - gaps.bits).groupby(gaps.piece.to_numpy())
        excess = bootstrap(pooled_mean, pieces.sum().to_numpy(), pieces.size().to_numpy())
        name = f"First order, given {description}"
        rows.append({"Model": name, "Bits a gap": bits.mean(), "Above the model": f"{excess:+}"})
    return report.section(
        title,
        f"{len(gaps):,} gaps between the tracked melody notes of piano performances of "
        f"{gaps.piece.nunique()} pieces. The baselines predict the same classes of gap as the "
        "model. They count on the other pieces of this very set, with whichever smoothing suits "
        "it best, and both of those favour them. Brackets are 95% intervals over pieces.",
        report.table(rows),
        f"The pitches of {_EVEN_SONGS} folk songs on an even rhythm, and with each onset moved by "
        f"a normal error of {JITTER_SECONDS * 1000:g} ms:",
        report.table(
            {"Gap": f"{gap:g} s", "Exact": exact, "Jittered": jittered, "Change": jittered - exact}
            for gap in EVEN_GAPS
            for exact, jittered in [on_an_even_rhythm(model, gap)]
        ),
    )
