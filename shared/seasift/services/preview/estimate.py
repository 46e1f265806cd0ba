"""How long a job should take: the model is timed on this machine, and the network's speed is a setting."""

import time
from collections.abc import Mapping
from functools import cache

import numpy as np

from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.models.model import Model
from seasift.acoustics.scoring import score_segment
from seasift.acoustics.spectra.meter import MinuteSpectra
from seasift.schemas.previews import TimeEstimate

_TRIAL_S, _TRIAL_HZ = 24, 96_000
_MAX_RATES_TIMED = 4
# Reading, levels, probes and commits come on top of scoring, by about this much in benchmarks/whole_job.py.
_OVERHEAD_SHARE = 0.4
_DECODING_SHARE = 1  # of measuring spectra: far less for WAV, and more for FLAC
_OVERHEAD_S_PER_FILE = 0.03
_RESCORING_S_PER_FILE = 0.005  # on one core, from benchmarks/rescoring.py


def estimate(
    onnx: bytes | None,
    audio_s_by_rate: Mapping[int, float],
    *,
    n_files: int,
    n_from_codes: int = 0,
    size_bytes: int,
    workers: int,
    link_mbit_s: float | None,
    costs: dict[int, float] | None = None,
    with_spectra: bool = False,
) -> TimeEstimate:
    """With no `onnx` nothing is scored.

    `costs` keeps this model's timings from one call to the next: a core's seconds for one of audio, by rate.
    """
    core_s = n_files * _OVERHEAD_S_PER_FILE
    if onnx:
        core_s += _scoring_s(onnx, audio_s_by_rate, {} if costs is None else costs) * (1 + _OVERHEAD_SHARE)
    if with_spectra:
        core_s += _spectra_s(audio_s_by_rate) * (1 if onnx else 1 + _DECODING_SHARE)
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


def _spectra_s(audio_s_by_rate: Mapping[int, float]) -> float:
    return _spectra_s_per_sample() * sum(rate_hz * audio_s for rate_hz, audio_s in audio_s_by_rate.items())


@cache
def _spectra_s_per_sample() -> float:
    """It is much the same at every rate."""
    noise = np.random.default_rng(0).random(_TRIAL_S * _TRIAL_HZ, np.float32)
    spectra, frames = MinuteSpectra(_TRIAL_HZ, 0, opens_file=False), np.split(noise, _TRIAL_S // 3)
    spectra.add(Frame(frames[0], _TRIAL_HZ))  # the first call plans its FFTs
    began_s = time.thread_time()
    for samples in frames:
        spectra.add(Frame(samples, _TRIAL_HZ))
    return (time.thread_time() - began_s) / len(noise)


def _scoring_s(onnx: bytes, audio_s_by_rate: Mapping[int, float], costs: dict[int, float]) -> float:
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
