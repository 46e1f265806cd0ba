"""How well a model does: on labelled recordings and on simulated trials."""
