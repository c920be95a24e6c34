"""Chapter 6: the note that listeners sing after cadences (AC) and other openings (NC)."""

from pathlib import Path
from typing import Any

import numpy as np
import statsmodels.api as sm
from scipy import stats

from benchmarks.studies import report
from benchmarks.studies.thesis import material
from benchmarks.studies.thesis.material import Floats, by_pitch_class
from benchmarks.studies.thesis.models import IDYOM, Model, having

_CONDITIONS = {"AC": "Authentic cadence", "NC": "Non-cadence"}
_MAJOR_SCALE = [0, 2, 4, 5, 7, 9, 11]
_SMALLEST = 1e-12  # The published IDyOM gives pitches outside its alphabet no probability.
_COLUMNS = ["Model", "Note top 1", "Class top 1", "Note top 3", "Class top 3"]
_COLUMNS += ["Note MRR", "Class MRR", "Log-probability", "Error"]
_THESIS = {  # Its tables 10 to 12.
    "AC": [
        ("Thesis: SurpriseLSTM", 0.578, 0.622, 0.867, 0.889, 0.740, 0.773, -5.079, 0.581),
        ("Thesis: IDyOM, Western", 0.622, 0.556, 0.778, 0.778, 0.724, 0.705, -5.115, 0.627),
        ("Thesis: IDyOM, Tegridy", 0.267, 0.178, 0.689, 0.733, 0.518, 0.478, -5.254, 0.686),
    ],
    "NC": [
        ("Thesis: SurpriseLSTM", 0.400, 0.511, 0.667, 0.822, 0.546, 0.663, -5.610, 0.546),
        ("Thesis: IDyOM, Western", 0.156, 0.244, 0.622, 0.622, 0.416, 0.485, -6.076, 0.612),
        ("Thesis: IDyOM, Tegridy", 0.267, 0.267, 0.578, 0.556, 0.466, 0.473, -5.467, 0.579),
    ],
}
_LOGIT_COLUMNS = "Model", "Alone", "With IDyOM", "IDyOM's", "With IDyOM, NC", "IDyOM's, NC"
_THESIS_LOGIT = [  # Its tables 8 and 9.
    ("Thesis: SurpriseLSTM with IDyOM, Western", "", "1.022 (0.041)", "0.429 (0.032)",
     "0.771 (0.055)", "0.253 (0.040)"),
    ("Thesis: SurpriseLSTM with IDyOM, Tegridy", "", "1.249 (0.042)", "-0.017 (0.052)",
     "0.906 (0.059)", "-0.015 (0.067)"),
]  # fmt: skip


def fit_to_singers(probabilities: Floats, sung: Floats) -> dict[str, float]:
    """Means over openings. Both arrays are by opening and pitch."""
    levels = {
        "Note": (probabilities, sung),
        "Class": (by_pitch_class(probabilities), by_pitch_class(sung)),
    }
    fit = {}
    for level, (expected, counts) in levels.items():
        ranks = stats.rankdata(-expected, "max", axis=1)
        favourites = _shares(counts == counts.max(1, keepdims=True))  # Ties share the credit.
        fit[f"{level} top 1"] = _mean(favourites * (ranks <= 1))
        fit[f"{level} top 3"] = _mean(favourites * (ranks <= 3))
        fit[f"{level} MRR"] = _mean(favourites / ranks)
    return fit | {
        "Log-probability": _mean(_shares(sung) * np.log(probabilities.clip(_SMALLEST))),
        "Error": _mean(np.abs(_shares(sung) - probabilities) / 2),
        "Class error": _mean(np.abs(_shares(levels["Class"][1]) - levels["Class"][0]) / 2),
    }


def conditional_logit(counts: Floats, *predictors: Floats) -> tuple[Floats, Floats]:
    """Coefficients and standard errors. Each array is by choice set and alternative.

    A Poisson model of the counts, with a constant for each set, has the same likelihood for them.
    """
    sets = np.repeat(np.eye(len(counts)), counts.shape[1], axis=0)
    design = np.column_stack([*(predictor.ravel() for predictor in predictors), sets])
    fitted = sm.GLM(counts.ravel(), design, sm.families.Poisson()).fit()
    return fitted.params[: len(predictors)], fitted.bse[: len(predictors)]


