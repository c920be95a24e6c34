"""Plays a model made by `train --preset transformer`."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from surprise_live.errors import SurpriseError
from surprise_live.events import PITCHES
from surprise_live.toolkit.models import (
    FeatureWeights,
    Floats,
    ModelFile,
    NetworkPredictor,
    embed,
    is_int8,
    kernel,
    predict,
    read_only,
    specialise,
)
from surprise_plugins.predictors.transformer.cache import Cache
from surprise_plugins.predictors.transformer.layers import (
    Layers,
    Scratch,
    build_layers,
    make_scratch,
    step,
)


class Transformer(NetworkPredictor):
    """`precision` is "int8" or "float32"; by default, the one that the model file asks for."""

    def __init__(self, model: ModelFile | None = None, *, precision: str | None = None) -> None:
        if model is None:
            raise SurpriseError(
                "no transformer weights are bundled; make a file with "
                "`surprise-live train --preset transformer`, and give it to --model"
            )
        self._layers = build_layers(model.arrays, int8=is_int8(model, precision))
        self._width, embedding = model.arrays["transformer.entry.weight"].shape
        self._scratch: Scratch | None = make_scratch(self._layers)
        super().__init__(model, embedding)

    def _specialise(self) -> None:
        super()._specialise()
        weights = self._weights, self._layers
        arrays = make_scratch(self._layers), self._cache.rows, self._state, self._inputs
        self._observe = specialise(_observe, *weights, *arrays, 60, 0.0, np.empty(PITCHES))

    def reset(self) -> None:
        super().reset()
        self._cache = Cache.empty(len(self._layers.lag_bias), self._width)

    def observe(self, pitch: int, time: float, velocity: int) -> None:
        self._scratch = self._scratch or make_scratch(self._layers)
        self._cache, self.probabilities = self._cache.extended(), read_only(np.empty(PITCHES))
        arrays = self._scratch, self._cache.recent(), self._state, self._inputs
        self._observe(self._weights, self._layers, *arrays, pitch, time, self.probabilities)

    def fork(self) -> Self:
        twin = super().fork()
        twin._scratch = None  # Most forks never hear a note.
        return twin


@kernel
def _observe(
    weights: FeatureWeights,
    layers: Layers,
    scratch: Scratch,
    recent: Floats,
    states: NDArray[np.void],
    inputs: Floats,
    pitch: int,
    time: float,
    probabilities: NDArray[np.float64],
) -> None:
    embed(weights, states[0], pitch, time, inputs)
    step(layers, scratch, recent, inputs)
    predict(weights, states[0], pitch, scratch.readout, probabilities)
