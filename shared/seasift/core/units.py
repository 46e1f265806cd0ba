"""Quantities in the words that a reader expects."""


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"
    if seconds < 7200 and seconds % 3600:
        return f"{seconds / 60:.1f}".removesuffix(".0") + " min"
    return f"{seconds / 3600:,.1f}".removesuffix(".0") + " h"


def counted(n: int, noun: str) -> str:
    """`1 file`, `1,200 files`."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
