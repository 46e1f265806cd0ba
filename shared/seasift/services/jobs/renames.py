"""Results and reviews follow their audio to whichever file holds it now, and go only once they are replaced."""

from collections.abc import Collection, Mapping

from sqlalchemy import ColumnElement, bindparam, delete, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from seasift.inputs.archive.records import (
    FileRecord,
    is_converted,
    may_succeed,
    pair_up,
    same_audio,
    stem_of,
    with_times_of,
)
from seasift.schemas.states import FileState
from seasift.store.database import in_ids, lock_results
from seasift.store.facts import move_facts
from seasift.store.stored_files import (
    IS_REVIEWED,
    IS_SCORED,
    StoredFile,
    read_files,
    reset_analyses,
    rewrite_files,
    update_files,
)
from seasift.store.tables import Analysis, Deployment, Recording, Review, SampledFrame

_IS_SAMPLED = exists().where(SampledFrame.recording_id == Recording.id).correlate(Recording)
_GONE = aliased(Recording)
_SUCCESSOR, _ITS_ANALYSIS = aliased(Recording), aliased(Analysis)


def follow_renames(session: Session, deployment_id: int, unseen: Collection[int]) -> None:
    """Pair missing recordings with the files that hold their audio. `unseen` are those that a whole listing lacked."""
    in_deployment = Recording.deployment_id == deployment_id
    update_files(session, unseen, missing=True)
    displaced = update(Recording).where(in_deployment, Recording.replaced, ~Recording.missing)
    session.connection().execute(displaced.values(missing=True))
    # Those with something to lose choose first. Then the copies that went with them are cleared away.
    _follow(session, deployment_id, IS_SCORED | IS_REVIEWED | _IS_SAMPLED)
    _follow(session, deployment_id, Recording.rate_hz.is_not(None))
    _replace_by_namesakes(session, deployment_id)
    _drop_deleted_problems(session, deployment_id)


def _drop_deleted_problems(session: Session, deployment_id: int) -> None:
    """Forget the missing files that had failed or been left out, since deleting one is how a user is rid of it.

    A sound file that went before it was read is kept, as its loss may be news.
    """
    has_failed = exists().where(Analysis.recording_id == Recording.id, Analysis.state == FileState.FAILED)
    session.connection().execute(
        delete(Recording)
        .where(Recording.deployment_id == deployment_id, Recording.missing, ~IS_SCORED, ~IS_REVIEWED, ~_IS_SAMPLED)
        .where(Recording.problem.is_not(None) | Recording.left_out.is_not(None) | has_failed)
    )


def hand_over_reviews(session: Session, deployment: Deployment) -> set[int]:
    """Move its missing recordings' reviews to the same audio in its site. Returns the deployments that took any."""
    gone = read_files(session, (Recording.deployment_id == deployment.id) & Recording.missing & IS_REVIEWED)
    others = select(Deployment.id).where(Deployment.site_id == deployment.site_id, Deployment.id != deployment.id)
    alike = Recording.identity.in_({each.record.identity for each in gone.values()})
    present = read_files(session, Recording.deployment_id.in_(others) & ~Recording.missing & alike)
    moves = dict(pair_up(_records(gone), _records(present), lambda *_: True))
    takers = set(session.scalars(select(Recording.deployment_id).where(Recording.id.in_(moves.values()))))
    for taker in sorted(takers):
        lock_results(session, taker)
    _move_reviews(session, moves)
    return takers


def _follow(session: Session, deployment_id: int, which: ColumnElement[bool]) -> None:
    in_deployment = Recording.deployment_id == deployment_id
    if not (gone := read_files(session, in_deployment & Recording.missing & which)):
        return
    of_gone = _GONE.deployment_id == deployment_id, _GONE.missing
    alike: ColumnElement[bool] = Recording.identity.in_(select(_GONE.identity).where(*of_gone))
    if any(each.record.identity is None for each in gone.values()):
        alike |= ~IS_SCORED | Recording.fingerprint.in_(select(_GONE.fingerprint).where(*of_gone))
    present = read_files(session, in_deployment & ~Recording.missing & alike)
    pairs = pair_up(
        _records(gone), _records(present), lambda new_id, old_id: present[new_id].found_at > gone[old_id].found_at
    )
    kept: dict[int, FileRecord] = {}
    merged, redone = {}, {}
    for old_id, new_id in pairs:
        old, new = gone[old_id], present[new_id]
        if (old.scored or not new.scored) and (record := old.reusable_record(new.record)):
            kept[old_id], merged[new_id] = record, old_id
        else:
            redone[old_id] = new_id
            if not new.scored and (timed := with_times_of(old.record, new.record)) != new.record:
                kept[new_id] = timed
    _move_reviews(session, merged | redone)
    _move_scores(session, {source: target for source, target in merged.items() if present[source].scored})
    session.connection().execute(delete(Recording).where(in_ids(Recording.id)), {"ids": merged})
    rewrite_files(session, kept)
    reset_analyses(session, kept)
    if merged:
        session.execute(
            update(Recording), [{"id": old, "found_at": present[new].found_at} for new, old in merged.items()]
        )
    _replace(session, {old_id: present[new_id].record.key for old_id, new_id in redone.items()})


