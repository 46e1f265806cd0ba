"""The pass: decode a file once, and feed its frames to the analysers whose facts are wanted."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from seasift.acoustics.analyser import Analyser, SegmentContext
from seasift.acoustics.audio.byte_source import ByteSource
from seasift.acoustics.audio.decoding import Decoder
from seasift.acoustics.audio.header import Segment
from seasift.acoustics.audio.identity import confirm_identity
from seasift.acoustics.clipping import ChannelClipping
from seasift.acoustics.coder import Coder
from seasift.acoustics.codes.projection import Projection
from seasift.acoustics.effort.checks import EffortChecks
from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.levels.meter import LevelMeter
from seasift.acoustics.masking.prober import Prober
from seasift.acoustics.models.framing import FrameCutter, Framing
from seasift.acoustics.models.model import Model
from seasift.acoustics.results import LEVELS_TABLE, SCORES_TABLE, Row, ScoredFile, ScoredSegment
from seasift.acoustics.scoring import ModelScorer
from seasift.acoustics.spectra.meter import SpectrumMeter
from seasift.core.arrays import Float32s
from seasift.core.errors import BadFileError
from seasift.schemas.deployments import MEAN_CHANNEL

# Each comes after those that it needs.
ANALYSERS: list[type[Analyser]] = [LevelMeter, ModelScorer, EffortChecks, Prober, Coder, SpectrumMeter]


def score_file(
    file: BinaryIO | ByteSource,
    model: Model,
    channel: int,
    on_progress: Callable[[], None] = lambda: None,
    on_waiting: Callable[[bool], None] = lambda _: None,
    *,
    surveyed: Sequence[Segment] = (),
    identity: str | None = None,
    tables: Collection[str] = (SCORES_TABLE,),
    stored: Mapping[int, dict[str, Row]] | None = None,
    projection: Projection | None = None,
    probes: Sequence[NDArray[np.void]] | None = None,
    starts_us: Sequence[int] = (),
) -> ScoredFile:
    """Work out each segment's rows for `tables`. `stored` has rows that need not be, by segment and table.

    Codes need the `projection`. Where they are for stored scores, `probes` has each segment's stored probes.
    `starts_us` has each segment's true time, where that is known.
    """

    def read(segment: Segment, context: SegmentContext) -> Iterator[Float32s]:
        if is_altered and LevelMeter in context.analysers:
            context.channel_clipping = ChannelClipping(context.rate_hz)
        on_recorded = context.channel_clipping.add if context.channel_clipping else None
        for block in decoder.blocks(segment, channel, on_recorded):
            on_progress()
            block.flags.writeable = False
            yield block

    analysers = [each for each in ANALYSERS if each.writes.table in tables]
    segments, lost_s, is_clipped = [], Counter[str](), False
    with Decoder(file, on_waiting) as decoder:
        confirm_identity(decoder.file, identity, "The file")
        rate_hz = decoder.header.rate_hz
        is_altered = decoder.header.gains or (channel == MEAN_CHANNEL and decoder.header.channels > 1)
        if not is_altered:  # there, clipping is judged block by block
            decoder.prefer_blocks_of(FRAME_S * rate_hz)
        for number, segment in enumerate(surveyed or decoder.header.segments):
            rows = dict((stored or {}).get(number, {}))
            context = SegmentContext(model, rate_hz, segment.first_sample == 0, rows, projection=projection)
            context.probes = probes[number] if probes and number < len(probes) else None
            context.start_us = starts_us[number] if number < len(starts_us) else 0
            n_samples = analyse_segment(partial(read, segment, context), analysers, context)
            segments.append(ScoredSegment(segment, n_samples, {table: context.rows[table] for table in tables}))
            lost_s.update(context.lost_s)
            is_clipped |= context.rows.get(LEVELS_TABLE, {}).get("clipped", False)
        flags = {*decoder.flags, *lost_s}
    if not any(part.n_samples for part in segments):
        raise BadFileError("It holds no audio that can be decoded.")
    if not any(Framing.of(model.card, rate_hz).count(part.n_samples) for part in segments):
        flags.add("too_short")
    if is_clipped:
        flags.add("clipped")
    if any(rate_hz < each.min_rate_hz for each in model.card.classes):
        flags.add("low_rate")
    return ScoredFile(rate_hz, segments, sorted(flags), dict(+lost_s))


def analyse_segment(
    read: Callable[[], Iterable[Float32s]], wanted: Collection[type[Analyser]], context: SegmentContext
) -> int:
    """Run these analysers, and those that they need, over the blocks of unbroken mono audio that `read` gives.

    Leaves their rows in the context, and returns the number of samples.
    """
    context.analysers = {}
    for each in _with_needs(wanted, context.rows):
        context.analysers[each] = each(context)
    n_samples = 0
    for frame in _frames(read(), context.rate_hz):
        n_samples += len(frame.samples)
        for analyser in context.analysers.values():
            analyser.feed(frame)
    if any(row["n_samples"] != n_samples for row in context.rows.values()):
        context.rows = {}  # the file has been damaged or mended since, so they tell of other audio
        return analyse_segment(read, wanted, context)
    for analyser in context.analysers.values():
        row = context.rows.setdefault(analyser.writes.table, {})
        row.update(analyser.finish(), n_samples=n_samples, version=analyser.writes.version)
    context.analysers = {}  # they refer back to it, and their arrays must not wait for the cycle collector
    return n_samples


def _with_needs(wanted: Collection[type[Analyser]], stored: Collection[str]) -> list[type[Analyser]]:
    chosen = set(wanted)
    for each in reversed(ANALYSERS):
        if each in chosen:
            chosen.update(needed for needed in each.needs if needed.writes.table not in stored)
    return [each for each in ANALYSERS if each in chosen]


def _frames(blocks: Iterable[Float32s], rate_hz: int) -> Iterator[Frame]:
    cutter = FrameCutter(Framing(FRAME_S * rate_hz, FRAME_S * rate_hz, 1))
    for block in blocks:
        yield from (Frame(samples, rate_hz) for samples in cutter.push(block))
    if len(tail := cutter.tail()):
        yield Frame(tail, rate_hz)
