"""Codes: a few bytes for each frame, from which sounds are found and classes taught without the audio."""
