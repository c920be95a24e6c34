"""The training loop, with checkpoints."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from surprise_live.errors import SurpriseError
from surprise_live.model.store import ModelFile
from surprise_live.training import checkpoint
from surprise_live.training.preset import NetworkPreset, Recipe
from surprise_live.training.task import Task

_VALIDATIONS = 20
_CHECKPOINT_SECONDS = 60
_WARM_UP = 0.01
_FEWEST_STEPS = 20
_SMOOTHING = 50  # Steps over which the training bits are averaged.
_DIVERGED = "training diverged; lower --learning-rate"


def set_up(device: str | None, threads: int | None) -> torch.device:
    if device == "cuda" and not torch.cuda.is_available():
        raise SurpriseError("torch sees no CUDA device; use --device cpu")
    if threads:
        torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    return torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))


def seeded_task(
    preset: NetworkPreset,
    training: Sequence[Any],
    validation: Sequence[Any],
    recipe: Recipe,
    base: ModelFile | None = None,
) -> Task:
    """The preset's task, with first weights that follow from the recipe's seed."""
    torch.manual_seed(recipe.seed)
    return preset.task(training, validation, recipe, base)


@dataclass
class Progress:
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
    """Trains a task's network in place, and leaves it with the weights that validated best."""

    def __init__(self, task: Task, recipe: Recipe, save_to: Path | None = None) -> None:
        self.progress = Progress()
        self._task, self._recipe, self._save_to = task, recipe, save_to
        self._network = task.network
        self._device = next(self._network.parameters()).device
        self._steps = max(_FEWEST_STEPS, recipe.epochs * task.steps_per_epoch)
        self._best: dict[str, Tensor] = {}
        self._optimisers = task.optimisers(recipe)
        self._peak_rates = [group["lr"] for group in self._parameter_groups()]

    def run(
        self,
        report: Callable[[Progress], None] = lambda progress: None,
        *,
        validations: int = _VALIDATIONS,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`clock` gives the seconds in which the recipe's minutes are counted."""
        progress, recipe = self.progress, self._recipe
        torch.manual_seed(recipe.seed + progress.steps)
        losses = self._task.losses(np.random.default_rng([recipe.seed, progress.steps]))
        saved = clock()
        started = saved - progress.seconds
        try:
            if not self._best:
                self._validate()
                progress.first_bits, progress.validations = progress.validation_bits, 0
            while progress.done < 1:
                self._step(losses)
                before = progress.done
                progress.seconds = clock() - started
                time_spent = progress.seconds / 60 / recipe.minutes if recipe.minutes else 0
                progress.done = min(1, max(progress.steps / self._steps, time_spent))
                if int(progress.done * validations) > int(before * validations):
                    self._validate()
                if clock() - saved > _CHECKPOINT_SECONDS:
                    self.save()
                    saved = clock()
                report(progress)
        except KeyboardInterrupt:
            self.save()
            raise
        if not self._best:
            raise SurpriseError(_DIVERGED)
        self._network.load_state_dict(self._best)

    def calibrate(self, examples: Sequence[Any]) -> None:
        """After the run."""
        self._task.calibrate(examples)

    def model_file(self, adapted_from: str | None = None) -> ModelFile:
        """The network as it is now, with a note of how it was trained."""
        details = {
            "recipe": asdict(self._recipe) | self._task.architecture,
            "adapted_from": adapted_from and Path(adapted_from).name,
            "steps": self.progress.steps,
            "validation_bits": self.progress.best_bits,
        }
        return self._task.model_file(details)

    def save(self) -> None:
        if self._save_to is None:
            return
        state = {
            "run": self._identity(),
            "progress": asdict(self.progress),
            "network": self._network.state_dict(),
            "best": self._best,
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
        }
        checkpoint.save(self._save_to, state)

    def resume(self, path: Path) -> None:
        state = checkpoint.load(path, self._device)
        same_network = state["network"].keys() == self._network.state_dict().keys()
        if state["run"] != self._identity() or not same_network:
            raise SurpriseError(
                f"{path} is from other files or another network; "
                "repeat the first command with --resume"
            )
        if not all(array.isfinite().all() for array in state["best"].values()):
            raise checkpoint.damaged(path)
        self.progress, self._best = Progress(**state["progress"]), state["best"]
        self._network.load_state_dict(state["network"])
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)

    def _identity(self) -> list[Any]:
        return [self._task.notes, *self._task.architecture.values()]

    def _parameter_groups(self) -> list[dict[str, Any]]:
        return [group for optimiser in self._optimisers for group in optimiser.param_groups]

    def _step(self, losses: Iterator[tuple[Tensor, Tensor]]) -> None:
        progress, recipe = self.progress, self._recipe
        self._network.train()
        with torch.autocast(self._device.type, torch.bfloat16, enabled=recipe.bfloat16):
            loss, nats = next(losses)
        self._network.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), recipe.gradient_limit)

        schedule = min(0.05 + progress.done / _WARM_UP, 1 - progress.done) if recipe.anneal else 1
        for group, peak in zip(self._parameter_groups(), self._peak_rates, strict=True):
            group["lr"] = peak * schedule
        for optimiser in self._optimisers:
            optimiser.step()
        self._task.after_step(progress.done)

        progress.steps += 1
        bits = nats.item() / math.log(2)
        if not math.isfinite(bits):
            raise SurpriseError(_DIVERGED)
        progress.training_bits += (bits - progress.training_bits) / min(progress.steps, _SMOOTHING)

    def _validate(self) -> None:
        progress = self.progress
        progress.validation_bits = self._task.held_out_bits()
        progress.validations += 1
        if progress.validation_bits < progress.best_bits:
            progress.best_bits = progress.validation_bits
            self._best = {name: array.clone() for name, array in self._network.state_dict().items()}
