"""Muon (Jordan and others, 2024): a matrix moves equally far in each direction of its momentum.

torch's own works in bfloat16, which is very slow on processors that lack it.
"""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn

from surprise_live.training.preset import Recipe

_MOMENTUM = 0.92
_FAINTEST = 1e-5  # Of the largest eigenvalue. Fainter directions are mostly rounding error.


class Muon(torch.optim.Optimizer):
    """Its steps are the size of AdamW's at the same learning rate."""

    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            direction = _orthogonalised(matrix.grad.lerp(momentum, _MOMENTUM).nan_to_num())
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(direction, alpha=group["lr"] * 0.2 * max(matrix.shape) ** 0.5)


def muon_and_adam(
    network: nn.Module, is_matrix: Callable[[str], bool], recipe: Recipe
) -> list[torch.optim.Optimizer]:
    """Muon for the parameters whose names are picked, and Adam with no decay for the rest."""
    rest = dict(network.named_parameters())
    matrices = [rest.pop(name) for name in list(rest) if is_matrix(name)]
    rate = recipe.learning_rate
    adam = torch.optim.AdamW(rest.values(), rate, (0.9, recipe.beta2), weight_decay=0)
    return [Muon(matrices, rate, recipe.weight_decay), adam]


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values set to one."""
    if matrix.shape[0] < matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    values, vectors = torch.linalg.eigh(matrix.T @ matrix)
    scales = (values.clamp(min=0) + _FAINTEST * values[-1] + 1e-30).rsqrt()
    return torch.mm(matrix, vectors * scales @ vectors.T)
