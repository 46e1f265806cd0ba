"""Adam on cross-entropy in shuffled batches, stopping early: the loop that both papers use."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from seasift.core.arrays import Integers
from seasift.core.errors import InvalidInputError
from seasift_training.hardware import DEVICE, half_precision
from seasift_training.papers.plan import Advance

Indices = Integers


@dataclass(frozen=True)
class Examples:
    inputs: NDArray[Any]  # perhaps mapped from disk, and shared with other sets
    labels: Indices
    rows: Indices  # those that belong to this set
    extra_rows: Indices | None = None  # one of these takes a place in each batch

    def batches(self, size: int, *, shuffle: bool) -> Iterator[tuple[Tensor, Tensor]]:
        rows = self.rows[torch.randperm(len(self.rows)).numpy()] if shuffle else self.rows
        for batch in np.array_split(rows, math.ceil(len(rows) / size)):
            if self.extra_rows is not None and len(batch) > 1:
                batch[0] = self.extra_rows[int(torch.randint(len(self.extra_rows), ()))]
            inputs = torch.from_numpy(self.inputs[batch]).to(DEVICE)
            scaled = inputs / 255 if inputs.dtype == torch.uint8 else inputs
            yield scaled, torch.from_numpy(self.labels[batch]).to(DEVICE)


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    epochs: int
    patience: int
    batch_size: int = 32
    decay: Callable[[int], float] = lambda step: 1


class Outcome(NamedTuple):
    """The figures of the epoch with the least validation loss."""

    epoch: int
    loss: float
    accuracy: float


def fit(
    network: nn.Module, training: Examples, validation: Examples | None, schedule: Schedule, advance: Advance
) -> Outcome:
    """Train the network, and keep its best weights. `advance` gets epochs times examples, even if it stops early."""
    network.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.Adam(network.parameters(), schedule.learning_rate, fused=True)
    rates = torch.optim.lr_scheduler.LambdaLR(optimiser, schedule.decay)
    best, weights, top_accuracy, last_gain = Outcome(schedule.epochs, math.inf, math.nan), None, 0.0, 0
    for epoch in range(1, schedule.epochs + 1):
        network.train()
        for inputs, labels in training.batches(schedule.batch_size, shuffle=True):
            optimiser.zero_grad()
            with half_precision():
                loss = functional.cross_entropy(network(inputs).float(), labels)
            if not loss.isfinite():
                raise InvalidInputError("Training diverged. Give a lower --learning-rate.")
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            rates.step()
            advance(len(labels))
        if validation is None:
            continue
        now = Outcome(epoch, *_measure(network, validation, schedule.batch_size))
        if now.loss < best.loss or now.accuracy > top_accuracy:
            top_accuracy, last_gain = max(top_accuracy, now.accuracy), epoch
        if now.loss < best.loss:
            best, weights = now, copy.deepcopy(network.state_dict())
        if epoch - last_gain >= schedule.patience:
            advance((schedule.epochs - epoch) * len(training.rows))
            break
    if weights:
        network.load_state_dict(weights)
    network.eval()
    return best


@torch.no_grad()
def _measure(network: nn.Module, examples: Examples, batch_size: int) -> tuple[float, float]:
    network.eval()
    with half_precision():
        pairs = [(network(inputs).float(), labels) for inputs, labels in examples.batches(batch_size, shuffle=False)]
    logits, labels = (torch.cat(each) for each in zip(*pairs, strict=True))
    return float(functional.cross_entropy(logits, labels)), float((logits.argmax(1) == labels).float().mean())
