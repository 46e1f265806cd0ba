"""Scores a whole clip as a job would, without the masking probes."""

import numpy as np

from seasift.acoustics.audio.decoding import Decoder
from seasift.acoustics.audio.header import open_file
from seasift.acoustics.effort.checks import EffortChecks
from seasift.acoustics.levels.meter import LevelMeter
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from seasift.core.arrays import Float32s
from seasift.core.errors import BadFileError, InvalidInputError
from seasift.inputs.labels.recordings import LabelledRecording


def score_clip(model: Model, clip: LabelledRecording) -> Float32s:
    """(n_frames, n_classes), on the model's own frames; NaN is no effort. A very short clip has no frame."""
    parts, n_samples = [], 0
    try:
        with open_file(clip.path) as file, Decoder(file) as decoder:
            for segment in decoder.header.segments:
                opens_file = segment.first_sample == 0
                checks = EffortChecks(model.card, clip.rate_hz, opens_file=opens_file)
                meter = LevelMeter(clip.rate_hz, opens_file=opens_file, on_frame=checks.feed)
                blocks = meter.through(decoder.blocks(segment, clip.channel))
                scored = score_segment(model.with_gain(clip.gain_db), blocks, clip.rate_hz)
                parts.append(checks.finish(scored, meter.finish()).scores)
                n_samples += scored.n_samples
        if n_samples < clip.n_samples:  # the labelled sound may be in what is lost
            raise BadFileError(f"it is cut or damaged at {n_samples / clip.rate_hz:g} s")
    except BadFileError as error:
        raise InvalidInputError(f"{clip.path} cannot be read: {error}.") from error
    return np.concatenate(parts)
