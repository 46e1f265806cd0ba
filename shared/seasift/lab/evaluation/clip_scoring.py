"""Scores a whole clip as a job would, without the masking probes."""

from functools import partial

import numpy as np

from seasift.acoustics.analyser import SegmentContext
from seasift.acoustics.audio.decoding import Decoder
from seasift.acoustics.audio.header import open_file
from seasift.acoustics.effort.checks import EffortChecks
from seasift.acoustics.file_pass import analyse_segment
from seasift.acoustics.models.model import Model
from seasift.acoustics.results import SCORES_TABLE
from seasift.core.arrays import Float32s
from seasift.core.errors import BadFileError, InvalidInputError
from seasift.inputs.labels.recordings import LabelledRecording


def score_clip(model: Model, clip: LabelledRecording) -> Float32s:
    """Score a clip on the model's frames: (n_frames, n_classes), NaN for no effort. A very short clip has none."""
    parts, n_samples = [], 0
    try:
        with open_file(clip.path) as file, Decoder(file) as decoder:
            for segment in decoder.header.segments:
                context = SegmentContext(model.with_gain(clip.gain_db), clip.rate_hz, segment.first_sample == 0)
                n_samples += analyse_segment(partial(decoder.blocks, segment, clip.channel), [EffortChecks], context)
                parts.append(context.rows[SCORES_TABLE]["scores"])
        if n_samples < clip.n_samples:  # the labelled sound may be in what is lost
            raise BadFileError(f"it is cut or damaged at {n_samples / clip.rate_hz:g} s")
    except BadFileError as error:
        raise InvalidInputError(f"{clip.path} cannot be read: {error}.") from error
    return np.concatenate(parts)
