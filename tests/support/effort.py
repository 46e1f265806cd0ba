"""The checks of effort as a job makes them, with a stand-in that gives every frame the same score."""

from types import SimpleNamespace

import numpy as np

from seasift.acoustics.analyser import SegmentContext
from seasift.acoustics.effort.checks import EffortChecks
from seasift.acoustics.file_pass import analyse_segment
from seasift.acoustics.results import LEVELS_TABLE, SCORES_TABLE
from seasift.schemas.cards import Card

MIN_RATES_HZ = {"tonal": 32_000, "clicks": 44_100, "vessel": 8000}


def rounded(audio, bits=16):
    return (np.round(audio * 2.0 ** (bits - 1)) / 2.0 ** (bits - 1)).astype(np.float32)


def checked(audio, rate_hz=48_000, *, score=0.0, frame_s=3, hop_s=3, block=100_000):
    card = Card(
        name="stand-in",
        front_end={"name": "waveform", "version": 1},
        rate_hz=48_000,
        frame_s=frame_s,
        hop_s=hop_s,
        exclusive=False,
        classes=[{"name": name, "threshold": 0.5, "min_rate_hz": hz} for name, hz in MIN_RATES_HZ.items()],
    )
    model = SimpleNamespace(card=card, batch=1, infer=lambda frames, _: [{"scores": np.full(3, score)} for _ in frames])
    context = SegmentContext(model, rate_hz, opens_file=True)
    blocks = np.split(np.asarray(audio, np.float32), range(block, len(audio), block))
    analyse_segment(lambda: blocks, [EffortChecks], context)
    row, levels = context.rows[SCORES_TABLE], context.rows[LEVELS_TABLE]["power"]
    levels[row["dead_pieces"]] = 0  # as answers show them
    return SimpleNamespace(scores=row["scores"], levels=levels, lost_s=context.lost_s)
