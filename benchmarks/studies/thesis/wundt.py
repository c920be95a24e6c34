"""Experiment 5: do listeners like moderate surprise best?"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from statsmodels.formula.api import mixedlm

from benchmarks.studies import report
from benchmarks.studies.thesis import material
from benchmarks.studies.thesis.material import Floats
from benchmarks.studies.thesis.measures import NOTE_RATE
from benchmarks.studies.thesis.models import Model, having, note_rate
from benchmarks.studies.thesis.statistics import quadratic_r2

_FORMULA = "liking ~ z + z2"
_PANELS_ACROSS = 3


class Curve(NamedTuple):
    coefficients: Floats  # Constant, linear and quadratic, in the standardised predictor.
    p_by_listener: float  # Of the quadratic term, with random intercepts for listeners.
    p_crossed: float  # The same, with random intercepts for excerpts too.
    peak: float | None  # In the predictor's units, if the curve has one within the excerpts' range.


def fit(predictor: Floats) -> Curve:
    """Mixed models of every rating on one value for each excerpt."""
    z = dict(zip(material.liking().index, _standardise(predictor, predictor), strict=True))
    trials = material.read("human/gold/ratings").assign(z=lambda t: t.stimulus.map(z), everyone=1)
    trials["z2"] = trials.z**2
    by_listener = mixedlm(_FORMULA, trials, groups="subject").fit()
    # statsmodels crosses random effects as variance components of a single group.
    crossing = {"listener": "0 + C(subject)", "excerpt": "0 + C(stimulus)"}
    crossed = mixedlm(
        _FORMULA, trials, groups="everyone", re_formula="0", vc_formula=crossing
    ).fit()
    _, linear, quadratic = coefficients = crossed.fe_params.to_numpy()
    peak = predictor.mean() - predictor.std() * linear / (2 * quadratic)
    has_peak = quadratic < 0 and predictor.min() < peak < predictor.max()
    return Curve(
        coefficients, by_listener.pvalues.z2, crossed.pvalues.z2, peak if has_peak else None
    )


def run(models: list[Model], out: Path) -> str:
    rate, liking = note_rate(), material.liking().to_numpy()
    predictors = {
        (model.name, column): model.gold[column].to_numpy()
        for column in ("surprisal", "entropy")
        for model in having("gold", models)
    } | {(NOTE_RATE, "notes a second"): rate}
    curves = {key: fit(values) for key, values in predictors.items()}
    rows = [
        {
            "Model": name,
            "Predictor": column,
            "Linear": curve.coefficients[1],
            "Quadratic": curve.coefficients[2],
            "p, listeners": report.p_value(curve.p_by_listener),
            "p, crossed": report.p_value(curve.p_crossed),
            "Peak": "none" if curve.peak is None else f"{curve.peak:.2f}",
            "R² of means": float(quadratic_r2(predictors[name, column], liking)),
            "r with note rate": np.corrcoef(predictors[name, column], rate)[0, 1],
        }
        for (name, column), curve in curves.items()
    ]
    return report.section(
        "The Wundt effect",
        f"All {len(material.read('human/gold/ratings')):,} ratings of Gold and colleagues' "
        f"{len(liking)} excerpts are fitted by a quadratic in the excerpt's standardised, "
        "duration-weighted surprisal or entropy. An inverted U needs a negative quadratic term and "
        'a peak inside the range. "p, listeners" tests that term with a random intercept for each '
        'listener. "p, crossed" adds one for each excerpt, and is the test to trust for other '
        "music; the coefficients are from that model. The thesis reports an inverted U; its "
        "coefficients are not in the copy that we had.",
        report.table(rows),
        report.image(_draw(predictors, curves), out / "wundt.png", "Liking against surprisal"),
    )


def _standardise(values: Floats, like: Floats) -> Floats:
    return (values - like.mean()) / like.std()


def _draw(predictors: dict[tuple[str, str], Floats], curves: dict[tuple[str, str], Curve]) -> Any:
    shown = [key for key in predictors if key[1] != "entropy"]
    lines = -(-len(shown) // _PANELS_ACROSS)
    figure, grid = report.new_figure(lines, _PANELS_ACROSS, (3.4, 2.8), sharey=True)
    for axes, key in zip(grid.flat, shown, strict=False):
        values = predictors[key]
        along = np.linspace(values.min(), values.max())
        fitted = np.polyval(curves[key].coefficients[::-1], _standardise(along, values))
        axes.scatter(values, material.liking(), s=12, color="0.4")
        axes.plot(along, fitted, "C3")
        axes.set(title=key[0], xlabel=key[1].capitalize())
    for axes in grid.flat[len(shown) :]:
        axes.remove()
    figure.supylabel("Mean liking")
    return figure
