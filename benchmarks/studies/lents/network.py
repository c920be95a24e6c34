"""The paper's network: a chroma for each position in, 45 and 30 tanh units, and 24 keys out."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

POSITIONS = 186
_SIZES = (POSITIONS * 12, 45, 30, 24)
_RATE, _MOMENTUM = 0.1, 0.9


def encode(melodies: Sequence[Sequence[int]]) -> sparse.csr_array:
    """A row for each melody in each of the twelve transpositions."""
    rows = [
        12 * np.arange(len(pitches)) + (np.asarray(pitches) + shift) % 12
        for pitches in melodies
        for shift in range(12)
    ]
    columns, ends = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    return sparse.csr_array(
        (np.ones(len(columns), np.float32), columns, ends), (len(rows), _SIZES[0])
    )


class Lents:
    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        shapes = list(pairwise(_SIZES))
        self._weights = [rng.normal(0, shape[0] ** -0.5, shape).astype("f") for shape in shapes]
        self._biases = [np.zeros(shape[1], "f") for shape in shapes]
        self._velocities = [np.zeros_like(array) for array in self._weights + self._biases]

    def outputs(self, inputs: sparse.csr_array) -> np.ndarray:
        return self._layers(inputs)[-1]

    def train_epoch(self, inputs: sparse.csr_array, keys: np.ndarray) -> None:
        """One step of backpropagation over the whole set: squared error against 0 or 1."""
        *layers, outputs = self._layers(inputs)
        errors = [(outputs - np.eye(24, dtype="f")[keys]) * (1 - outputs**2) / len(keys)]
        for layer, weights in zip(layers[:0:-1], self._weights[:0:-1], strict=True):
            errors.insert(0, errors[0] @ weights.T * (1 - layer**2))
        gradients = [layer.T @ error for layer, error in zip(layers, errors, strict=True)]
        gradients += [error.sum(axis=0) for error in errors]
        for array, velocity, gradient in zip(
            self._weights + self._biases, self._velocities, gradients, strict=True
        ):
            velocity[...] = _MOMENTUM * velocity - _RATE * gradient
            array += velocity

    def _layers(self, inputs: sparse.csr_array) -> list[np.ndarray]:
        layers = [inputs]
        for weights, bias in zip(self._weights, self._biases, strict=True):
            layers.append(np.tanh(layers[-1] @ weights + bias))
        return layers
