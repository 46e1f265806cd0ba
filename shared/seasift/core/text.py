"""Text from files and their names, made safe to store and show."""

import re

# Controls, line separators, overrides of the writing direction, surrogates, and what XML cannot hold.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(key: str) -> str:
    r"""Escape control characters (`\n`) and undecodable bytes (`\xff`), for Postgres, JSON and logs."""
    return _UNPRINTABLE.sub(_escape, key)


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    return repr(match[0])[1:-1] if code < 0x80 else f"\\u{code:04x}"
