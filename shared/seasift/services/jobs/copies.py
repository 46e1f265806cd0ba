"""Keep a site from counting one recording in two of its deployments."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import ARRAY, ColumnElement, FromClause, column, exists, func, literal, select
from sqlalchemy.orm import Session, aliased

from seasift.acoustics.audio.identity import PLAIN
from seasift.core.errors import ConflictError, InvalidInputError
from seasift.inputs.archive.records import FileRecord
from seasift.schemas.deployments import DeploymentSettings
from seasift.store.registry import applied_settings_of, settings_of
from seasift.store.stored_files import IS_SCORED
from seasift.store.tables import Analysis, Deployment, Recording, Site

# The file in which one stay ends and the next begins belongs to both.
_MAX_SHARED_FILES = 1

_TWIN = aliased(Recording)
_COMPARED = ("id", "start", "file", "identity", "fingerprint", "md5", "spots")


def refuse_copies(session: Session, deployment: Deployment) -> None:
    """Of two deployments with the same recordings, the one whose files were dated first keeps them."""
    if found := _find_copies(session, deployment, ~Recording.missing & ~IS_SCORED):
        raise InvalidInputError(explain_copies(*found))


def explain_copies(other: Deployment, n_shared: int) -> str:
    return (
        f"{n_shared:,} of these files are already in deployment {other.id} of this site ({other.source}), and "
        "would be counted twice. If they were moved or copied here, give that deployment this source instead, "
        f"which keeps its results: `seasift deployments change {other.id} --source ...`, or PATCH it. "
        f"If only these belong here, take them out of its source, run it again, and change it with "
        "--forget-missing, which hands their reviews over. Or give the two in-water periods that do not "
        "overlap."
    )


def find_listed_copies(
    session: Session, listed: Sequence[tuple[FileRecord, datetime]], own_id: int | None, settings: DeploymentSettings
) -> list[tuple[Deployment, int]]:
    """The deployments of any site that have these files too, by the same rule. They need not be stored."""
    rows = [
        (number, start, record.file, record.identity, record.fingerprint, record.md5, record.spots)
        for number, (record, start) in enumerate(listed)
    ]
    others = Deployment.id.is_distinct_from(own_id)
    if not rows or not session.scalar(select(exists().where(others))):
        return []
    columns = [column(name, getattr(Recording, name).type) for name in _COMPARED]
    arrays = (literal(list(values), ARRAY(each.type)) for each, *values in zip(columns, *rows, strict=True))
    files = func.unnest(*arrays).table_valued(*columns).render_derived()
    scored = exists().where(
        Recording.deployment_id == own_id, Recording.file == files.c.file, IS_SCORED
    )  # by any model
    return list(_sharing(session, select(files).where(~scored).subquery(), others, settings))


def refuse_copies_on_arrival(session: Session, deployment: Deployment) -> None:
    """A deployment that comes from another site brings results, which a scan would not question."""
    if found := _find_copies(session, deployment, ~Recording.missing | IS_SCORED):
        other, n_shared = found
        raise ConflictError(
            f"{n_shared:,} of its files are already in deployment {other.id} of {other.site.name}, and would be "
            "counted twice, so it was not moved. Delete one of the two, or give them in-water periods that do not "
            "overlap."
        )


def _find_copies(session: Session, deployment: Deployment, which: ColumnElement[bool]) -> tuple[Deployment, int] | None:
    """Another deployment of its site that has these files too, and how many of them."""
    candidates = (
        (Recording.deployment_id == deployment.id) & Recording.start.is_not(None) & Recording.left_out.is_(None) & which
    )
    if not session.scalar(select(exists().where(candidates))):
        return None
    # Held to the end of the scan, so that of two at once the second sees the first one's files.
    session.execute(select(Site.id).filter_by(id=deployment.site_id).with_for_update(key_share=True))
    files = select(*(getattr(Recording, name) for name in _COMPARED)).where(candidates).subquery()
    others = (Deployment.site_id == deployment.site_id) & (Deployment.id != deployment.id)
    return next(_sharing(session, files, others, settings_of(deployment)), None)


def _sharing(
    session: Session, files: FromClause, others: ColumnElement[bool], settings: DeploymentSettings
) -> Iterator[tuple[Deployment, int]]:
    same_samples = (_TWIN.identity == files.c.identity) & ~files.c.identity.startswith(PLAIN)
    same_bytes = _TWIN.identity.is_(None) & (_TWIN.fingerprint == files.c.fingerprint)
    shared = Counter[int]()
    for alike in (same_samples, same_bytes):
        shared.update(_count_shared(session, files, others, alike))
    for other_id, n_shared in shared.most_common():
        other = session.get_one(Deployment, other_id)
        if n_shared > _MAX_SHARED_FILES and _in_water_together(settings, applied_settings_of(other)):
            yield other, n_shared


def _count_shared(
    session: Session, files: FromClause, others: ColumnElement[bool], alike: ColumnElement[bool]
) -> dict[int, int]:
    """By the other deployment's id."""
    stems = [func.lower(func.regexp_replace(each, r"^.*/|\.[^./]*$", "", "g")) for each in (files.c.file, _TWIN.file)]
    is_scored = exists().where(Analysis.recording_id == _TWIN.id, Analysis.duration_s.is_not(None))
    shared = (
        select(_TWIN.deployment_id, func.count(files.c.id.distinct()))
        .join_from(files, _TWIN, alike)
        .join(Deployment, Deployment.id == _TWIN.deployment_id)
        .where(others, _TWIN.start.is_not(None), _TWIN.left_out.is_(None))
        .where(is_scored | (Deployment.problem.is_(None) & ~_TWIN.missing))
        .where((_TWIN.start == files.c.start) | (stems[0] == stems[1]))
        .where(func.coalesce(_TWIN.md5 == files.c.md5, _TWIN.spots == files.c.spots, True))
        .group_by(_TWIN.deployment_id)
    )
    return dict(session.execute(shared).all())


def _in_water_together(*both: DeploymentSettings) -> bool:
    starts = [each.in_water_start for each in both if each.in_water_start]
    ends = [each.in_water_end for each in both if each.in_water_end]
    return not starts or not ends or max(starts) < min(ends)
