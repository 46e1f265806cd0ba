"""Measures hybrid millidecade spectra."""
