"""What to review next, what reviewers said, and what that shows of a model."""
