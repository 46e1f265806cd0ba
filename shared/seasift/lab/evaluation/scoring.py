"""One pass over the labelled frames: every model's scores, what they cost, and each frame's SNR."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from seasift.acoustics.models.framing import Framing, mirror_out
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from seasift.core.arrays import Float32s, Integers
from seasift.inputs.labels.frames import LabelledFrame, with_audio
from seasift.inputs.labels.marks import ABSENT, PRESENT
from seasift.lab.evaluation.snr import band_power, snr_db


@dataclass
class ModelScores:
    """One model's scores on the labelled frames."""

    model: Model
    # For each labelled frame, the scores of each of the model's own frames within it, and their first and last samples.
    scores: list[Float32s] = field(default_factory=list)
    bounds: list[tuple[Integers, Integers]] = field(default_factory=list)
    processor_s: float = 0

    def add_frame(self, frame: LabelledFrame, audio: Float32s) -> None:
        """Score the labelled audio and no more. What is shorter than the model's frame is mirrored out."""
        rate_hz, n_samples = frame.recording.rate_hz, len(audio)
        framing = Framing.of(self.model.card, rate_hz)
        size, hop = framing.frame_samples, framing.hop_samples
        # A last frame is added where the hops would leave the end of the labelled audio unscored.
        whole = mirror_out(audio, size + max(0, -(-(n_samples - size) // hop)) * hop)
        began_s = time.thread_time()
        self.scores.append(score_segment(self.model.with_gain(frame.recording.gain_db), [whole], rate_hz).scores)
        self.processor_s += time.thread_time() - began_s
        starts, ends = framing.bounds(len(whole))
        self.bounds.append((frame.start + starts, frame.start + np.minimum(ends, n_samples)))

    def top_scores(self) -> Float32s:
        """The best score within each labelled frame: (n_frames, n_classes)."""
        return np.array([np.fmax.reduce(each) for each in self.scores])


def score_frames(
    models: Sequence[Model], frames: Sequence[LabelledFrame], advance: Callable[[int], None]
) -> tuple[list[ModelScores], list[dict[str, float]]]:
    """Score the frames with every model, and measure the SNR of each class that is present in each."""
    scored, snrs_db = [ModelScores(model) for model in models], []
    for recording, group in groupby(with_audio(frames), lambda pair: pair[0].recording):
        levels = []
        for frame, audio in group:
            for each in scored:
                each.add_frame(frame, audio)
            power = band_power(np.nan_to_num(audio, posinf=0, neginf=0), recording.rate_hz)
            levels.append((frame.verdicts, power.max(axis=0), np.median(power, axis=0)))
            advance(1)
        quiet = {}
        for name in {name for verdicts, _, _ in levels for name in verdicts}:
            if medians := [median for verdicts, _, median in levels if verdicts.get(name) == ABSENT]:
                quiet[name] = np.median(medians, axis=0)
        snrs_db += [
            {name: snr_db(name, peak, median, quiet.get(name)) for name in verdicts if verdicts[name] == PRESENT}
            for verdicts, peak, median in levels
        ]
    return scored, snrs_db
