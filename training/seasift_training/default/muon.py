"""The Muon optimiser, for convolutions as well as plain matrices, which are all that torch's own accepts."""

import torch
from torch import Tensor

MOMENTUM, WEIGHT_DECAY = 0.9, 0.02


class Muon(torch.optim.Optimizer):
    """Momentum whose step is made nearly orthogonal, so that faint features are learned as fast as loud ones."""

    def __init__(self, parameters: list[torch.nn.Parameter], rate: float) -> None:
        super().__init__(parameters, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.lerp_(weight.grad, 1 - MOMENTUM)
                direction = _orthogonalise(weight.grad.lerp(velocity, MOMENTUM).flatten(1))
                weight.mul_(1 - group["lr"] * WEIGHT_DECAY).sub_(direction.view(weight.shape), alpha=group["lr"])


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, which bring every singular value near 1."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
