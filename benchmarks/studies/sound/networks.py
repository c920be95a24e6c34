"""The two ways to say how surprising the next shape is, in torch. They have the same trunk."""

import math
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from surprise_plugins.listeners.sound.context import BANDS, LAST, PITCH, RECALLED, ROWS
from surprise_plugins.listeners.sound.surprisal import (
    ABOVE,
    ANCHORS,
    BELOW,
    GAUSSIANS,
    HIDDEN,
    KINDS,
    LEAST_DENSITY,
    MISSING,
    NOTE,
    OUTPUTS,
    PARTIALS,
    SHIFTS,
    VOTE,
    WIDTHS,
)

_DRAWS = 4
_PARTNERS = -24, -19, -12, -1, 0, 1, 12, 19, 24  # The bands of a noisy shape that a band sees.


class Trunk(nn.Module):
    """From contexts, (steps, ROWS, BANDS), to (steps, BANDS, HIDDEN). Bands share the weights."""

    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Conv1d(ROWS, HIDDEN, 3, padding=1, bias=False)
        self.far = nn.Conv1d(ROWS - PITCH, HIDDEN, BELOW + 1 + ABOVE, bias=False)
        self.place = nn.Parameter(torch.zeros(BANDS, HIDDEN))
        self.own = nn.Linear(HIDDEN, HIDDEN)
        self.pooled = nn.Linear(HIDDEN, HIDDEN, bias=False)

    def forward(self, rows: Tensor) -> Tensor:
        pitches = functional.pad(rows[:, PITCH:], (BELOW, ABOVE))
        first = ((self.near(rows) + self.far(pitches)).transpose(1, 2) + self.place).relu()
        return (self.own(first) + self.pooled(first.mean(1, keepdim=True))).relu()


class Mixture(nn.Module):
    """The listener's network, with outputs for several levels of noise in the target."""

    def __init__(self, levels: list[float]) -> None:
        super().__init__()
        self.levels, self.trunk = torch.tensor(levels), Trunk()
        self.out = nn.Linear(HIDDEN, len(levels) * OUTPUTS)

    def loss(self, rows: Tensor, shapes: Tensor) -> Tensor:
        noise = self.levels[:, None] * torch.randn(len(shapes), 1, BANDS)
        return self._bits(rows, shapes[:, None] + noise).mean() / BANDS

    def forward(self, rows: Tensor, shapes: Tensor) -> Tensor:
        """Bits, (steps, levels)."""
        return self._bits(rows, shapes[:, None])

    @torch.no_grad()
    def export(self, level: int) -> dict[str, np.ndarray]:
        """One level's weights, as the listener's kernel takes them."""
        trunk = self.trunk
        arrays = {
            "near": trunk.near.weight.flip(2).permute(1, 2, 0).flatten(1),
            "far": trunk.far.weight.flip(2).permute(1, 2, 0).flatten(1),
            "place": trunk.place,
            "own": torch.vstack([trunk.own.weight.T, trunk.own.bias]),
            "pooled": trunk.pooled.weight.T,
            "out": torch.vstack([self.out.weight.T, self.out.bias])[:, level :: len(self.levels)],
        }
        return {name: array.detach().contiguous().numpy() for name, array in arrays.items()}

    def _bits(self, rows: Tensor, targets: Tensor) -> Tensor:
        out = self.out(self.trunk(rows)).permute(2, 0, 1).unflatten(0, (OUTPUTS, -1))
        out = out.transpose(1, 2).contiguous()  # Output, step, level, band.
        logits, shifts, widths, note, vote = out.tensor_split([SHIFTS, WIDTHS, NOTE, VOTE])
        last = rows[:, None, LAST]
        anchored = torch.stack([last, rows[:, None, RECALLED], 0 * last]) + shifts[:ANCHORS] / 4
        means = torch.cat([anchored, torch.maximum(last, 0.7 + shifts[ANCHORS:] / 8)])
        spreads = 1 + widths**2  # The variance, over that of the noise.
        misses = (targets - means) / self.levels[:, None]
        gaussians = (-(misses**2) / (2 * spreads)).exp() * spreads.rsqrt()

        weights = logits.unflatten(0, (KINDS, ANCHORS)).clamp(-20, 20).exp()
        densities = (weights * gaussians[:ANCHORS]).sum(1) / weights.sum(1) + LEAST_DENSITY
        by_kind = densities.log().sum(-1, keepdim=True)
        gains = (MISSING + (1 - MISSING) * gaussians[ANCHORS:] / densities[0]).log()
        by_note = by_kind[0] + gains.permute(1, 2, 0, 3).flatten(2) @ _partials_of_notes()
        vote = 4 * vote[0].mean(-1, keepdim=True) - 2
        prior = torch.cat([2 * note[0] - 6, vote, 0 * vote], -1).log_softmax(-1)
        return -(prior + torch.cat([by_note, *by_kind[1:]], -1)).logsumexp(-1) / math.log(2)


