"""Chooses the bundled IDyOM-style model's viewpoints and settings, on validation melodies only.

Viewpoints are added greedily; then each other setting in turn takes its best value.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from msgspec import structs, to_builtins

from benchmarks.paths import DATA, results
from surprise_live.model.store import ModelFile
from surprise_live.sources.library import find_files
from surprise_live.training.corpus import Melody, read_melody, read_usable, split
from surprise_plugins.predictors.idyom import Idyom, fit
from surprise_plugins.predictors.idyom.ppm import ESCAPES
from surprise_plugins.predictors.idyom.predictor import verdict
from surprise_plugins.predictors.idyom.settings import Settings, Smoothing

# cpintfref is left out: the key finder would double the time that a note takes.
CANDIDATES = (
    "cpitch",
    "cpint",
    "cpintfip",
    "contour",
    "cpitch+ioi-ratio",
    "cpitch+ioi-contour",
    "cpint+ioi-ratio",
    "cpint+ioi-contour",
    "cpintfip+ioi-ratio",
    "cpint+cpitch-class",
    "cpint+cpitch-class+ioi-ratio",
)
START = Settings(
    viewpoints=CANDIDATES,
    long_term=Smoothing(escape="c", exclusion=False, update_exclusion=True),
    short_term=Smoothing(escape="ax", exclusion=False, update_exclusion=True),
    viewpoint_bias=2,
    memory_bias=2,
)
BIASES = (0, 0.5, 1, 2, 3, 4, 7)
SMALLEST_GAIN = 0.005  # Bits. Each viewpoint costs time and space.
EVERY, FIRST_NOTES = 3, 100  # Of the validation melodies.


class Hearing:
    """A model's opinions of the validation notes, kept so that combinations are quick to try."""

    def __init__(self, model: ModelFile, settings: Settings, melodies: Sequence[Melody]) -> None:
        idyom = Idyom(ModelFile(model.kind, model.arrays, {"settings": to_builtins(settings)}))
        self._viewpoints, self._notes = settings.viewpoints, []
        for melody in melodies:
            idyom.reset()
            pitches = melody.pitches[:FIRST_NOTES].tolist()
            for pitch, time in zip(pitches, melody.times, strict=False):
                self._notes.append((idyom.opinions, pitch))
                idyom.observe(pitch, time, 80)

    def bits(self, settings: Settings) -> float:
        columns = [self._viewpoints.index(name) for name in settings.viewpoints]
        chances = [verdict(views[:, columns], settings)[pitch] for views, pitch in self._notes]
        return float(-np.log2(chances).mean())


def choose(training: Sequence[Melody], validation: Sequence[Melody]) -> list[str]:
    lines = ["| Step | Validation bits |", "| --- | --: |"]

    def adopt(step: str, trials: list[tuple[float, Settings]]) -> Settings:
        bits, best = min(trials, key=lambda trial: trial[0])
        lines.append(f"| {step}: {getattr(best, step)} | {bits:.3f} |")
        print(lines[-1], flush=True)
        return best

    model = fit(training, **to_builtins(START))
    hearing, settings, bits = Hearing(model, START, validation), START, np.inf
    chosen: tuple[str, ...] = ()
    while unused := [name for name in CANDIDATES if name not in chosen]:
        wider = [structs.replace(START, viewpoints=(*chosen, name)) for name in unused]
        trials = [(hearing.bits(trial), trial) for trial in wider]
        before, bits = bits, min(bits for bits, _ in trials)
        if before - bits < SMALLEST_GAIN:
            break
        settings = adopt("viewpoints", trials)
        chosen = settings.viewpoints

    plain = structs.replace(START.long_term, update_exclusion=False)
    models = {True: model, False: fit(training, viewpoints=chosen, long_term=to_builtins(plain))}
    for memory in ("long_term", "short_term"):
        trials = []
        for escape, exclusion, update in itertools.product(ESCAPES, *[(False, True)] * 2):
            smoothing = Smoothing(escape=escape, exclusion=exclusion, update_exclusion=update)
            trial = structs.replace(settings, **{memory: smoothing})
            model = models[trial.long_term.update_exclusion]
            trials.append((Hearing(model, trial, validation).bits(trial), trial))
        settings = adopt(memory, trials)

    hearing = Hearing(models[settings.long_term.update_exclusion], settings, validation)
    for bias in ("viewpoint_bias", "memory_bias"):
        biased = [structs.replace(settings, **{bias: value}) for value in BIASES]
        settings = adopt(bias, [(hearing.bits(trial), trial) for trial in biased])
    return lines


def main() -> None:
    training, validation = split(read_usable(find_files([DATA / "train"]), read_melody), None)
    lines = choose(training, validation[::EVERY])
    (results("viewpoint_selection") / "report.md").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