def run(models: list[Model], out: Path) -> str:
    models, sung, tables = having("cloze", models), material.sung(), []
    for condition, title in _CONDITIONS.items():
        openings = _openings(condition)
        rows = [
            dict.fromkeys(_COLUMNS, model.name)
            | fit_to_singers(model.cloze[openings], sung[openings])
            for model in models
        ]
        rows += [dict(zip(_COLUMNS, row, strict=True)) for row in _THESIS[condition]]
        tables += [f"{title} openings:", report.table(rows)]
    logits = [_logit_row(model, models) for model in models] + _THESIS_LOGIT
    return report.section(
        "Cadences",
        "Listeners sang the note that they expected after 45 cadence and 45 other openings (Fogel "
        'and others 2015; Morgan and others 2019). "Top" is how often their commonest answer is '
        "among the model's likeliest, and MRR its mean reciprocal rank. Log-probability is in "
        "nats, and error is half the summed difference between the two distributions. Those two "
        "and the note columns take each pitch in the singer's own octave, which gives figures of "
        "the thesis's size but counts a low voice as a miss; the class columns do not.",
        *tables,
        "A conditional logit of the sung pitch class on the models' log-probabilities, alone and "
        "together with the published IDyOM's, with standard errors:",
        report.table(dict(zip(_LOGIT_COLUMNS, row, strict=True)) for row in logits),
        "After a cadence, the thesis has 73% of answers on the tonic, against 30% for its "
        "SurpriseLSTM and 29% and 19% for its IDyOMs. Shares here are among the seven degrees "
        "of the major scale.",
        report.image(_draw(models), out / "scale-degrees.png", "Scale degrees expected"),
    )


def _openings(*conditions: str) -> Any:
    return material.read("human/cloze/stimuli").condition.isin(conditions).to_numpy()


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(1, keepdims=True)


def _mean(by_opening: Floats) -> float:
    return float(by_opening.sum(1).mean())


def _logit_row(model: Model, models: list[Model]) -> list[str]:
    def cells(openings: Any, *fitted: Model) -> list[str]:
        logs = (np.log(by_pitch_class(each.cloze[openings])) for each in fitted)
        estimates = conditional_logit(by_pitch_class(material.sung()[openings]), *logs)
        return [f"{value:.3f} ({error:.3f})" for value, error in zip(*estimates, strict=True)]

    idyom, every = next(each for each in models if each.name == IDYOM), _openings(*_CONDITIONS)
    if model is idyom:
        return [model.name, *cells(every, model), "", "", "", ""]
    together = *cells(every, model, idyom), *cells(_openings("NC"), model, idyom)
    return [model.name, *cells(every, model), *together]


def _draw(models: list[Model]) -> Any:
    tonics = material.read("human/cloze/stimuli").tonic_pitch_class.to_numpy()
    degrees = (tonics[:, None] + _MAJOR_SCALE) % 12
    panels = {"Listeners": _shares(material.sung())} | {m.name: m.cloze for m in models}
    figure, grid = report.new_figure(2, len(panels), (1.55, 2.2), sharex=True, sharey=True)
    for line, (condition, title) in zip(grid, _CONDITIONS.items(), strict=True):
        line[0].set_ylabel(title)
        for axes, (name, by_pitch) in zip(line, panels.items(), strict=True):
            shares = np.take_along_axis(by_pitch_class(by_pitch), degrees, 1)
            means = shares[_openings(condition)].mean(0)
            means /= means.sum()
            axes.bar(list("1234567"), means, color="0.3" if name == "Listeners" else "C0")
            axes.annotate(f"{means[0]:.0%}", (-0.4, means[0] + 0.01), fontsize=8)
    for axes, name in zip(grid[0], panels, strict=True):
        axes.set_title(name.replace(" ", "\n"), fontsize=9)
    figure.supxlabel("Scale degree", fontsize=10)
    return figure
