"""How the bundled kind of network trains: on endless streams, with its state carried."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from surprise_live.model.store import ModelFile
from surprise_live.training.batches import Batch
from surprise_live.training.calibration import calibrate
from surprise_live.training.corpus import Melody, opening_distribution
from surprise_live.training.evaluation import mean_bits
from surprise_live.training.network import Network, Recurrent
from surprise_live.training.preset import Recipe
from surprise_live.training.streams import WINDOW, Streams
from surprise_live.training.task import Task

_TIMING_WEIGHT = 0.25  # Pitch is what we are judged on; timing shares its network.


class StreamTask(Task):
    network: Network

    def __init__(
        self,
        network: type[Network],
        training: Sequence[Melody],
        validation: Sequence[Melody],
        recipe: Recipe,
        base: ModelFile | None = None,
    ) -> None:
        self._training, self._validation, self._lanes = training, validation, recipe.lanes
        if base:
            self.network = network.from_model_file(base, recipe.dropout)
        else:
            self.network = network(recipe.width, recipe.layers, dropout=recipe.dropout)
            self.network.opening.copy_(torch.from_numpy(opening_distribution(training)))
        self.notes = sum(len(melody.pitches) for melody in training)
        self.steps_per_epoch = self.notes / (recipe.lanes * WINDOW)
        self.architecture = {"width": self.network.width, "layers": self.network.layers}

    def losses(self, rng: np.random.Generator) -> Iterator[tuple[Tensor, Tensor]]:
        streams = Streams(self._training, self._lanes, rng, self.network.hearing)
        device = self.network.opening.device
        state: Recurrent | None = None
        while True:
            batch, fresh = streams.next_batch(device)
            pitch_logits, gap_logits, state = self.network(batch.features, carried_on(state, fresh))
            pitch_loss = cross_entropy(pitch_logits.flatten(0, 1), batch.next_pitch.flatten())
            yield with_timing(pitch_loss, gap_logits, batch), pitch_loss

    def held_out_bits(self) -> float:
        return mean_bits(self.network, self._validation)

    def calibrate(self, examples: Sequence[Melody]) -> None:
        calibrate(self.network, examples)

    def model_file(self, details: dict[str, Any]) -> ModelFile:
        return self.network.to_model_file(details)


def carried_on(state: Recurrent | None, fresh: NDArray[np.bool_]) -> Recurrent | None:
    """The state for the next window: cut off from the last one, and zero in the fresh lanes."""
    if state is None:
        return None
    forget = torch.from_numpy(fresh).to(state[0].device)[:, None]
    return state[0].detach().masked_fill(forget, 0), state[1].detach().masked_fill(forget, 0)


def with_timing(pitch_loss: Tensor, gap_logits: Tensor, batch: Batch) -> Tensor:
    gap_loss = -((gap_logits.softmax(-1) * batch.next_gap).sum(-1) + 1e-12).log().mean()
    return pitch_loss + _TIMING_WEIGHT * gap_loss
