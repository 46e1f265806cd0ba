"""Results and reviews follow their audio to whichever file holds it now, and go only once they are replaced."""

from collections.abc import Collection, Mapping

from sqlalchemy import ColumnElement, bindparam, delete, exists, select, update
from sqlalchemy.orm import Session, aliased

from seasift.archive.records import FileRecord, pair_up, same_audio
from seasift.jobs.stored_files import (
    IS_REVIEWED,
    IS_SCORED,
    change_files,
    read_files,
    rewrite_files,
    start_afresh,
)
from seasift.reviews.verdicts import IS_SUPERSEDED
from seasift.store.database import among
from seasift.store.tables import Analysis, Recording, Review, SampledFrame

_GONE = aliased(Recording)
_SUCCESSOR, _ITS_ANALYSIS = aliased(Recording), aliased(Analysis)


def follow_renames(session: Session, deployment_id: int, unseen: Collection[int]) -> None:
    """After a whole listing. `unseen` are the recordings whose names it lacked."""
    own = Recording.deployment_id == deployment_id
    change_files(session, unseen, missing=True)
    session.connection().execute(
        update(Recording).where(own, Recording.replaced, ~Recording.missing).values(missing=True)
    )
    gone = read_files(session, own & Recording.missing & (Recording.rate_hz.is_not(None) | IS_REVIEWED))
    if not gone:
        return
    of_gone = _GONE.deployment_id == deployment_id, _GONE.missing
    alike: ColumnElement[bool] = Recording.identity.in_(select(_GONE.identity).where(*of_gone))
    if any(each.record.identity is None for each in gone.values()):
        alike |= ~IS_SCORED | Recording.fingerprint.in_(select(_GONE.fingerprint).where(*of_gone))
    present = read_files(session, own & ~Recording.missing & alike)
    pairs = pair_up(
        {id_: each.record for id_, each in gone.items()},
        {id_: each.record for id_, each in present.items()},
        lambda new_id, old_id: present[new_id].found_at > gone[old_id].found_at,
    )
    kept: dict[int, FileRecord] = {}
    merged, redone = {}, {}
    for old_id, new_id in pairs:
        old, new = gone[old_id], present[new_id]
        if (old.scored or not new.scored) and (record := old.kept_as(new.record)):
            kept[old_id], merged[new_id] = record, old_id
        else:
            redone[old_id] = new_id
    _move_reviews(session, {source: target for source, target in merged.items() if present[source].reviewed} | redone)
    _move_scores(session, {source: target for source, target in merged.items() if present[source].scored})
    session.connection().execute(delete(Recording).where(among(Recording.id)), {"ids": merged})
    rewrite_files(session, kept)
    start_afresh(session, kept)
    # The results that must be redone count until they are, as if the file had been replaced under its new name.
    changes = [{"id": old_id, "found_at": present[new_id].found_at} for new_id, old_id in merged.items()]
    changes += [
        {"id": old_id, "key": present[new_id].record.key, "replaced": True} for old_id, new_id in redone.items()
    ]
    if changes:
        session.execute(update(Recording), changes)


def follow_duplicates(session: Session, deployment_id: int, counted_instead: Mapping[int, str]) -> None:
    """The reviews of a file that has become a duplicate go to the copy that counts, if it holds the same samples."""
    reviewed = read_files(session, among(Recording.id) & IS_REVIEWED, ids=counted_instead) if counted_instead else {}
    moves = {}
    for old_id, old in reviewed.items():
        twins = (Recording.deployment_id == deployment_id) & (Recording.file == counted_instead[old_id])
        for new_id, new in read_files(session, twins & ~Recording.replaced).items():
            if same_audio(old.record, new.record):
                moves[old_id] = new_id
    _move_reviews(session, moves)


def drop_replaced(session: Session, which: ColumnElement[bool], job_id: int | None = None) -> None:
    """Delete the results of replaced recordings where the same job has scored their successors. Reviews stay."""
    replaced = which & Recording.replaced
    if not session.scalar(select(exists().where(replaced))):
        return
    succeeded = exists().where(
        _SUCCESSOR.deployment_id == Recording.deployment_id,
        _SUCCESSOR.key == Recording.key,
        ~_SUCCESSOR.replaced,
        _ITS_ANALYSIS.recording_id == _SUCCESSOR.id,
        _ITS_ANALYSIS.job_id == Analysis.job_id,
        _ITS_ANALYSIS.duration_s.is_not(None),
    )
    outdated = delete(Analysis).where(Analysis.recording_id == Recording.id, replaced)
    outdated = outdated.where(Analysis.duration_s.is_(None) | succeeded.correlate(Recording, Analysis))
    connection = session.connection()
    connection.execute(outdated if job_id is None else outdated.where(Analysis.job_id == job_id))
    # Nobody can listen to the frames that were drawn from it any more.
    is_answered = exists().where(Review.recording_id == Recording.id, Review.first_sample == SampledFrame.first_sample)
    drawn = delete(SampledFrame).where(SampledFrame.recording_id == Recording.id, replaced, Recording.missing)
    connection.execute(drawn.where(IS_SUPERSEDED | ~is_answered.correlate(Recording, SampledFrame)))
    is_analysed = exists().where(Analysis.recording_id == Recording.id)
    connection.execute(delete(Recording).where(replaced, ~is_analysed, ~IS_REVIEWED))


def _move_reviews(session: Session, moves: Mapping[int, int]) -> None:
    """From one recording to another, with the frames that were drawn for review."""
    if rows := [{"source": source, "target": target} for source, target in moves.items()]:
        for table in (Review, SampledFrame):
            moved = update(table).where(table.recording_id == bindparam("source"))
            session.connection().execute(moved.values(recording_id=bindparam("target")), rows)
        stale = update(Analysis).where(among(Analysis.recording_id)).values(derived_revision=None)
        session.connection().execute(stale, {"ids": moves.values()})


def _move_scores(session: Session, moves: Mapping[int, int]) -> None:
    """For the jobs that have not scored the target."""
    if rows := [{"source": source, "target": target} for source, target in moves.items()]:
        connection, of_target = session.connection(), Analysis.recording_id == bindparam("target")
        connection.execute(delete(Analysis).where(of_target, Analysis.duration_s.is_(None)), rows)
        has_own = exists().where(
            _ITS_ANALYSIS.recording_id == bindparam("target"), _ITS_ANALYSIS.job_id == Analysis.job_id
        )
        moved = update(Analysis).where(Analysis.recording_id == bindparam("source"), ~has_own)
        connection.execute(moved.values(recording_id=bindparam("target"), derived_revision=None), rows)
