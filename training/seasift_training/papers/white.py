"""White et al.'s recipes, `stacked` and `standard`: a frozen EfficientNet-B0 under a small head."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from seasift.acoustics.frontends import white
from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.core.arrays import Float32s
from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.frames import LabelledFrame, cut
from seasift.inputs.labels.reading import LabelSet
from seasift.inputs.labels.splits import divide
from seasift.schemas.cards import AMBIENT
from seasift_training.hardware import DEVICE
from seasift_training.papers import augmentation
from seasift_training.papers.backbones import EFFICIENTNET, pretrained
from seasift_training.papers.examples import class_counts, frames_with_audio, require_every_class, single_label_frames
from seasift_training.papers.loop import Examples, Schedule, fit
from seasift_training.papers.plan import Advance, Fitted, Plan

SHARES = (0.7, 0.2, 0.1)
FEATURES = 1280
_FLIPPED_ONE_IN = 8  # enough that the one flipped image of each batch is seldom the same
_IMAGES_AT_ONCE = 64 if DEVICE.type == "cuda" else 4


def head(n_labels: int) -> nn.Sequential:
    return nn.Sequential(
        *(nn.Linear(FEATURES, 512), nn.ReLU(), nn.Dropout(0.5)),
        *(nn.Linear(512, 256), nn.ReLU(), nn.Dropout(0.2)),
        nn.Linear(256, n_labels),
    )


def decay(step: int) -> float:
    """The learning rate's factor: a quarter less every 90 steps, reset after ten falls (one of the paper's epochs)."""
    return 0.75 ** (step // 90 % 10)


class Scorer(nn.Module):
    """From (frames, images, 3, side, side) to a score for each class but ambient.

    The paper gives a frame its likeliest label. So a score is the class's probability against that of its strongest
    rival, and passes 0.5 for that label alone.
    """

    mean: Tensor
    spread: Tensor
    others: Tensor

    def __init__(self, backbone: nn.Module, n_labels: int) -> None:
        super().__init__()
        self.backbone, self.head = backbone.eval().requires_grad_(False), head(n_labels)
        self.register_buffer("others", 1 - torch.eye(n_labels))
        # ImageNet's, which the backbone learned with.
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("spread", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))

    def embed(self, images: Tensor) -> Tensor:
        return self.backbone((images - self.mean) / self.spread)  # type: ignore[no-any-return]

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        features = self.embed(images.flatten(0, 1)).view(-1, images.shape[1], FEATURES)
        shares = self.head(features).softmax(2).mean(1)
        rivals = (shares[:, None, :] * self.others).amax(2)
        return (shares / (shares + rivals))[:, :-1], features.mean(1)


def train(labels: LabelSet, classes: Sequence[str], plan: Plan) -> Fitted:
    frames = cut(labels, FRAME_S, FRAME_S)
    require_every_class(frames, classes, "in the labels")
    *parts, held_out = divide(frames, labels.recordings, SHARES, plan.split, plan.seed)
    learned, validation = (single_label_frames(part, classes, plan.seed) for part in parts)
    require_every_class(learned, classes, "among those to learn from")
    if not validation:
        raise InvalidInputError("No frame is left for validation. Label more days, or give --split recording.")
    scorer = Scorer(pretrained(EFFICIENTNET, plan.weights), len(classes) + 1)
    scorer.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    # The backbone is frozen, so each image passes through it once and every epoch reads the result.
    advance = plan.stage("Embedding", len(learned) + len(validation))
    training = _embedded(scorer, learned, classes, plan, advance, augment=True)
    validating = _embedded(scorer, validation, classes, plan, advance, augment=False)
    schedule = Schedule(plan.learning_rate or 1e-3, plan.epochs or 50, 8, plan.batch_size or 32, decay)
    best = fit(
        scorer.head,
        training,
        validating,
        schedule,
        plan.stage("Fitting", schedule.epochs * len(training.rows)),
    )
    notes = [
        f"Learned from {class_counts(learned, classes)} frames, and validated on {class_counts(validation, classes)}.",
        f"Epoch {best.epoch} was the best, with {best.accuracy:.1%} of the validation images right.",
    ]
    return Fitted(scorer, learned + validation, held_out, notes)


@torch.no_grad()
def _embedded(
    scorer: Scorer, frames: list[LabelledFrame], classes: Sequence[str], plan: Plan, advance: Advance, *, augment: bool
) -> Examples:
    front_end = white.stacked if plan.recipe == "stacked" else white.standard
    rng = np.random.default_rng(plan.seed)
    n_copies = augmentation.COPIES if augment else 0

    def images() -> Iterator[tuple[Float32s, int, bool]]:
        for number, (frame, audio) in enumerate(frames_with_audio(frames, FRAME_S)):
            rate_hz, label = frame.recording.rate_hz, [*classes, AMBIENT].index(frame.single_label(classes) or "")
            copies = [augmentation.augmented(audio, rate_hz, rng) for _ in range(n_copies)]
            for each in (audio, *copies):
                for image in front_end(each, rate_hz)["images"]:
                    yield image, label, False
                    if augment and (rng.integers(_FLIPPED_ONE_IN) == 0 or number == 0):
                        yield image[..., ::-1], label, True
            advance(1)

    features, labels, flipped = [], [], []
    stream = images()
    while batch := list(islice(stream, _IMAGES_AT_ONCE)):
        stacked = torch.from_numpy(np.stack([image for image, _, _ in batch])).to(DEVICE)
        features.append(scorer.embed(stacked).cpu().numpy())
        labels += [label for _, label, _ in batch]
        flipped += [flip for _, _, flip in batch]
    if not features:
        raise InvalidInputError("Every labelled frame of one part is digital silence.")
    flips = np.array(flipped)
    extra_rows = np.flatnonzero(flips) if augment else None
    return Examples(np.concatenate(features), np.array(labels), np.flatnonzero(~flips), extra_rows)
