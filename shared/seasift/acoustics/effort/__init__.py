"""Finds the time, and the bands, in which nothing could be heard. No I/O."""