@cache
def _partials_of_notes() -> Tensor:
    """From each sort of partial in each band, to the notes that put it there."""
    matrix = torch.zeros(GAUSSIANS - ANCHORS, BANDS, BANDS)
    for step, sort in PARTIALS:
        matrix[sort] += torch.tensor(np.eye(BANDS, k=-step))
    return matrix.flatten(0, 1)


class Denoiser(nn.Module):
    """Guesses the shape from a noisy copy. Its error is that level's term of a diffusion bound."""

    def __init__(self, levels: list[float]) -> None:
        super().__init__()
        self.levels, self.trunk = torch.tensor(levels), Trunk()
        self.level = nn.Embedding(len(levels), HIDDEN)
        self.noisy = nn.Linear(len(_PARTNERS), HIDDEN)
        self.hidden = nn.Linear(HIDDEN, HIDDEN)
        self.out = nn.Linear(HIDDEN, 2)

    def loss(self, rows: Tensor, shapes: Tensor) -> Tensor:
        chosen = torch.randint(len(self.levels), (len(shapes),))
        errors = self._errors(self.trunk(rows), rows, shapes, chosen, torch.randn_like(shapes))
        return (errors * self.levels[chosen]).mean()

    def forward(self, rows: Tensor, shapes: Tensor) -> Tensor:
        """Bits, (steps, levels), as the mean over fixed draws of the noise."""
        context = self.trunk(rows)
        draws = torch.randn(_DRAWS // 2, 1, BANDS, generator=torch.Generator().manual_seed(0))
        errors = [
            sum(
                self._errors(context, rows, shapes, torch.tensor([level]), noise)
                for noise in (*draws, *-draws)
            )
            for level in range(len(self.levels))
        ]
        return torch.stack(errors, 1) / (_DRAWS * 2 * math.log(2))

    def _errors(
        self, context: Tensor, rows: Tensor, shapes: Tensor, chosen: Tensor, noise: Tensor
    ) -> Tensor:
        sigma = self.levels[chosen, None]
        noisy = shapes + sigma * noise
        padded = functional.pad((noisy - rows[:, LAST]) / (sigma + 0.1), (24, 24))
        seen = torch.stack([padded[:, 24 + step :][:, :BANDS] for step in _PARTNERS], -1)
        mixed = (self.hidden(context) + self.noisy(seen) + self.level(chosen)[:, None]).relu()
        shift, trust = self.out(mixed).unbind(-1)
        guess = torch.lerp(rows[:, LAST] + shift / 4, noisy, trust.sigmoid())
        return (((guess - shapes) / sigma) ** 2).sum(-1)


def fit(network: Mixture | Denoiser, rows: Tensor, shapes: Tensor, updates: int) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, updates, pct_start=0.1)
    for _ in range(updates):
        batch = torch.randint(len(rows), (64,))
        optimiser.zero_grad()
        network.loss(rows[batch].float(), shapes[batch].float()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
