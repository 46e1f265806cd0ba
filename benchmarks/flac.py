"""The processor time of FLAC against that of WAV with the same samples: decoding alone, and the whole pass.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.flac
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from miniaudio import ffi, lib

from seasift.acoustics.audio.decoding import read_blocks
from seasift.acoustics.file_pass import score_file
from seasift.acoustics.frontends.filterbank import FRAME_S
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.acoustics.results import LEVELS_TABLE, SCORES_TABLE
from tests.support.scenes import samples_of

DURATION_S = 90
ROUNDS = 5
# rate in Hz, bits, channels
CASES = [(96_000, 16, 1), (96_000, 24, 1), (96_000, 24, 4), (192_000, 16, 1), (384_000, 16, 1)]


def dr_flac_alone(data):
    """The least that decoding can cost: from memory into one small buffer, with none of Seasift's checks."""
    decoder, out = lib.ma_dr_flac_open_memory(data, len(data), ffi.NULL), ffi.new("float[]", 2**17)
    while lib.ma_dr_flac_read_pcm_frames_f32(decoder, len(out) // decoder.channels, out):
        pass
    lib.ma_dr_flac_close(decoder)


def measure(model, wav, flac):
    """ms a frame; the least of several rounds, taken in turns."""

    def whole_pass(path):
        with path.open("rb") as file:
            score_file(file, model, 1, tables=(SCORES_TABLE, LEVELS_TABLE))

    data = flac.read_bytes()
    steps = [
        lambda: sum(map(len, soundfile.blocks(flac, 2**17, dtype="float32"))),
        lambda: dr_flac_alone(data),
        lambda: sum(map(len, read_blocks(flac))),
        lambda: whole_pass(wav),
        lambda: whole_pass(flac),
    ]
    best_s = [float("inf")] * len(steps)
    for _ in range(ROUNDS):
        for index, step in enumerate(steps):
            began_s = time.process_time()
            step()
            best_s[index] = min(best_s[index], time.process_time() - began_s)
    return [1000 * seconds * FRAME_S / DURATION_S for seconds in best_s]


def main(scratch):
    model = Model.load(default_model_bytes())
    titles = ("Audio", "libsndfile", "dr_flac alone", "Seasift", "Pass on WAV", "Pass on FLAC", "FLAC against WAV")
    print(f"| {' | '.join(titles)} |\n" + "| --- " * len(titles) + "|")
    for rate_hz, bits, channels in CASES:
        mono = samples_of(scratch, DURATION_S, rate_hz=rate_hz)
        samples = np.column_stack([np.roll(mono, rate_hz * channel) for channel in range(channels)])
        if bits > 16:  # a recorder fills the lower bits with noise
            samples += np.random.default_rng(0).normal(0, 2**-16, samples.shape)
        paths = scratch / "a.wav", scratch / "a.flac"
        for path in paths:
            soundfile.write(path, samples, rate_hz, f"PCM_{bits}")
        times_ms = measure(model, *paths)
        cells = " | ".join(f"{ms:.1f}" for ms in times_ms)
        audio = f"{rate_hz // 1000} kHz, {bits} bits, {'mono' if channels == 1 else f'{channels} channels'}"
        print(f"| {audio} | {cells} | {times_ms[-1] / times_ms[-2]:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
