"""People's verdicts on the audio: what to review next, what was said, and what that shows of a model."""
