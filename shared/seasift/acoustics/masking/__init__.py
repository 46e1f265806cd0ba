"""Absent, or only masked? Reference sounds mixed into the recordings tell how loud a call had to be."""
