"""Detections as WAV clips, cut from the archive by ranged reads."""

import io
import json
import tempfile
from collections.abc import Generator, Iterator

from sqlalchemy import func, select

from seasift.acoustics.audio.clips import Clip
from seasift.core.errors import BadFileError, FileChangedError
from seasift.exports.columns import text_row
from seasift.exports.csv_file import write_csv
from seasift.exports.tables import open_table
from seasift.exports.zip_file import MAX_MEMBERS, Member, check_member_count, zipped
from seasift.inputs.archive.opening import open_source
from seasift.queries.answers import ANSWERS
from seasift.queries.scope.resolving import analysed_files, resolve
from seasift.schemas.deployments import channel_number
from seasift.schemas.detections import DetectionView
from seasift.schemas.exports import ClipQuery
from seasift.services.excerpts import excerpt
from seasift.store.registry import Roots, checked_source
from seasift.store.snapshot import Snapshot
from seasift.store.tables import Analysis, Detection, Recording


def clip_of(database: Snapshot, detection: DetectionView, max_s: float, roots: Roots) -> Clip:
    duration_s, channel = min(detection.duration_s, max_s), channel_number(detection.channel)
    return excerpt(
        database, detection.recording, roots, offset_s=detection.offset_s, duration_s=duration_s, channel=channel
    )


def export_clips(database: Snapshot, query: ClipQuery, roots: Roots) -> Iterator[bytes]:
    """A zip with a folder for each class. `clips.csv` lists every detection, with its clip or why it has none."""
    table = open_table(database, ANSWERS["detections"], query)
    check_member_count(_count_detections(database, query), "detections")
    for deployment in table.about["deployments"]:
        open_source(checked_source(deployment["source"], roots), roots).check()

    def members() -> Generator[Member]:
        yield "about.json", [json.dumps(table.about, indent=2).encode()]
        with io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8-sig", newline="") as index:
            write_csv(index, ["clip", "clip_s", "cut", "problem", *table.columns], [])
            for detection in (item for page in table.pages for item in page.items):
                name = f"{detection.class_name}/{detection.start:%Y%m%dT%H%M%S.%f}Z_{detection.id}.wav"
                try:
                    clip = clip_of(database, detection, query.max_s, roots)
                    yield name, [clip.as_wav()]
                    clip_s = round(len(clip.samples) / clip.rate_hz, 6)
                    cells: list[object] = [name, clip_s, detection.duration_s > query.max_s, None]
                except (BadFileError, FileChangedError) as error:
                    cells = [None, None, None, str(error)]
                write_csv(index, None, [[*cells, *text_row(detection).values()]])
            index.seek(0)
            yield "clips.csv", index.buffer

    return zipped(members())


def _count_detections(database: Snapshot, query: ClipQuery) -> int:
    """Stops counting just past the limit."""
    with database() as session:
        scope = resolve(session, query)
        matching = (
            select(Detection.analysis_id)
            .join(Analysis)
            .join(Recording)
            .where(*analysed_files(session, scope, query, query.file), Detection.class_name.in_(scope.classes))
            .where(Detection.end > (query.start or Detection.start), Detection.start < (query.end or Detection.end))
            .where(Detection.score >= func.float4(query.min_score or 0.0))
        )
        return session.scalars(select(func.count()).select_from(matching.limit(MAX_MEMBERS + 1).subquery())).one()
