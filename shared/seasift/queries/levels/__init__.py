"""Stored sound levels, and their statistics over any period."""
