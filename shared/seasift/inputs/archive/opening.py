"""Opens a source as the folder or bucket that it is."""

from collections.abc import Sequence

from seasift.inputs.archive.location import confine, is_s3, normalise
from seasift.inputs.archive.sources import Source


def open_source(source: str, roots: Sequence[str] | None) -> Source:
    """`roots` is None for a user's own run, in which symbolic links may lead anywhere."""
    source = normalise(source) if roots is None else confine(source, roots)
    if is_s3(source):
        from seasift.inputs.archive.s3 import S3Source  # boto3 takes a noticeable time to import

        return S3Source(source)
    from seasift.inputs.archive.folder import FolderSource

    return FolderSource(source, None if roots is None else [normalise(root) for root in roots])
