"""Makes `loudness.onnx` and `expected.json` with OpenSoundscape's own exporter and its own predictions.

Run it from this folder, in an environment with `opensoundscape[onnx]` 0.13. The network is tiny and untrained.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import onnx
import soundfile
import torch
from opensoundscape import CNN, preprocessors

torch.manual_seed(0)
network = torch.nn.Sequential()
network.add_module("conv", torch.nn.Conv2d(1, 4, 5, 4))
network.add_module("relu", torch.nn.ReLU())
network.add_module("pool", torch.nn.AdaptiveAvgPool2d(1))
network.add_module("flat", torch.nn.Flatten())
network.add_module("fc", torch.nn.Linear(4, 2))
network.classifier_layer = "fc"
model = CNN(
    network,
    classes=["Tursiops truncatus", "Boat"],
    sample_duration=2,
    sample_rate=32_000,
    preprocessor_cls=preprocessors.TorchSpectrogramPreprocessor,
)
model.save_onnx("loudness.onnx")
saved = onnx.load("loudness.onnx")
for part in (saved.graph, *saved.graph.node, *saved.graph.input, *saved.graph.output, *saved.graph.value_info):
    del part.metadata_props[:]  # torch notes the path of the source that made each node
onnx.save(saved, "loudness.onnx")

with tempfile.NamedTemporaryFile(suffix=".wav") as file:
    noise = np.random.RandomState(0).uniform(-1, 1, (3, 64_000)) * [[0.001], [0.03], [0.9]]
    soundfile.write(file.name, noise.ravel(), 32_000, "FLOAT")
    scores = model.predict([file.name], activation_layer="sigmoid")
Path("expected.json").write_text(json.dumps(scores.to_numpy().astype(float).round(6).tolist()) + "\n")
