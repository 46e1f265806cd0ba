"""A source that is a prefix in a bucket of S3, or of a service that speaks its protocol."""

import io
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from seasift.acoustics.audio.byte_source import ByteSource
from seasift.acoustics.audio.layout import FileBytes, RangedReader
from seasift.core.errors import FileChangedError, UnavailableError
from seasift.core.text import printable
from seasift.inputs.archive.bucket import Bucket
from seasift.inputs.archive.download import Download
from seasift.inputs.archive.key_order import in_key_order
from seasift.inputs.archive.sources import READ_AHEAD_BYTES, Entry, Source, in_hidden_folder

# Each wakes a thread, which disturbs the scoring; yet a slow link still shows progress every few seconds.
PIECE_BYTES = 2**20
# A broken download carries on from where it was, if it had come at least this far since the last break.
RESUME_AFTER_BYTES = 2**20


class S3Source(Source):
    def __init__(self, source: str) -> None:
        self._bucket = Bucket(source)

    def check(self) -> None:
        self._bucket.check()

    def list(self, on_progress: Callable[[], None] = lambda: None) -> Iterator[Entry]:
        # Directory buckets list in any order, and only the last page could show that a server does not.
        return in_key_order(self._as_listed(on_progress))

    def look_up(self, key: str) -> Entry | None:
        try:
            head = self._bucket.head(key)
        except FileChangedError:
            return None
        return Entry(key, head["ContentLength"], _version(head["ETag"]))

    @contextmanager
    def open(self, entry: Entry) -> Iterator[BinaryIO]:
        file = FileBytes(lambda offset, n: b"".join(self._pieces(entry, offset, offset + n)), entry.size_bytes)
        with io.BufferedReader(RangedReader(file), READ_AHEAD_BYTES) as stream:
            yield stream

    @contextmanager
    def fetch(self, entry: Entry, spool_dir: Path | None, on_progress: Callable[[], None]) -> Iterator[ByteSource]:
        with self.open(entry) as remote:
            read_remote = FileBytes.of_stream(remote, entry.size_bytes).read_at
            with Download(self._whole(entry, on_progress), entry.size_bytes, spool_dir, read_remote) as download:
                yield download

    def _as_listed(self, on_progress: Callable[[], None]) -> Iterator[Entry]:
        for page in self._bucket.pages():
            on_progress()
            for item in page.get("Contents", []):
                key = item["Key"].removeprefix(self._bucket.prefix)
                if key and not key.endswith("/") and not in_hidden_folder(key):
                    yield Entry(key, item["Size"], _version(item["ETag"]))

    def _whole(self, entry: Entry, on_progress: Callable[[], None]) -> Generator[bytes]:
        position = 0
        while (start := position) < entry.size_bytes:
            try:
                for piece in self._pieces(entry, start, entry.size_bytes):
                    yield piece
                    position += len(piece)
                    on_progress()
            except _BrokenTransferError:
                if position - start < RESUME_AFTER_BYTES:
                    raise
                on_progress()
        if self.look_up(entry.key) != Entry(entry.key, entry.size_bytes, entry.version):
            raise _replaced(entry)

    def _pieces(self, entry: Entry, start: int, end: int) -> Iterator[bytes]:
        response = self._bucket.get(entry.key, Range=f"bytes={start}-{end - 1}", IfMatch=f'"{entry.version}"')
        with closing(response["Body"]) as body:
            if _version(response["ETag"]) != entry.version:  # not every server honours If-Match
                raise _replaced(entry)
            if response["ContentLength"] != end - start:
                raise UnavailableError(f"The S3 server did not send the bytes asked of {printable(entry.key)}.")
            try:
                with self._bucket.explained():
                    yield from body.iter_chunks(PIECE_BYTES)
            except UnavailableError as error:
                raise _BrokenTransferError(str(error)) from None


class _BrokenTransferError(UnavailableError):
    """The server began to send an object and did not finish."""


def _version(etag: str) -> str:
    return etag.strip('"')


def _replaced(entry: Entry) -> FileChangedError:
    return FileChangedError(f"{printable(entry.key)} was replaced or removed after it was listed.")
