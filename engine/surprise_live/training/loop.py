"""The training loop, with checkpoints."""

import io
import math
import pickle
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from surprise_live.errors import SurpriseError
from surprise_live.files import write_whole
from surprise_live.training.course import Course
from surprise_live.training.recipe import Recipe

CHECKPOINT_VERSION = 1
_VALIDATIONS = 20
_CHECKPOINT_SECONDS = 60
_WARM_UP = 0.01
_FEWEST_STEPS = 20
_SMOOTHING = 50  # Steps over which the training bits are averaged.


@dataclass
class Standing:
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0
    done: float = 0  # From 0 to 1.
    training_bits: float = 0
    validation_bits: float = math.nan
    first_bits: float = math.nan
    best_bits: float = math.inf
    validations: int = 0


class Trainer:
    """Trains a course's network in place, and leaves it with the weights that validated best."""

    def __init__(self, course: Course, recipe: Recipe, checkpoint: Path | None = None) -> None:
        self.standing = Standing()
        self._course, self._recipe, self._checkpoint = course, recipe, checkpoint
        self._network = course.network
        self._device = next(self._network.parameters()).device
        self._steps = max(_FEWEST_STEPS, recipe.epochs * course.steps_per_epoch)
        self._best: dict[str, Tensor] = {}
        self._optimiser = torch.optim.AdamW(
            self._network.parameters(),
            weight_decay=recipe.weight_decay,
            betas=(0.9, recipe.beta2),
            fused=True,
        )

    def run(
        self,
        report: Callable[[Standing], None] = lambda standing: None,
        *,
        validations: int = _VALIDATIONS,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`clock` gives the seconds in which the recipe's minutes are counted."""
        standing, recipe = self.standing, self._recipe
        torch.manual_seed(recipe.seed + standing.steps)
        losses = self._course.losses(np.random.default_rng([recipe.seed, standing.steps]))
        saved = clock()
        started = saved - standing.seconds
        try:
            if not self._best:
                self._validate()
                standing.first_bits, standing.validations = standing.validation_bits, 0
            while standing.done < 1:
                self._step(losses)
                before = standing.done
                standing.seconds = clock() - started
                time_spent = standing.seconds / 60 / recipe.minutes if recipe.minutes else 0
                standing.done = min(1, max(standing.steps / self._steps, time_spent))
                if int(standing.done * validations) > int(before * validations):
                    self._validate()
                if clock() - saved > _CHECKPOINT_SECONDS:
                    self.save()
                    saved = clock()
                report(standing)
        except KeyboardInterrupt:
            self.save()
            raise
        self._network.load_state_dict(self._best)

    def save(self) -> None:
        if self._checkpoint is None:
            return
        checkpoint = {
            "version": CHECKPOINT_VERSION,
            "run": self._identity(),
            "standing": asdict(self.standing),
            "network": self._network.state_dict(),
            "best": self._best,
            "optimiser": self._optimiser.state_dict(),
        }
        torch.save(checkpoint, buffer := io.BytesIO())
        write_whole(self._checkpoint, buffer.getvalue())

    def resume(self, path: Path) -> None:
        try:
            checkpoint = torch.load(path, self._device, weights_only=True)
            same_run = (
                checkpoint["version"] == CHECKPOINT_VERSION
                and checkpoint["run"] == self._identity()
                and checkpoint["network"].keys() == self._network.state_dict().keys()
            )
        except (OSError, EOFError, KeyError, RuntimeError, pickle.UnpicklingError) as error:
            raise SurpriseError(
                f"{path} is missing or damaged; start again without --resume"
            ) from error
        if not same_run:
            raise SurpriseError(
                f"{path} is from other files or another network; "
                "repeat the first command with --resume"
            )
        self.standing, self._best = Standing(**checkpoint["standing"]), checkpoint["best"]
        self._network.load_state_dict(checkpoint["network"])
        self._optimiser.load_state_dict(checkpoint["optimiser"])

    def _identity(self) -> list[Any]:
        return [self._course.notes, *self._course.shape.values()]

    def _step(self, losses: Iterator[tuple[Tensor, Tensor]]) -> None:
        standing, recipe = self.standing, self._recipe
        self._network.train()
        with torch.autocast(self._device.type, torch.bfloat16, enabled=recipe.bfloat16):
            loss, pitch_loss = next(losses)
        self._network.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), recipe.gradient_limit)

        schedule = min(0.05 + standing.done / _WARM_UP, 1 - standing.done) if recipe.anneal else 1
        self._optimiser.param_groups[0]["lr"] = recipe.learning_rate * schedule
        self._optimiser.step()

        standing.steps += 1
        bits = pitch_loss.item() / math.log(2)
        if not math.isfinite(bits):
            raise SurpriseError("training diverged; lower --learning-rate")
        standing.training_bits += (bits - standing.training_bits) / min(standing.steps, _SMOOTHING)

    def _validate(self) -> None:
        standing = self.standing
        standing.validation_bits = self._course.held_out_bits()
        standing.validations += 1
        if standing.validation_bits < standing.best_bits:
            standing.best_bits = standing.validation_bits
            self._best = {name: array.clone() for name, array in self._network.state_dict().items()}
