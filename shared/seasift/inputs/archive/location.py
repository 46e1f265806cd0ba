"""One spelling for each source, and which sources may be read."""

import os
import re
from collections.abc import Sequence

from seasift.core.errors import ForbiddenError, InvalidInputError
from seasift.core.text import printable

S3_SCHEME = "s3://"
GS_SCHEME = "gs://"  # Google Cloud Storage, which is read through its S3-compatible interface
MAX_SOURCE_BYTES = 1024  # S3's own limit on a key

_BUCKET_SCHEMES = (S3_SCHEME, GS_SCHEME)
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")
_BUCKET = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{1,253}[A-Za-z0-9]")
_HOST = re.compile(r"[\d.]+\.\d+|.*\.(amazonaws|googleapis)\.com", re.IGNORECASE)
_QUERY = re.compile(r"\?[\w-]+=")


def normalise(source: str) -> str:
    """An absolute folder with its links resolved, or `s3://bucket/prefix/` (or `gs://`) with its final slash."""
    # The messages do not repeat the source, which may hold a password.
    if not source.strip():
        raise InvalidInputError("The source is empty. Give a folder or s3://bucket/prefix/.")
    _check_text(source)
    if source.lstrip().lower().startswith(_BUCKET_SCHEMES):
        return _normalise_s3(source.strip())
    if _SCHEME.match(source.lstrip()):
        raise InvalidInputError(
            "A source is a folder, s3://bucket/prefix/ or gs://bucket/prefix/. "
            "For another S3 server, set AWS_ENDPOINT_URL."
        )
    folder = os.path.realpath(os.path.expanduser(source))  # noqa: PTH111 - Path's raises for an unknown user
    _check_text(folder)
    return folder


def is_s3(source: str) -> bool:
    """Whether it is read by S3's protocol, as Google's buckets are too."""
    return source.startswith(_BUCKET_SCHEMES)


def split_bucket(source: str) -> tuple[str, str, str]:
    """The scheme with its slashes, the bucket and the prefix."""
    scheme, slashes, path = source.partition("://")
    bucket, _, prefix = path.partition("/")
    return scheme.lower() + slashes, bucket, prefix


def contains(outer: str, inner: str) -> bool:
    """Whether the normalised source `inner` is `outer` or lies within it."""
    return (inner + "/").startswith(outer if outer.endswith("/") else outer + "/")


def confine(source: str, roots: Sequence[str]) -> str:
    """Normalise a source that comes from a request, and refuse it unless it lies within a root."""
    normal = normalise(source)
    if not roots:
        raise ForbiddenError(
            "No source may be read: list the folders and buckets to allow in SEASIFT_ROOTS (or --root)."
        )
    if not is_s3(normal) and not source.startswith("/"):
        raise ForbiddenError("Give the folder's absolute path, under one of SEASIFT_ROOTS.")
    if not any(contains(normalise(root), normal) for root in roots):
        # As it was given: its resolved form would tell the caller where links lead.
        raise ForbiddenError(f"{source} is outside the folders and buckets in SEASIFT_ROOTS (or --root).")
    return normal


def _check_text(source: str) -> None:
    if printable(source) != source:
        raise InvalidInputError("The source holds a control character or a byte that is not UTF-8.")
    if len(source.encode()) > MAX_SOURCE_BYTES:
        raise InvalidInputError(f"The source is longer than the limit of {MAX_SOURCE_BYTES} bytes.")


def _normalise_s3(source: str) -> str:
    scheme, bucket, prefix = split_bucket(source)
    if not _BUCKET.fullmatch(bucket) or _HOST.fullmatch(bucket) or _QUERY.search(prefix):
        raise InvalidInputError(
            f"Write the source as {scheme}bucket/prefix/, with no host, port, query or credentials: "
            f"those come from the {'GS' if scheme == GS_SCHEME else 'AWS'}_* settings."
        )
    prefix = prefix.rstrip("/")
    if {".", ".."} & set(re.split(r"[/\\]", prefix)):
        raise InvalidInputError("An S3 prefix cannot have . or .. as one of its parts.")
    return f"{scheme}{bucket}/{prefix}/" if prefix else f"{scheme}{bucket}/"
