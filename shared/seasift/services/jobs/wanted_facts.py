"""Which facts each file lacks, so that it is fetched for just those."""

from collections import defaultdict

from sqlalchemy import ColumnElement, func, or_, select, update
from sqlalchemy.orm import Session

from seasift.acoustics.analyser import Analyser
from seasift.acoustics.file_pass import ANALYSERS
from seasift.acoustics.results import CODES_TABLE, SCORES_TABLE, Row
from seasift.schemas.states import FileState
from seasift.store.facts import fact_key, fact_table, has_facts
from seasift.store.registry import settings_of
from seasift.store.tables import Analysis, Job, Recording, RecordingFact


def mark_lacking(session: Session, job: Job, *among: ColumnElement[bool]) -> None:
    """Queue the finished files that lack a fact. Only the current job fetches any, so that no two fetch the same."""
    facts = {each.writes for each in _analysers(job)}
    lacks = or_(*(~has_facts(fact.table, fact.oldest_version, job) for fact in facts))
    lacks &= (Analysis.state == FileState.DONE) & ~Recording.missing & ~Recording.replaced & job.current
    files = update(Analysis).where(Analysis.job_id == job.id, Analysis.recording_id == Recording.id, *among)
    session.connection().execute(files.where(Analysis.lacks_facts != lacks).values(lacks_facts=lacks))


def plan_pass(session: Session, job: Job, analysis: Analysis) -> tuple[set[str], dict[int, dict[str, Row]]]:
    """The tables for which to work out rows, and the stored rows that their analysers need, by segment and table."""
    analysers, connection = _analysers(job), session.connection()
    wanted, reusable = set(), set()
    for fact in {each.writes for each in analysers}:
        table, key = fact_table(fact.table), fact_key(fact.table, analysis, job)
        version = connection.scalar(select(func.min(table.version)).filter_by(**key)) or 0
        is_shared = issubclass(table, RecordingFact)
        # A recording's facts are brought up to date whenever its file is read. Scores are not: that changes findings.
        if version < (fact.version if is_shared else fact.oldest_version):
            wanted.add(fact.table)
        elif is_shared:
            reusable.add(fact.table)
    if job.projection_id and SCORES_TABLE in wanted:  # beside the scores, codes cost next to nothing
        wanted.add(CODES_TABLE)
    stored = defaultdict[int, dict[str, Row]](dict)
    for name in reusable & {needed.writes.table for each in analysers for needed in each.needs}:
        rows = select(fact_table(name)).filter_by(**fact_key(name, analysis, job))
        for row in connection.execute(rows).mappings():
            stored[row["segment"]][name] = dict(row)
    return wanted, dict(stored)


def _analysers(job: Job) -> list[type[Analyser]]:
    """Those for which a file is fetched. Codes take a run of the model, so a user must have asked for them."""
    settings = settings_of(job.deployment)
    switched_on = [each for each in ANALYSERS if each.writes.is_switched_on(settings)]
    return [
        each for each in switched_on if each.writes.table != CODES_TABLE or (job.projection_id and job.fetches_codes)
    ]
