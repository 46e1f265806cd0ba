"""From labels and a plan to a finished model file."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import torch

from seasift.acoustics.frontends import whistle as whistle_front_end
from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.frontends.pictures import PAPERS_RATE_HZ, SIDE
from seasift.acoustics.models.model import Model
from seasift.acoustics.models.stamp import with_card
from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.marks import PRESENT, Extent
from seasift.inputs.labels.reading import LabelSet
from seasift.schemas.cards import Card, ClassCard, FrontEndCard
from seasift_training.default.recipe import MIN_RATES_HZ, Trained
from seasift_training.export import export_graph
from seasift_training.papers import whistle, white
from seasift_training.papers.examples import frames_with_audio
from seasift_training.papers.plan import Fitted, Plan
from seasift_training.papers.whistle_labels import CLASS

MAX_DISAGREEMENT = 1e-4
_FRAMES_COMPARED = 4
_INPUTS = {"stacked": {"images": (1, 3, SIDE, SIDE)}, "standard": {"images": (3, 3, SIDE, SIDE)}}


def train_recipe(labels: LabelSet, plan: Plan, workers: int) -> Trained:
    torch.manual_seed(plan.seed)
    torch.set_num_threads(workers)
    marks = [mark for recording in labels.recordings for mark in recording.marks]
    present = {name for mark in marks for name, verdict in mark.verdicts.items() if verdict == PRESENT}
    classes = [name for name in labels.classes if name in present] if plan.recipe in _INPUTS else [CLASS]
    if not classes:
        raise InvalidInputError("The labels mark no sound of any class.")
    fitted = (white if plan.recipe in _INPUTS else whistle).train(labels, classes, plan)
    card = _card(fitted, classes, plan)
    graph = export_graph(fitted.scorer, _INPUTS.get(plan.recipe, {"image": (1, SIDE, SIDE)}))
    onnx = with_card(graph, card, (frame.recording.lasting_mark for frame in fitted.learned))
    notes = [*fitted.notes, f"The file agrees with torch to {_disagreement(Model.load(onnx), fitted):.0e}."]
    if any(
        mark.extent != Extent.SOUND
        and mark.end_s - mark.start_s >= 2 * card.frame_s
        and mark.verdicts.get(classes[0]) == PRESENT
        for mark in marks
    ):
        notes.append(
            f"Some labels are for periods much longer than a frame of {card.frame_s:g} s. Every frame in them "
            "was taken to hold the sound; labels drawn around each sound teach better."
        )
    return Trained(onnx, fitted.held_out, notes)


def _card(fitted: Fitted, classes: Sequence[str], plan: Plan) -> Card:
    is_white = plan.recipe in _INPUTS

    def min_rate_hz(name: str) -> int:
        if not is_white:
            return whistle_front_end.MIN_RATE_HZ
        # Above a file's band the image is black. The head can read that only if it saw the class so in training.
        lowest_hz = min(frame.recording.rate_hz for frame in fitted.learned if frame.single_label(classes) == name)
        return max(MIN_RATES_HZ.get(name, 1), int(0.9 * min(lowest_hz, PAPERS_RATE_HZ)))

    paper = "White et al. 2022" if is_white else "Nur Korkmaz et al. 2023"
    n_recordings = len({frame.recording for frame in fitted.learned})
    return Card(
        name=plan.name or plan.recipe,
        description=" ".join(
            [
                f"The recipe {plan.recipe} of {paper}, on {n_recordings:,} recordings split by {plan.split}.",
                *fitted.notes,
            ]
        )[:2000],
        front_end=FrontEndCard(name=plan.recipe if is_white else "whistle", version=1, parameters=dict(plan.response)),
        rate_hz=PAPERS_RATE_HZ,
        frame_s=FRAME_S if is_white else whistle_front_end.FRAME_S,
        hop_s=FRAME_S if is_white else whistle_front_end.HOP_S,
        exclusive=is_white,
        gain_sensitive=is_white,
        classes=tuple(ClassCard(name=name, threshold=0.5, min_rate_hz=min_rate_hz(name)) for name in classes),
    )


@torch.no_grad()
def _disagreement(model: Model, fitted: Fitted) -> float:
    """The largest difference in a score between the file and the network that it was made from."""
    worst = 1e-9
    for frame, audio in islice(frames_with_audio(fitted.learned, model.card.frame_s), _FRAMES_COMPARED):
        views = model.front_end([Frame.intact(audio, frame.recording.rate_hz)]).inputs
        expected, _ = fitted.scorer(*(torch.from_numpy(view) for view in views.values()))
        worst = max(worst, float(np.abs(model.run(audio, frame.recording.rate_hz) - expected[0].numpy()).max()))
    if not worst <= MAX_DISAGREEMENT:
        raise InvalidInputError(f"The exported model differs from torch by {worst:.0e}. Use the pinned torch and onnx.")
    return worst
