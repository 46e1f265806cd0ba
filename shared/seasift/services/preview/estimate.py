"""How long a job should take: the model is timed on this machine, and the network's speed is a setting."""

import time
from collections.abc import Mapping

import numpy as np

from seasift.schemas.previews import TimeEstimate

_TRIAL_S = 24
_MAX_RATES_TIMED = 4
# Reading, levels, probes and commits come on top of scoring, by about this much in benchmarks/whole_job.py.
_OVERHEAD_SHARE = 0.4
_OVERHEAD_S_PER_FILE = 0.03
_RESCORING_S_PER_FILE = 0.005  # on one core, from benchmarks/rescoring.py


def estimate(
    onnx: bytes,
    audio_s_by_rate: Mapping[int, float],
    *,
    n_files: int,
    n_from_codes: int = 0,
    size_bytes: int,
    workers: int,
    link_mbit_s: float | None,
    costs: dict[int, float] | None = None,
) -> TimeEstimate:
    """`costs` keeps this model's timings from one call to the next: a core's seconds for one of audio, by rate."""
    scoring_s = _scoring_s(onnx, audio_s_by_rate, {} if costs is None else costs)
    core_s = scoring_s * (1 + _OVERHEAD_SHARE) + n_files * _OVERHEAD_S_PER_FILE
    compute_s = core_s / max(1, min(workers, n_files)) + n_from_codes * _RESCORING_S_PER_FILE
    megabits = size_bytes * 8 / 1e6
    transfer_s = megabits / link_mbit_s if link_mbit_s else None
    return TimeEstimate(
        expected_s=max(compute_s, transfer_s or 0),
        workers=workers,
        compute_s=compute_s,
        transfer_s=transfer_s,
        link_mbit_s=link_mbit_s,
        needed_mbit_s=megabits / compute_s if compute_s else 0,
        network_is_the_limit=(transfer_s or 0) > compute_s,
    )


def _scoring_s(onnx: bytes, audio_s_by_rate: Mapping[int, float], costs: dict[int, float]) -> float:
    from seasift.acoustics.models.model import Model  # onnxruntime, which a query never needs
    from seasift.acoustics.scoring import score_segment

    model = None
    commonest = sorted(audio_s_by_rate, key=lambda rate_hz: -audio_s_by_rate[rate_hz])[:_MAX_RATES_TIMED]
    for rate_hz in set(commonest) - set(costs):
        model = model or Model.load(onnx)
        noise = np.random.default_rng(0).random(_TRIAL_S * rate_hz, np.float32)
        score_segment(model, [noise[: len(noise) // 4]], rate_hz)  # the first call plans its FFTs
        began_s = time.thread_time()
        score_segment(model, [noise], rate_hz)
        costs[rate_hz] = (time.thread_time() - began_s) / _TRIAL_S
    return sum(audio_s * costs.get(rate_hz, costs[commonest[0]]) for rate_hz, audio_s in audio_s_by_rate.items())
