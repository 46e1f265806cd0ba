"""One pass over an open audio file: each segment's scores, masking probes and sound levels."""

from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from seasift.audio.arriving import Arriving
from seasift.audio.decoding import Decoder
from seasift.audio.header import Segment
from seasift.audio.identity import confirm_identity
from seasift.errors import BadFileError
from seasift.jobs.messages import ScoredFile, ScoredSegment
from seasift.levels.bandwidth import true_rate_hz
from seasift.levels.meter import LevelMeter
from seasift.masking.prober import Prober
from seasift.models.model import Model
from seasift.models.scoring import score_segment

Blocks = Iterator[NDArray[np.float32]]


def score_file(
    file: BinaryIO | Arriving,
    model: Model,
    channel: int,
    on_progress: Callable[[], None] = lambda: None,
    on_waiting: Callable[[bool], None] = lambda _: None,
    surveyed: Sequence[Segment] = (),
    identity: str | None = None,
) -> ScoredFile:
    def reported(blocks: Blocks) -> Blocks:
        for block in blocks:
            on_progress()
            yield block

    segments, flags = [], set()
    with Decoder(file, on_waiting) as decoder:
        confirm_identity(decoder.file, identity, "The file")
        rate_hz = decoder.header.rate_hz
        for segment in surveyed or decoder.header.segments:
            meter, prober = LevelMeter(rate_hz, opens_file=segment.first_sample == 0), Prober(model, rate_hz)
            blocks = meter.through(reported(decoder.blocks(segment, channel)))
            scored = score_segment(model, blocks, rate_hz, prober.listen)
            levels = meter.finish()
            held_hz = true_rate_hz(levels, rate_hz)
            if deaf := [n for n, each in enumerate(model.card.classes) if held_hz < each.min_rate_hz <= rate_hz]:
                scored.scores[:, deaf] = np.nan
                flags.add("low_passed")
            segments.append(ScoredSegment(segment, scored.n_samples, scored.scores, prober.finish(), levels))
            if scored.n_silent:
                flags.add("silent")
            if scored.n_invalid:
                flags.add("invalid_samples")
        flags.update(decoder.flags)
    if not any(part.n_samples for part in segments):
        raise BadFileError("It holds no audio that can be decoded.")
    if not any(len(part.scores) for part in segments):
        flags.add("too_short")
    if any(rate_hz < each.min_rate_hz for each in model.card.classes):
        flags.add("low_rate")
    return ScoredFile(rate_hz, segments, sorted(flags))