def _replace_by_namesakes(session: Session, deployment_id: int) -> None:
    """Replace each missing file by a later namesake in another format, as other audio under its name would."""
    in_deployment = Recording.deployment_id == deployment_id
    is_present = in_deployment & ~Recording.missing & Recording.rate_hz.is_not(None)
    last_found_at = select(func.max(Recording.found_at)).where(is_present).correlate(None).scalar_subquery()
    replaceable = Recording.missing & ~Recording.replaced & IS_SCORED & (Recording.found_at < last_found_at)
    if not (gone := read_files(session, in_deployment & replaceable)):
        return
    stems = {stem_of(each.record.key) for each in gone.values()}
    names = session.execute(select(Recording.id, Recording.key).where(is_present))
    present = read_files(session, in_ids(Recording.id), ids=[id_ for id_, key in names if stem_of(key) in stems])
    by_path = {each.record.key.rpartition(b".")[0]: id_ for id_, each in present.items()}
    by_stem = {stem_of(each.record.key): id_ for id_, each in present.items()}
    keys, moves = {}, {}
    for old_id, old in gone.items():
        new_id = by_path.get(old.record.key.rpartition(b".")[0], by_stem.get(stem_of(old.record.key)))
        if new_id and present[new_id].found_at > old.found_at and may_succeed(old.record, present[new_id].record):
            keys[old_id] = present[new_id].record.key
            if is_converted(old.record, present[new_id].record):
                moves[old_id] = new_id
    _move_reviews(session, moves)
    _replace(session, keys)


def _replace(session: Session, keys: Mapping[int, bytes]) -> None:
    """Mark recordings as replaced. Their results count until the files with these keys have been scored."""
    if keys:
        session.execute(update(Recording), [{"id": id_, "key": key, "replaced": True} for id_, key in keys.items()])


def _records(files: Mapping[int, StoredFile]) -> dict[int, FileRecord]:
    return {id_: each.record for id_, each in files.items()}


def follow_duplicates(session: Session, deployment_id: int, counted_instead: Mapping[int, str]) -> None:
    """The reviews of a file that has become a duplicate go to the copy that counts, if it holds the same samples."""
    reviewed = read_files(session, in_ids(Recording.id) & IS_REVIEWED, ids=counted_instead) if counted_instead else {}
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
    is_analysed = exists().where(Analysis.recording_id == Recording.id)
    connection.execute(delete(Recording).where(replaced, ~is_analysed, ~IS_REVIEWED, ~_IS_SAMPLED))


def _move_reviews(session: Session, moves: Mapping[int, int]) -> None:
    """Move reviews from one recording to another, with the frames that were drawn for review."""
    with_reviews = select(Recording.id).where(in_ids(Recording.id), IS_REVIEWED | _IS_SAMPLED)
    sources = session.scalars(with_reviews, {"ids": moves}).all() if moves else []
    if rows := [{"source": source, "target": moves[source]} for source in sources]:
        for table in (Review, SampledFrame):
            moved = update(table).where(table.recording_id == bindparam("source"))
            session.connection().execute(moved.values(recording_id=bindparam("target")), rows)
        stale = update(Analysis).where(in_ids(Analysis.recording_id)).values(derived_revision=None)
        session.connection().execute(stale, {"ids": [row["target"] for row in rows]})


def _move_scores(session: Session, moves: Mapping[int, int]) -> None:
    """Move scores from one recording to another, for the jobs that have not scored the target."""
    if rows := [{"source": source, "target": target} for source, target in moves.items()]:
        connection, of_target = session.connection(), Analysis.recording_id == bindparam("target")
        connection.execute(delete(Analysis).where(of_target, Analysis.duration_s.is_(None)), rows)
        has_analysis = exists().where(
            _ITS_ANALYSIS.recording_id == bindparam("target"), _ITS_ANALYSIS.job_id == Analysis.job_id
        )
        moved = update(Analysis).where(Analysis.recording_id == bindparam("source"), ~has_analysis)
        connection.execute(moved.values(recording_id=bindparam("target"), derived_revision=None), rows)
        move_facts(session, moves)
