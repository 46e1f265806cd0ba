"""List a source and read the header, the log and the identity of each recording."""

import hashlib
import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import BinaryIO, cast

from seasift.acoustics.audio.header import Header, disk_fault, read_header
from seasift.acoustics.audio.identity import WindowDecoder, count_samples, flac_md5, identify, spot_checks
from seasift.acoustics.audio.layout import FileBytes
from seasift.acoustics.audio.windows import WindowProcesses
from seasift.core.errors import BadFileError, FileChangedError, MissingSourceError
from seasift.inputs.archive.names import is_soundtrap, read_name, read_serial
from seasift.inputs.archive.sampling_gaps import with_likely_gaps
from seasift.inputs.archive.selection import Candidate, select
from seasift.inputs.archive.soundtrap import apply_log
from seasift.inputs.archive.sources import READ_AHEAD_BYTES, Entry, OutOfReachError, Source

THREADS = 16  # each mostly waits for a server or a disk
WINDOW = 4 * THREADS
ATTEMPTS = 3

_TRIGGERED_AUDIOMOTH = re.compile(r"[0-9A-F]{6}T\.wav$", re.IGNORECASE)


@dataclass(frozen=True)
class SurveyedFile:
    """A recording, a bad file (`problem`), a file that is not analysed (`left_out`), or a `known` one."""

    entry: Entry
    version: str  # of the file together with its log; when it changes, they are read again
    header: Header | None = None
    problem: str | None = None
    left_out: str | None = None
    start: datetime | None = None  # aware, from the log or the header
    start_origin: str | None = None
    serial: str | None = None
    soundtrap: bool = False
    n_samples: int | None = None
    identity: str | None = None
    sketch: bytes | None = None
    spots: str | None = None
    md5: str | None = None
    fingerprint: str | None = None  # equal for exact copies of a file; None if its first bytes are too plain
    out_of_reach: bool = False  # its `problem` is that its bytes could not be had
    known: bool = False


def survey(
    source: Source,
    known: Callable[[str, str], bool] = lambda key, version: False,
    on_progress: Callable[[], None] = lambda: None,
    *,
    spot_check_all: bool = False,
) -> Iterator[SurveyedFile]:
    """Yield what the source holds, in listing order. Both callbacks are called in the caller's own thread.

    Spot checks of compressed files take many reads, and serve only to compare them with uncompressed ones.
    """
    window: deque[SurveyedFile | Future[SurveyedFile | None]] = deque()

    def listing() -> Iterator[Entry]:
        for entry in source.list(on_progress):
            on_progress()  # other files may run on for minutes between two recordings
            yield entry

    def drain(keep: int) -> Iterator[SurveyedFile]:
        while len(window) > keep:
            item = window.popleft()
            if found := item if isinstance(item, SurveyedFile) else item.result():
                yield found

    pool, decoder = ThreadPoolExecutor(THREADS, thread_name_prefix="survey"), WindowProcesses()
    try:
        for candidate in select(listing()):
            found = _unread(candidate)
            if known(found.entry.key, found.version):
                window.append(replace(found, known=True))
            elif found.problem or found.left_out:
                window.append(found)
            else:
                window.append(pool.submit(_inspect, source, candidate, decoder.decode, spot_check_all))
            yield from drain(WINDOW)
        yield from drain(0)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        decoder.close()


def no_recordings(source: str) -> MissingSourceError:
    return MissingSourceError(f"There is no WAV, FLAC or AIFF file under {source}.")


def _unread(candidate: Candidate) -> SurveyedFile:
    entry, log = candidate.entry, candidate.log
    versions = [part for file in (entry, log) if file for part in (file.version, file.inode) if part]
    return SurveyedFile(
        entry,
        version="+".join(versions),
        problem=None if candidate.left_out else entry.problem,
        out_of_reach=bool(entry.problem and not candidate.left_out),
        left_out=candidate.left_out,
        serial=read_serial(entry.key),
        soundtrap=log is not None or is_soundtrap(entry.key),
    )


