"""OpenSoundscape's two routes over the given files, on one core. It runs in an environment of its own.

For each line of its input, which names a route, it prints the ms of processor time for a 3 s frame.
The weights are random, which costs the same as trained ones.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile
import torch
from opensoundscape import CNN, preprocessors
from opensoundscape.ml.cnn_architectures import efficientnet_b0

torch.set_num_threads(1)
FILES, CLASSES, RATE_HZ = sys.argv[1:], ["tonal", "clicks", "vessel"], 96_000
N_FRAMES = sum(soundfile.info(each).duration for each in FILES) / 3


def timed_ms(work):
    began_s = time.process_time()
    work()
    return round(1000 * (time.process_time() - began_s) / N_FRAMES, 2)


def model_with(**options):
    return CNN(efficientnet_b0(3, weights=None, num_channels=1), CLASSES, 3, RATE_HZ, **options)


by_torch = model_with(height=224, width=224)
exported = model_with(preprocessor_cls=preprocessors.TorchSpectrogramPreprocessor, resize_ft=(224, 224))
with tempfile.TemporaryDirectory() as folder:
    exported.save_onnx(path := str(Path(folder) / "model.onnx"), include_preprocessor_output=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def by_onnx():
    # Its graph with the leanest reader that we could write for it, which favours the peer.
    for file in FILES:
        for frame in soundfile.blocks(file, 3 * RATE_HZ, dtype="float32"):
            session.run(["classifier"], {session.get_inputs()[0].name: np.reshape(frame, (1, 1, -1))})


routes = {f"torch, batches of {n}": partial(by_torch.predict, FILES, batch_size=n, progress_bar=False) for n in (1, 8)}
for line in sys.stdin:
    print("ms", timed_ms((routes | {"ONNX": by_onnx})[line.strip()]), flush=True)
