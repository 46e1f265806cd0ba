"""One pass over an open audio file: each segment's scores, masking probes and sound levels."""

from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO

import numpy as np

from seasift.acoustics.audio.byte_source import ByteSource
from seasift.acoustics.audio.decoding import Decoder
from seasift.acoustics.audio.header import Segment
from seasift.acoustics.audio.identity import confirm_identity
from seasift.acoustics.effort.checks import EffortChecks
from seasift.acoustics.levels.meter import LevelMeter
from seasift.acoustics.masking.prober import Prober
from seasift.acoustics.models.model import Model
from seasift.acoustics.results import ScoredFile, ScoredSegment
from seasift.acoustics.scoring import score_segment
from seasift.core.arrays import Float32s
from seasift.core.errors import BadFileError

Blocks = Iterator[Float32s]


def score_file(
    file: BinaryIO | ByteSource,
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

    segments = []
    lost_s: dict[str, float] = {}
    with Decoder(file, on_waiting) as decoder:
        confirm_identity(decoder.file, identity, "The file")
        rate_hz = decoder.header.rate_hz
        for segment in surveyed or decoder.header.segments:
            opens_file = segment.first_sample == 0
            checks, prober = EffortChecks(model.card, rate_hz, opens_file=opens_file), Prober(model, rate_hz)
            meter = LevelMeter(rate_hz, opens_file=opens_file, on_frame=checks.feed)
            blocks = meter.through(reported(decoder.blocks(segment, channel)))
            scored = score_segment(model, blocks, rate_hz, prober.listen, meter.is_gapless)
            audible, probes = checks.finish(scored, meter.finish()), prober.finish()
            probes = probes[~np.isnan(audible.scores[probes["frame"], probes["column"]])]
            segments.append(ScoredSegment(segment, scored.n_samples, audible.scores, probes, audible.levels))
            for cause, seconds in audible.lost_s.items():
                lost_s[cause.value] = lost_s.get(cause.value, 0) + seconds
        flags = {*decoder.flags, *lost_s}
    if not any(part.n_samples for part in segments):
        raise BadFileError("It holds no audio that can be decoded.")
    if not any(len(part.scores) for part in segments):
        flags.add("too_short")
    if any(rate_hz < each.min_rate_hz for each in model.card.classes):
        flags.add("low_rate")
    return ScoredFile(rate_hz, segments, sorted(flags), {cause: each for cause, each in lost_s.items() if each})
