"""Making and measuring models: simulating, evaluating, and fitting new heads."""
