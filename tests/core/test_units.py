"""Quantities in words."""

from seasift.core.units import counted


def test_only_one_of_a_thing_is_singular():
    assert [counted(n, "file") for n in (0, 1, 1200)] == ["0 files", "1 file", "1,200 files"]
