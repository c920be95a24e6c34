"""The training loop, with checkpoints."""

import io
import math
import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from surprise_live.errors import SurpriseError
from surprise_live.files import write_whole
from surprise_live.training.corpus import Melody
from surprise_live.training.evaluation import mean_bits
from surprise_live.training.network import Network, Recurrent
from surprise_live.training.recipe import Recipe
from surprise_live.training.streams import WINDOW, Streams

CHECKPOINT_VERSION = 1
_VALIDATIONS = 20
_CHECKPOINT_SECONDS = 60
_WARM_UP = 0.01
_TIMING_WEIGHT = 0.25  # Pitch is what we are judged on; timing shares its network.
_FEWEST_STEPS = 20


@dataclass
class Standing:
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0
    done: float = 0  # From 0 to 1.
    training_bits: float = math.nan
    validation_bits: float = math.nan
    first_bits: float = math.nan
    best_bits: float = math.inf
    validations: int = 0


class Trainer:
    """Trains `network` in place, and leaves it with the weights that did best on validation."""

    def __init__(
        self,
        network: Network,
        training: Sequence[Melody],
        validation: Sequence[Melody],
        recipe: Recipe,
        checkpoint: Path,
    ) -> None:
        self.standing = Standing()
        self._network, self._recipe, self._checkpoint = network, recipe, checkpoint
        self._training, self._validation = training, validation
        self._device = network.opening.device
        self._notes = sum(len(melody.pitches) for melody in training)
        self._steps = max(_FEWEST_STEPS, recipe.epochs * self._notes / (recipe.lanes * WINDOW))
        self._best: dict[str, Tensor] = {}
        self._state: Recurrent | None = None
        self._optimiser = torch.optim.AdamW(
            network.parameters(), weight_decay=recipe.weight_decay, betas=(0.9, 0.98), fused=True
        )

    def run(self, report: Callable[[Standing], None]) -> None:
        standing, recipe = self.standing, self._recipe
        torch.manual_seed(recipe.seed + standing.steps)
        rng = np.random.default_rng([recipe.seed, standing.steps])
        streams = Streams(self._training, recipe.lanes, rng)
        saved = time.monotonic()
        started = saved - standing.seconds
        if not self._best:
            self._validate()
            standing.first_bits, standing.validations = standing.validation_bits, 0
        try:
            while standing.done < 1:
                self._step(streams)
                before = standing.done
                standing.seconds = time.monotonic() - started
                time_spent = standing.seconds / 60 / recipe.minutes if recipe.minutes else 0
                standing.done = min(1, max(standing.steps / self._steps, time_spent))
                if int(standing.done * _VALIDATIONS) > int(before * _VALIDATIONS):
                    self._validate()
                if time.monotonic() - saved > _CHECKPOINT_SECONDS:
                    self.save()
                    saved = time.monotonic()
                report(standing)
        except KeyboardInterrupt:
            self.save()
            raise
        self._network.load_state_dict(self._best)

    def save(self) -> None:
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

    def resume(self) -> None:
        try:
            checkpoint = torch.load(self._checkpoint, self._device, weights_only=True)
            same_run = (
                checkpoint["version"] == CHECKPOINT_VERSION
                and checkpoint["run"] == self._identity()
            )
        except (OSError, EOFError, KeyError, RuntimeError, pickle.UnpicklingError) as error:
            raise SurpriseError(
                f"{self._checkpoint} is missing or damaged; start again without --resume"
            ) from error
        if not same_run:
            raise SurpriseError(
                f"{self._checkpoint} is from other files or another network; "
                "repeat the first command with --resume"
            )
        self.standing, self._best = Standing(**checkpoint["standing"]), checkpoint["best"]
        self._network.load_state_dict(checkpoint["network"])
        self._optimiser.load_state_dict(checkpoint["optimiser"])

    def _identity(self) -> list[int]:
        return [self._notes, self._network.lstm.hidden_size, self._network.lstm.num_layers]

    def _step(self, streams: Streams) -> None:
        standing = self.standing
        batch, fresh = streams.next_batch(self._device)
        state = self._state
        if state is not None:
            forget = torch.from_numpy(fresh).to(self._device)[:, None]
            state = (
                state[0].detach().masked_fill(forget, 0),
                state[1].detach().masked_fill(forget, 0),
            )

        self._network.train()
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._recipe.bfloat16):
            pitch_logits, gap_logits, self._state = self._network(batch.features, state)
        pitch_loss = cross_entropy(pitch_logits.flatten(0, 1), batch.next_pitch.flatten())
        gap_loss = cross_entropy(gap_logits.flatten(0, 1), batch.next_gap.flatten())
        self._network.zero_grad()
        torch.autograd.backward(pitch_loss + _TIMING_WEIGHT * gap_loss)
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)

        schedule = min(0.05 + standing.done / _WARM_UP, 1 - standing.done)
        self._optimiser.param_groups[0]["lr"] = self._recipe.learning_rate * schedule
        self._optimiser.step()

        standing.steps += 1
        bits = pitch_loss.item() / math.log(2)
        smoothed = standing.training_bits
        standing.training_bits = bits if math.isnan(smoothed) else 0.98 * smoothed + 0.02 * bits

    def _validate(self) -> None:
        standing = self.standing
        standing.validation_bits = mean_bits(self._network, self._validation)
        standing.validations += 1
        if standing.validation_bits < standing.best_bits:
            standing.best_bits = standing.validation_bits
            self._best = {name: array.clone() for name, array in self._network.state_dict().items()}
