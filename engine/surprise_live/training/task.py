"""What the training loop needs from a preset: a network, its losses and its validation."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from surprise_live.model.store import ModelFile
from surprise_live.training.corpus import AnyExample
from surprise_live.training.preset import Recipe

_GROUP = 32


class Task:
    """A network with its examples, for one run."""

    network: nn.Module
    """Its `state_dict` is what is checkpointed, and what is kept when it validates best. It is
    moved to the device after the task is made, and put in training mode before each step."""

    notes: int  # To train on.
    steps_per_epoch: float

    architecture: dict[str, Any]
    """The network's own values for the preset's `architecture`. With `notes`, they tell this run's
    checkpoint from another's."""

    def losses(self, rng: np.random.Generator) -> Iterator[tuple[Tensor, Tensor]]:
        """For each batch, without end: the loss to descend, and the nats a note to report."""
        raise NotImplementedError

    def held_out_bits(self) -> float:
        """The mean over validation examples of their mean surprisal."""
        raise NotImplementedError

    def model_file(self, details: dict[str, Any]) -> ModelFile:
        """The network as it is now."""
        raise NotImplementedError

    def optimisers(self, recipe: Recipe) -> Sequence[torch.optim.Optimizer]:
        """Each parameter group's learning rate is its peak, which the loop's schedule scales."""
        adam = torch.optim.AdamW(
            self.network.parameters(),
            recipe.learning_rate,
            betas=(0.9, recipe.beta2),
            weight_decay=recipe.weight_decay,
            fused=True,
        )
        return [adam]

    def calibrate(self, examples: Sequence[Any]) -> None:
        """Fit the trained network's confidence to other music, if its preset `calibrates`."""
        raise NotImplementedError

    def after_step(self, done: float) -> None:
        """The weights have changed, with the run `done` from 0 to 1.

        An average of the weights can be updated here. Hold it inside `network`, so that it is
        checkpointed, and use it in `held_out_bits` and `model_file`.
        """


def score_in_groups(
    examples: Sequence[AnyExample], score: Callable[[list[AnyExample]], NDArray[np.float64]]
) -> list[NDArray[np.float64]]:
    """`score` is given examples of like length, and returns bits of shape (notes, examples)."""
    by_length = sorted(range(len(examples)), key=lambda index: len(examples[index].pitches))
    scored = {}
    for start in range(0, len(examples), _GROUP):
        group = by_length[start : start + _GROUP]
        bits = score([examples[index] for index in group])
        for lane, index in enumerate(group):
            scored[index] = bits[: len(examples[index].pitches), lane]
    return [scored[index] for index in range(len(examples))]
