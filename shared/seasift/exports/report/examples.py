"""Spectrograms of a few detections of each class: the best, a typical one, and the weakest."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import func, select

from seasift.acoustics.audio.listening import Spectrogram, spectrogram
from seasift.core.errors import SeasiftError
from seasift.core.spans import from_us
from seasift.exports.clips import clip_of
from seasift.queries.detections import detections_in
from seasift.queries.scope.resolving import Scope
from seasift.queries.scope.series import SiteScope
from seasift.schemas.detections import DetectionQuery, DetectionView
from seasift.store.registry import Roots
from seasift.store.snapshot import Snapshot
from seasift.store.tables import Detection

_RANKS = {"Highest score": 0.0, "Median score": 0.5, "Lowest score": 1.0}
_SHOWN_S = 3
_ROWS, _COLUMNS = 128, 240
_TOP_HZ = {"tonal": 24_000, "vessel": 2000}
_TOP_HZ_OTHERWISE = 48_000


class Example(NamedTuple):
    rank: str
    detection: DetectionView
    spectrogram: Spectrogram | None
    problem: str | None


def examples_of(database: Snapshot, scope: Scope, site: SiteScope, name: str, roots: Roots) -> Iterator[Example]:
    """Yield a class's examples, chosen by rank so that the reader sees all that the threshold lets through."""
    query = DetectionQuery.model_validate({"start": from_us(site.start_us), "end": from_us(site.end_us)})
    in_period = select(Detection.analysis_id, Detection.start).where(
        Detection.job_id.in_([job.id for job in site.jobs]),
        Detection.class_name == name,
        Detection.end > query.start,
        Detection.start < query.end,
    )
    chosen: dict[int, tuple[str, DetectionView]] = {}
    with database() as session:
        count = session.scalars(select(func.count()).select_from(in_period.subquery())).one()
        for rank, share in _RANKS.items() if count else ():
            position = round(share * (count - 1))
            analysis_id, start = session.execute(
                in_period.order_by(Detection.score.desc(), Detection.start).offset(position).limit(1)
            ).one()
            found, _ = detections_in(session, scope, query, [analysis_id])
            in_file = found.items() if found else []
            chosen.setdefault(position, (rank, next(d for d in in_file if (d.class_name, d.start) == (name, start))))
    for rank, detection in chosen.values():
        try:
            clip = clip_of(database, detection, _SHOWN_S, roots)
        except SeasiftError as error:
            yield Example(rank, detection, None, str(error))
        else:
            yield Example(
                rank, detection, spectrogram(clip, _TOP_HZ.get(name, _TOP_HZ_OTHERWISE), _ROWS, _COLUMNS), None
            )
