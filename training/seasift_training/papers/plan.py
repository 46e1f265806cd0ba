"""What the user asks of a recipe, and what a recipe gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from torch import nn

from seasift.inputs.labels.frames import LabelledFrame
from seasift.inputs.labels.splits import Split

Advance = Callable[[int], None]


@dataclass(frozen=True)
class Plan:
    """The user's options for a recipe. None means the paper's own setting."""

    recipe: str
    scratch: Path
    stage: Callable[[str, int], Advance]  # begins a stage of so many steps
    name: str | None = None
    seed: int = 1
    split: Split = Split.DAY
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    folds: int | None = None
    trials: int | None = None
    weights: Path | None = None  # the backbone's, in place of a download
    response: Mapping[str, tuple[float, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Fitted:
    scorer: nn.Module  # from the front end's arrays to scores and embedding
    learned: list[LabelledFrame]  # validation frames too
    held_out: list[LabelledFrame]
    notes: list[str]
