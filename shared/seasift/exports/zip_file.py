"""A zip as a stream of bytes."""

import hashlib
import zipfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

from seasift.core.errors import InvalidInputError
from seasift.exports.streams import Outlet

Member = tuple[str, Iterable[bytes]]

MAX_MEMBERS = 1_000_000  # zipfile keeps up to 1 kB for each in memory, until it writes the directory at the end
_CHUNK_BYTES = 2**16  # small members go out together, since the API changes threads for each chunk that it sends
_MAX_NAME_BYTES = 255  # of a file or folder, on the usual disks
_ORDINARY_FILE = 0o100644 << 16


def check_member_count(count: int, what: str) -> None:
    """Refuse a zip that may need too many members. Call it before the download starts."""
    if count > MAX_MEMBERS:
        raise InvalidInputError(
            f"That is more {what} than the limit of {MAX_MEMBERS:,} for one zip. Export one site or period at a time."
        )


def zipped(members: Generator[Member]) -> Iterator[bytes]:
    """Stream the members as a zip. If they raise, its directory is never sent, so it cannot pass for a whole zip."""
    outlet = Outlet()
    # Unless `members` is closed, an error's traceback would keep its temporary files.
    with closing(members), zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, parts in members:
            with archive.open(_safe_path(name), "w", force_zip64=True) as member:  # its size is not yet known
                for part in parts:
                    member.write(part)
                    if len(outlet.pending) >= _CHUNK_BYTES:
                        yield outlet.drain()
            archive.infolist()[-1].external_attr = _ORDINARY_FILE  # or only its owner could read it
    yield outlet.drain()


def _safe_path(name: str) -> str:
    """An S3 key can hold `..` or a backslash, which must not lead out of the folder that it is unpacked in."""
    parts = name.replace("\\", "_").split("/")  # not pathlib, which interns every name
    return "/".join("__" if part == ".." else _shortened(part) for part in parts if part not in {"", "."})


def _shortened(name: str) -> str:
    """A name too long to unpack keeps both its ends, around a digest that tells it from its like."""
    if len(whole := name.encode()) <= _MAX_NAME_BYTES:
        return name
    digest = hashlib.sha256(whole).hexdigest()[:12].encode()
    return b"~".join([whole[:120], digest, whole[-120:]]).decode(errors="ignore")
