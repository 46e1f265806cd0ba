"""The default model: a small network that learns from simulated scenes."""
