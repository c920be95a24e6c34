"""Muon (Jordan and others, 2024): a matrix moves equally far in each direction of its momentum.

torch's own works in bfloat16, which is very slow on processors that lack it.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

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


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values set to one."""
    if matrix.shape[0] < matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    values, vectors = torch.linalg.eigh(matrix.T @ matrix)
    scales = (values.clamp(min=0) + _FAINTEST * values[-1] + 1e-30).rsqrt()
    return torch.mm(matrix, vectors * scales @ vectors.T)
