"""List a deployment's source and store what its headers say. Nothing that an answer shows is removed here."""

import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from seasift.core.errors import MissingSourceError, UnavailableError
from seasift.inputs.archive.opening import open_source
from seasift.inputs.archive.records import OUT_OF_REACH, FileRecord, key_to_bytes, same_audio
from seasift.inputs.archive.survey import SurveyedFile, no_recordings, survey
from seasift.services.jobs.lease import Lease
from seasift.store.database import Database, in_ids, lock_results
from seasift.store.ledger import update_claimed
from seasift.store.stored_files import add_files, read_files, reset_analyses, rewrite_files, update_files
from seasift.store.tables import Deployment, Recording

_BATCH_FILES = 500
_BATCH_S = 2
_PAGE_FILES = 2000


class _Listed(NamedTuple):
    """A file as the last scan listed it."""

    id: int
    version: str
    survey_version: str
    missing: bool


def relist(database: Database, lease: Lease, deployment: Deployment) -> list[int]:
    """List the source and store its new and changed files. Returns the recordings whose names it no longer has."""
    with database.begin() as session:
        began_at = session.scalars(select(func.now())).one()
        uncompressed = exists().where(
            Recording.deployment_id == deployment.id, Recording.md5.is_(None), Recording.spots.is_not(None)
        )
        has_uncompressed = bool(session.scalar(select(uncompressed)))
    # Stored files are read just ahead of the listing and dropped as it meets them, so few are held at once.
    pages = _listed_pages(database, deployment.id)
    unseen = next(pages, {})
    had_files, read_to = bool(unseen), max(unseen, default=b"")

    def known(key: str, version: str) -> bool:
        nonlocal read_to
        while key_to_bytes(key) > read_to and (page := next(pages, None)):
            unseen.update(page)
            read_to = max(page)
        listed = unseen.get(key_to_bytes(key))
        return listed is not None and listed.survey_version == version and not listed.missing

    def is_there(found: SurveyedFile) -> bool:
        """A file that was there, and now cannot even be looked at, is missing rather than changed."""
        listed = unseen.get(key_to_bytes(found.entry.key))
        return bool(found.entry.version) or not (listed and listed.version)

    n_files = 0
    try:
        source = open_source(deployment.source, deployment.roots)
        for batch in _batches(survey(source, known, lease.check, spot_check_all=has_uncompressed), lease):
            n_files += len(batch)
            pairs = [(found, unseen.pop(key_to_bytes(found.entry.key), None)) for found in filter(is_there, batch)]
            with database.begin() as session:
                lock_results(session, deployment.id)
                update_claimed(session, lease.claim, waiting=None)
                _store(session, deployment.id, [pair for pair in pairs if not pair[0].known], began_at)
        if not n_files:
            raise no_recordings(deployment.source)
    except MissingSourceError as error:
        if had_files:
            raise UnavailableError(f"{error} It held recordings before: is the drive plugged in?") from error
        raise
    for page in pages:
        unseen.update(page)
    return [listed.id for listed in unseen.values() if not listed.missing]


def _listed_pages(database: Database, deployment_id: int) -> Iterator[dict[bytes, _Listed]]:
    columns = [getattr(Recording, field) for field in _Listed._fields]
    files = select(Recording.key, *columns).where(Recording.deployment_id == deployment_id, ~Recording.replaced)
    last = b""
    while True:
        with database.begin() as session:
            rows = session.execute(files.where(Recording.key > last).order_by(Recording.key).limit(_PAGE_FILES)).all()
        if not rows:
            return
        last = rows[-1].key
        yield {key: _Listed(*fields) for key, *fields in rows}


def _batches(files: Iterable[SurveyedFile], lease: Lease) -> Iterator[list[SurveyedFile]]:
    batch, due_s = [], time.monotonic() + _BATCH_S
    for found in files:
        lease.check()
        batch.append(found)
        if len(batch) >= _BATCH_FILES or time.monotonic() > due_s:
            yield batch
            batch, due_s = [], time.monotonic() + _BATCH_S
    if batch:
        yield batch


def _store(
    session: Session, deployment_id: int, files: list[tuple[SurveyedFile, _Listed | None]], at: datetime
) -> None:
    """Write new and changed files. A recording with results or reviews is never overwritten by other audio."""
    ids = [listed.id for _, listed in files if listed]
    stored = read_files(session, in_ids(Recording.id), ids=ids) if ids else {}
    added, replaced, changed, other_audio = [], [], [], []
    rewritten = {}
    for found, listed in files:
        new = FileRecord.of(found)
        if listed is None or (old := stored.get(listed.id)) is None:
            added.append(new)
            continue
        is_same = same_audio(old.record, new)
        if is_same and (kept := old.reusable_record(new)):
            rewritten[listed.id] = kept
        elif found.out_of_reach and old.record.rate_hz:
            rewritten[listed.id] = _out_of_reach(old.record, new)
        elif old.scored or old.reviewed:
            replaced.append(listed.id)
            added.append(new)
            continue
        else:
            rewritten[listed.id] = new
            if not is_same:
                other_audio.append(listed.id)
        now = rewritten[listed.id]
        if (now.version, now.identity, now.segments) != (old.record.version, old.record.identity, old.record.segments):
            changed.append(listed.id)
    update_files(session, replaced, replaced=True)
    add_files(session, deployment_id, added, at)
    rewrite_files(session, rewritten)
    update_files(session, other_audio, found_at=at)
    reset_analyses(session, changed)


def _out_of_reach(old: FileRecord, new: FileRecord) -> FileRecord:
    """Nothing says that its audio has changed, and every later scan looks again."""
    flags = list(dict.fromkeys([*old.flags, OUT_OF_REACH]))
    return old._replace(version=new.version, survey_version=new.survey_version, size_bytes=new.size_bytes, flags=flags)
