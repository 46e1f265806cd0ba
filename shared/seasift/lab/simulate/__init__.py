"""Simulated underwater sound: training scenes, the false-alarm trial and demonstration recordings."""
