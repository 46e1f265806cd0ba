"""Detections as WAV clips, cut from the archive by ranged reads."""

import io
import json
import tempfile
from collections.abc import Iterator

from seasift.acoustics.audio.clips import Clip
from seasift.core.errors import BadFileError, FileChangedError
from seasift.exports.columns import text_row
from seasift.exports.csv_file import write_csv
from seasift.exports.streams import chunks_of
from seasift.exports.tables import open_table
from seasift.exports.zip_file import Member, zipped
from seasift.inputs.archive.opening import open_source
from seasift.queries.answers import ANSWERS
from seasift.schemas.deployments import channel_number
from seasift.schemas.detections import DetectionView
from seasift.schemas.exports import ClipQuery
from seasift.services.excerpts import excerpt
from seasift.store.registry import Roots, checked_source
from seasift.store.snapshot import Snapshot


def clip_of(database: Snapshot, detection: DetectionView, max_s: float, roots: Roots) -> Clip:
    duration_s, channel = min(detection.duration_s, max_s), channel_number(detection.channel)
    return excerpt(
        database, detection.recording, roots, offset_s=detection.offset_s, duration_s=duration_s, channel=channel
    )


def export_clips(database: Snapshot, query: ClipQuery, roots: Roots) -> Iterator[bytes]:
    """A zip with a folder for each class. `clips.csv` lists every detection, with its clip or why it has none."""
    table = open_table(database, ANSWERS["detections"], query)
    for deployment in table.about["deployments"]:
        open_source(checked_source(deployment["source"], roots), roots).check()

    def members() -> Iterator[Member]:
        yield "about.json", [json.dumps(table.about, indent=2).encode()]
        with io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8-sig", newline="") as index:
            write_csv(index, ["clip", "problem", *table.columns], [])
            for detection in (item for page in table.pages for item in page.items):
                name = f"{detection.class_name}/{detection.start:%Y%m%dT%H%M%S.%f}Z_{detection.id}.wav"
                try:
                    yield name, [clip_of(database, detection, query.max_s, roots).as_wav()]
                    cells = [name, None]
                except (BadFileError, FileChangedError) as error:
                    cells = [None, str(error)]
                write_csv(index, None, [[*cells, *text_row(detection).values()]])
            index.flush()
            yield "clips.csv", chunks_of(index.buffer)

    return zipped(members())
