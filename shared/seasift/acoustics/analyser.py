"""What an analyser is: something that is fed a segment's frames, and then gives a row of facts."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seasift.acoustics.clipping import ChannelClipping
from seasift.acoustics.codes.projection import Projection
from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.models.model import Model
from seasift.acoustics.results import Row
from seasift.schemas.deployments import DeploymentSettings


class Fact(NamedTuple):
    """One kind of output. Its table says whether it belongs to a job's analysis or to a recording and channel."""

    table: str
    version: int  # of the method; raise it when the values change
    oldest_version: int = 1  # a file that has an older one is fetched again
    is_switched_on: Callable[[DeploymentSettings], bool] = lambda _: True


@dataclass
class SegmentContext:
    """What the analysers of one segment share."""

    model: Model
    rate_hz: int
    opens_file: bool
    rows: dict[str, Row] = field(default_factory=dict)  # by table: from the store, or from analysers that have finished
    analysers: dict[type["Analyser"], Any] = field(default_factory=dict)  # those that are running, by class
    lost_s: dict[str, float] = field(default_factory=dict)  # no effort, by cause; 0 for dropouts that were all patched
    projection: Projection | None = None  # of the model's embeddings, where codes are wanted
    probes: NDArray[np.void] | None = None  # stored ones, which are then repeated in place of new ones
    channel_clipping: ChannelClipping | None = None  # where the frames are not the samples that were recorded
    start_us: int = 0  # the true time of its first sample as now known; facts may be cut by it, but must not rest on it


class Analyser(ABC):
    """One is made for each segment. They are made, fed and finished in the order of `file_pass.ANALYSERS`."""

    writes: ClassVar[Fact]
    needs: ClassVar[tuple[type["Analyser"], ...]] = ()  # each runs too, unless its row comes from the store

    def __init__(self, context: SegmentContext) -> None:
        self.context = context

    def feed(self, frame: Frame) -> None:  # noqa: B027  (one that follows the model's frames needs none)
        """Take the next 3 s of the segment, or what is left at its end."""

    @abstractmethod
    def finish(self) -> Row:
        """Its columns of the segment's row. Analysers may share a table, and a later one may replace a column."""
