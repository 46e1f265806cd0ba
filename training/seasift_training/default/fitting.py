"""Fits the network to simulated scenes, on a GPU if there is one."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.optim.lr_scheduler import LambdaLR

from seasift.acoustics.frontends.relative import SHAPES
from seasift.core.arrays import Float32s
from seasift.lab.simulate.mixing import SOURCE_NAMES
from seasift.lab.simulate.scene import VESSEL_KINDS
from seasift.lab.simulate.truth import MARK_SHAPES
from seasift_training.default.augment import augment
from seasift_training.default.muon import Muon
from seasift_training.default.network import Network
from seasift_training.default.scenes import Scenes
from seasift_training.hardware import DEVICE, half_precision

BATCH = 128 if DEVICE.type == "cuda" else 96
FALSE_ALARM_COST = 2.5  # thresholds end up high, so that is where the network must rank frames well


def fit(
    network: Network, scenes: Scenes, *, epochs: int, advance: Callable[[int], None], pace: float, only: str | None
) -> None:
    """`pace` scales the learning rates of all but the heads of a user's own classes.

    With `only`, the other classes' scores stay exactly as they are.
    """
    packed, labels = _to_device(scenes.packed), torch.from_numpy(scenes.labels).to(DEVICE)
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    if only:
        network.eval().requires_grad_(False)
        for part in network.parts_only_of(only):
            part.train().requires_grad_(True)
    n_batches = max(1, len(labels) // BATCH)
    weights = {name: p for name, p in network.named_parameters() if p.requires_grad}
    matrices = {name: p for name, p in weights.items() if p.dim() > 1 and "head" not in name and "place" not in name}
    others = [p for name, p in weights.items() if name not in matrices and "own_" not in name]
    own = [p for name, p in weights.items() if "own_" in name]
    groups: list[dict[str, Any]] = [{"params": others, "lr": 4e-3 * pace}, {"params": own}]
    optimisers = [
        torch.optim.AdamW(groups, 4e-3, weight_decay=0.01, fused=True),
        Muon(list(matrices.values()), 0.012 * pace),
    ]
    n_steps = epochs * n_batches
    schedules = [
        LambdaLR(each, lambda step: min((step + 1) / 30, 1, 1.15 * (1 - step / n_steps))) for each in optimisers
    ]
    for _ in range(epochs):
        for batch in torch.randperm(len(labels)).to(DEVICE).tensor_split(n_batches):
            network.zero_grad()
            _batch_loss(network, _unpack(packed[batch.to(packed.device)]), labels[batch]).backward()  # type: ignore[no-untyped-call]
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                schedule.step()
            advance(len(batch))
    network.eval()


@torch.no_grad()
def predict_logits(network: Network, scenes: Scenes) -> Float32s:
    batches = torch.from_numpy(scenes.packed).split(BATCH)  # type: ignore[no-untyped-call]
    return torch.cat([network(*_unpack(batch).values())[0] for batch in batches]).cpu().numpy()


def _to_device(packed: NDArray[np.uint8]) -> Tensor:
    """Onto the GPU where it fits; otherwise it stays mapped from disk."""
    roomy = DEVICE.type == "cuda" and torch.cuda.mem_get_info()[0] > 2 * packed.nbytes
    return torch.from_numpy(packed).to(DEVICE if roomy else "cpu")


def _unpack(packed: Tensor) -> dict[str, Tensor]:
    parts = packed.to(DEVICE).split([math.prod(shape) for shape in SHAPES.values()], 1)  # type: ignore[no-untyped-call]
    return {
        name: part.reshape(-1, *shape).float().div_(255)
        for (name, shape), part in zip(SHAPES.items(), parts, strict=True)
    }


def _batch_loss(network: Network, views: dict[str, Tensor], labels: Tensor) -> Tensor:
    widths = [len(network.slopes), len(SOURCE_NAMES), len(VESSEL_KINDS), *map(math.prod, MARK_SHAPES.values())]
    classes, sources, kinds, *marks = labels.split(widths, 1)  # type: ignore[no-untyped-call]
    marks = [each.reshape(-1, *shape) for each, shape in zip(marks, MARK_SHAPES.values(), strict=True)]
    views, marks = augment(views, marks)
    with half_precision():
        outputs = network(*views.values())
    loss: Tensor = 0.3 * classes.shape[1] * _loss(outputs.classes, classes, FALSE_ALARM_COST)
    loss = loss + 0.3 * _loss(outputs.heads[:, 2:], kinds, FALSE_ALARM_COST)
    loss = loss + 2 * _loss(outputs.sources, sources)
    for found, wanted, weight in zip(outputs.marks, marks, (6, 2), strict=True):
        loss = loss + weight * _loss(found, wanted)
    return loss


def _loss(logits: Tensor, labels: Tensor, negative_weight: float = 1) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits.float(), labels.nan_to_num(), reduction="none")
    return (losses * ((labels == 1) + negative_weight * (labels == 0))).mean()
