"""Measures third-octave sound levels."""