def _inspect(source: Source, candidate: Candidate, decode: WindowDecoder, spot_check_all: bool) -> SurveyedFile | None:
    """None if the file has vanished. One that has changed is read as it is now."""
    try:
        for _ in range(ATTEMPTS):
            with suppress(FileChangedError):
                return _read(source, candidate, decode, spot_check_all)
            entry = source.look_up(candidate.entry.key)
            if entry is None:
                return None
            candidate = Candidate(entry, candidate.log and source.look_up(candidate.log.key))
        problem = "it is still being written; scan again when it is complete"
    except BadFileError as error:
        problem = str(error)
    except OSError as error:
        raise disk_fault(error) from error
    # The file may come within reach unchanged. A version that no listing gives makes the next survey try again.
    found = _unread(candidate)
    return replace(found, problem=problem, version=found.version + "+unread", out_of_reach=True)


def _read(source: Source, candidate: Candidate, decode: WindowDecoder, spot_check_all: bool) -> SurveyedFile:
    """Raises BadFileError only if the file's bytes cannot be had."""
    entry, found = candidate.entry, _unread(candidate)
    with source.open(entry) as stream:
        head = stream.read(READ_AHEAD_BYTES)
        try:
            header = read_header(stream, entry.size_bytes)
        except OutOfReachError:
            raise
        except BadFileError as error:
            return replace(found, problem=str(error))
        file = _unbuffered(stream, head, entry.size_bytes)
        identity, sketch = identify(file, header, decode)
        found = replace(
            found,
            n_samples=count_samples(header),
            identity=identity,
            sketch=sketch,
            spots=spot_checks(file, header, decode) if header.uncompressed or spot_check_all else None,
            md5=flac_md5(file, header),
            fingerprint=_fingerprint(head, entry),
        )
    if header.recorder == "AudioMoth" and _TRIGGERED_AUDIOMOTH.search(entry.key):
        return replace(
            found,
            left_out="it is a triggered AudioMoth recording with its silences cut out, so its sounds "
            "cannot be timed; expand it with the AudioMoth Configuration App",
        )
    header = with_likely_gaps(header, entry.key)
    if candidate.log:
        header = _with_log(source, candidate.log, header)
    return replace(
        found,
        header=header,
        start=header.start,
        start_origin=header.start_origin,
        serial=header.serial or found.serial,
    )


def _with_log(source: Source, log: Entry, header: Header) -> Header:
    name_stamp = None
    with suppress(BadFileError):
        name_stamp = read_name(log.key)
    if log.problem:
        raise BadFileError(f"its SoundTrap log is out of reach: {log.problem}")
    try:
        with source.open(log) as stream:
            return apply_log(header, stream, name_stamp)
    except BadFileError as error:
        raise BadFileError(f"its SoundTrap log is out of reach: {error}") from None


def _unbuffered(stream: BinaryIO, head: bytes, size_bytes: int) -> FileBytes:
    """Reads past the stream's buffer, which would fetch 64 KiB for each spot check. It is of no use afterwards."""
    raw = cast("io.BufferedReader[io.RawIOBase]", stream).raw

    def read_at(offset: int, n_bytes: int) -> bytes:
        data = head[offset : offset + n_bytes]
        raw.seek(offset + len(data))
        while len(data) < n_bytes and (more := raw.read(n_bytes - len(data))):
            data += more
        return data

    return FileBytes(read_at, size_bytes)


def _fingerprint(head: bytes, entry: Entry) -> str | None:
    # Different recordings can open alike with silence or a made tone. Real sound never repeats itself.
    if len(head) < 1024 or head.find(head[-256:]) < len(head) - 256:
        return None
    return hashlib.sha256(b"%d:%s" % (entry.size_bytes, head)).hexdigest()[:32]
