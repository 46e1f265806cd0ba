"""What answers questions. `answers.py` lists them all."""
