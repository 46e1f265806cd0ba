"""Users' own labels: read from their tools' files, cut into frames, and split for training."""
