"""Training as the thesis did it: shuffled batches of whole melodies, each from a fresh state."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from surprise_live.toolkit.models import ModelFile, kernel
from surprise_live.toolkit.networks import Task, score_in_groups
from surprise_plugins.predictors.thesis.features import (
    CONTEXT,
    SIZE,
    Description,
    columns,
    encode,
    needs_key,
)
from surprise_plugins.presets.thesis import ThesisRecipe
from surprise_plugins.presets.thesis.corpus import STRETCH, Line, stretches, with_keys
from surprise_plugins.presets.thesis.network import ThesisNetwork, thesis_file, thesis_network

_PADDING = -100  # The target that cross_entropy passes over.


class ThesisTask(Task):
    network: ThesisNetwork

    def __init__(
        self,
        training: Sequence[Line],
        validation: Sequence[Line],
        recipe: ThesisRecipe,
        base: ModelFile | None = None,
    ) -> None:
        features = tuple(base.details["features"]) if base else recipe.features
        self._columns = columns(features)
        self._annotate = with_keys if needs_key(features) else list
        self._training = [part for line in self._annotate(training) for part in stretches(line)]
        self._validation = self._annotate(validation)
        if base:
            self.network = thesis_network(base, recipe.dropout)
        else:
            description = _measure(self._training, features)
            self.network = ThesisNetwork(description, recipe.width, recipe.layers, recipe.dropout)
        self.notes = sum(len(line.pitches) for line in self._training)
        self.steps_per_epoch = math.ceil(len(self._training) / recipe.lanes)
        self.architecture = {
            "width": self.network.lstm.hidden_size,
            "layers": self.network.lstm.num_layers,
            "features": list(features),
        }

    def losses(self, rng: np.random.Generator) -> Iterator[tuple[Tensor, Tensor]]:
        while True:
            shuffled = rng.permutation(len(self._training))
            for group in np.array_split(shuffled, int(self.steps_per_epoch)):
                inputs, targets = self._batch([self._training[index] for index in group])
                loss = cross_entropy(self.network(inputs)[0].flatten(0, 1), targets.flatten())
                yield loss, loss

    def held_out_bits(self) -> float:
        return float(np.mean([bits.mean() for bits in self.surprisals(self._validation)]))

    @torch.no_grad()
    def surprisals(self, lines: Sequence[Line]) -> list[NDArray[np.float64]]:
        """Bits for every note of each line, as the Engine would score them."""
        self.network.eval()
        return score_in_groups(self._annotate(lines), self._score_together)

    def model_file(self, details: dict[str, Any]) -> ModelFile:
        return thesis_file(self.network, details)

    def _score_together(self, lines: Sequence[Line]) -> NDArray[np.float64]:
        (inputs, targets), state, nats = self._batch(lines), None, []
        for start in range(0, len(inputs), STRETCH):
            window = slice(start, start + STRETCH)
            logits, state = self.network(inputs[window], state)
            nats.append(cross_entropy(logits.transpose(1, 2), targets[window], reduction="none"))
        return (torch.cat(nats).double() / math.log(2)).cpu().numpy()

    def _batch(self, lines: Sequence[Line]) -> tuple[Tensor, Tensor]:
        """Each note's input is the note before it; the first note's is zeros."""
        longest = max(len(line.pitches) for line in lines)
        inputs = np.zeros((longest, len(lines), len(self._columns)), np.float32)
        targets = np.full((longest, len(lines)), _PADDING)
        maxima = self.network.description.maxima
        for lane, line in enumerate(lines):
            vectors = np.empty((len(line.pitches), SIZE), np.float32)
            keys = np.zeros_like(line.pitches) if line.keys is None else line.keys
            notes = line.pitches, line.times, line.durations, line.beat, keys
            _encode_line(np.zeros(1, CONTEXT), *notes, maxima, vectors)
            inputs[1 : len(vectors), lane] = vectors[:-1, self._columns]
            targets[: len(vectors), lane] = line.pitches
        device = self.network.readout.bias.device
        return torch.from_numpy(inputs).to(device), torch.from_numpy(targets).to(device)


def _measure(lines: Sequence[Line], features: tuple[str, ...]) -> Description:
    """Times are scaled by the largest in the training set."""
    shortest = 1e-3
    return Description(
        features=features,
        max_duration=max(float(line.durations.max(initial=shortest)) for line in lines),
        max_onset=max(float(line.times.max(initial=shortest)) for line in lines),
        max_ioi=max(float(np.diff(line.times).max(initial=shortest)) for line in lines),
    )


@kernel
def _encode_line(
    contexts: NDArray[np.void],
    pitches: NDArray[np.int64],
    onsets: NDArray[np.float64],
    durations: NDArray[np.float64],
    beat: float,
    keys: NDArray[np.int64],
    maxima: tuple[float, float, float],
    vectors: NDArray[np.float32],
) -> None:
    for n, pitch in enumerate(pitches):
        encode(contexts[0], pitch, onsets[n], durations[n], beat, keys[n], maxima, vectors[n])
