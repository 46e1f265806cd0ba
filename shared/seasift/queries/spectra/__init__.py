"""Stored millidecade spectra: which files have them, and their UTC minutes."""
