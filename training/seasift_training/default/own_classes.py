"""A user's own classes, of which the simulator knows nothing by name, but may well make something like them."""

from collections.abc import Sequence

import numpy as np
import torch

from seasift.acoustics.frontends import relative
from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.acoustics.models.framing import mirror_out
from seasift.inputs.labels.frames import LabelledFrame, with_audio
from seasift.inputs.labels.marks import PRESENT
from seasift.lab.simulate.mixing import LOOKALIKES, SOURCE_NAMES, TARGETS
from seasift.lab.simulate.scene import CLASSES
from seasift_training.default.network import Network
from seasift_training.default.scenes import Scenes

_PASSING = {source.__name__ for source in (*LOOKALIKES, *TARGETS)} | {"chorus"}
_FRAMES_COMPARED = 100
_ALIKE_FROM = 0.25  # the mean chance that the shipped network gives to a source, over a class's frames


@torch.no_grad()
def sources_like(shipped: Network, frames: Sequence[LabelledFrame], name: str) -> set[str]:
    """The simulated sources that the shipped network hears in this class's frames."""
    own = [frame for frame in frames if frame.verdicts.get(name) == PRESENT]
    chances = []
    for frame, audio in with_audio(own[:: len(own) // _FRAMES_COMPARED + 1]):
        rate_hz = frame.recording.rate_hz
        views = relative.views(mirror_out(np.nan_to_num(audio), FRAME_S * rate_hz), rate_hz)
        chances.append(shipped(*(torch.from_numpy(view)[None] for view in views.values())).sources.sigmoid()[0])
    heard = torch.stack(chances).mean(0).tolist()
    return {source for source, chance in zip(SOURCE_NAMES, heard, strict=True) if chance > _ALIKE_FROM} & _PASSING


def leave_open(scenes: Scenes, alike: Sequence[set[str]]) -> None:
    """A simulated humpback is no example against a user's `humpback`: its scenes say nothing of that class."""
    n_classes = len(CLASSES) + len(alike)
    for column, sources in enumerate(alike, len(CLASSES)):
        holds = (scenes.labels[:, [n_classes + SOURCE_NAMES.index(each) for each in sources]] == 1).any(axis=1)
        scenes.labels[holds & (scenes.labels[:, column] == 0), column] = np.nan
