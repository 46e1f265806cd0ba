"""Sort a listing of any length, in a few megabytes of memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from seasift.core.errors import UnavailableError
from seasift.inputs.archive.sources import Entry


def in_key_order(entries: Iterable[Entry]) -> Iterator[Entry]:
    """In the byte order of the keys. A key that comes twice is given once, as it came last."""
    rows = ((entry.key.encode(), entry.size_bytes, entry.version) for entry in entries)
    try:
        # With no name, the database spills from its cache into a file that goes however the process ends.
        with closing(sqlite3.connect("", check_same_thread=False)) as scratch:
            scratch.execute("CREATE TABLE entries (key BLOB PRIMARY KEY, size_bytes, version) WITHOUT ROWID")
            scratch.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
            for key, size_bytes, version in scratch.execute("SELECT * FROM entries ORDER BY key"):
                yield Entry(key.decode(), size_bytes, version)
    except sqlite3.OperationalError as error:
        raise UnavailableError(
            f"The listing cannot be sorted in the temporary folder ({error}). Make room there, or set TMPDIR."
        ) from None
