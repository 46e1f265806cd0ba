"""Nur Korkmaz et al.'s two networks, and the ranges in which their search chose them."""

import copy
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import optuna
from torch import Tensor, nn

from seasift.acoustics.frontends.pictures import SIDE


@dataclass(frozen=True)
class Design:
    learning_rate: float
    dense: tuple[int, ...]
    convolutions: tuple[tuple[int, int], ...] = ()  # filters and kernel size; none where VGG16's are used
    dropout: float = 0.2
    patience: int = 15

    def __str__(self) -> str:
        layers = [f"{filters} filters of {size} x {size}" for filters, size in self.convolutions]
        layers += [f"{units} units" for units in self.dense]
        fitting = f"learning rate {self.learning_rate:.2g}, dropout {self.dropout:.2g}, patience {self.patience}"
        return f"layers of {', '.join(layers)}; {fitting}"

    def varied(self, trial: optuna.Trial) -> Self:
        """Another design of the same kind, drawn from the paper's ranges."""
        n_convolutions = trial.suggest_int("convolutions", 2, 4) if self.convolutions else 0
        return type(self)(
            learning_rate=trial.suggest_float("learning_rate", 1e-5, 1e-2, log=True),
            dense=tuple(trial.suggest_int(f"units_{n}", 5, 100) for n in range(trial.suggest_int("dense", 1, 3))),
            convolutions=tuple(
                (trial.suggest_int(f"filters_{n}", 8, 256, log=True), trial.suggest_int(f"kernel_{n}", 3, 7))
                for n in range(n_convolutions)
            ),
            dropout=trial.suggest_float("dropout", 0.1, 0.3) if self.convolutions else self.dropout,
            patience=trial.suggest_int("patience", 5, 20),
        )


PUBLISHED = {"whistle-cnn": Design(1e-4, (32, 16), ((16, 7), (32, 5))), "whistle-vgg16": Design(1e-5, (50, 20))}


class Network(nn.Module):
    """From grey images, (frames, 1, side, side), to the logits of whistle and noise. Every layer is trained."""

    def __init__(self, design: Design, vgg16: nn.Module | None) -> None:
        super().__init__()
        self.features, width = (copy.deepcopy(vgg16), 512 * 7 * 7) if vgg16 else _convolutions(design)
        layers = [nn.Linear(n_in, n_out) for n_in, n_out in pairwise((width, *design.dense))]
        self.dense = nn.Sequential(nn.Flatten(), *(each for layer in layers for each in (layer, nn.ReLU())))
        self.last = nn.Linear(design.dense[-1], 2)
        # Keras's initialisation, which the paper's learning rates go with.
        for layer in [*layers, self.last, *(() if vgg16 else self.features.modules())]:
            if isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None:
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)

    def embed(self, images: Tensor) -> Tensor:
        return self.dense(self.features(images.repeat(1, 3, 1, 1)))  # type: ignore[no-any-return]

    def forward(self, images: Tensor) -> Tensor:
        return self.last(self.embed(images))  # type: ignore[no-any-return]


class Scorer(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        embedding = self.network.embed(images)
        return self.network.last(embedding).softmax(1)[:, :1], embedding


def _convolutions(design: Design) -> tuple[nn.Module, int]:
    """The convolutional layers, and the number of values that they give."""
    layers: list[nn.Module] = []
    channels, side = 3, SIDE
    for filters, kernel in design.convolutions:
        padding = kernel // 2 if side < kernel else 0  # the search's deepest networks run out of picture
        side = (side + 2 * padding - kernel) // 2 + 1
        pool = min(2, side)
        layers += [nn.Conv2d(channels, filters, kernel, 2, padding), nn.ReLU(), nn.MaxPool2d(pool)]
        layers.append(nn.Dropout(design.dropout))
        channels, side = filters, side // pool
    return nn.Sequential(*layers), channels * side**2
