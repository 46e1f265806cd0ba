"""The ledger of work."""

from datetime import datetime

from sqlalchemy import (
    CheckConstraint,
    Index,
    UniqueConstraint,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, mapped_column

from seasift.schemas.states import FileState
from seasift.store.tables.base import Base, Count, Flags, Id, Now, Switch, part_of


class Leased(Base):
    """Work that one worker holds for a while. Only the latest claim may commit it."""

    __abstract__ = True

    id: Mapped[Id]
    claim: Mapped[Count]
    lease_until: Mapped[datetime | None]
    claimed_at: Mapped[datetime | None]


class Scan(Leased):
    """A deployment that must be listed, or have its settings applied. The row goes when that is done."""

    __tablename__ = "scans"

    deployment_id: Mapped[int] = mapped_column(part_of("deployments.id"), unique=True)
    relist: Mapped[bool]
    requests: Mapped[Count]  # a rise during the scan calls for another
    waiting: Mapped[str | None]


class Analysis(Leased):
    """One recording in one job."""

    __tablename__ = "analyses"
    __table_args__ = (
        UniqueConstraint("recording_id", "job_id"),
        Index("analyses_pending", "job_id", "deferrals", "id", postgresql_where="state = 'pending' OR lacks_facts"),
        Index("analyses_by_state", "job_id", "state"),
        Index("analyses_by_turn", "job_id", "claimed_at"),
        Index("analyses_with_losses", "job_id", postgresql_where=text("lost_s IS NOT NULL")),
        CheckConstraint("(state IN ('failed', 'skipped')) = (problem IS NOT NULL)", name="says_why"),
    )

    job_id: Mapped[int] = mapped_column(part_of("jobs.id"))
    recording_id: Mapped[int] = mapped_column(part_of("recordings.id"))
    state: Mapped[FileState] = mapped_column(server_default=FileState.PENDING.value)
    problem: Mapped[str | None]
    lacks_facts: Mapped[Switch]  # it is done and its results count, but the file must be fetched for other facts
    fetch_problem: Mapped[str | None]  # why the last such fetch failed
    crashes: Mapped[Count]
    deferrals: Mapped[Count]  # sends a file that had to wait to the back of the queue
    finished_at: Mapped[datetime | None]
    duration_s: Mapped[float | None]  # audio decoded; null until it has scores
    flags: Mapped[Flags]
    lost_s: Mapped[dict[str, float] | None] = mapped_column(JSONB(none_as_null=True))  # no effort, by effort.Cause
    derived_revision: Mapped[int | None]
    effort_s: Mapped[float | None]  # derived: seconds scored for any class
    audio_end: Mapped[datetime | None]  # derived: the true time of its last sample


class AdaptationRun(Leased):
    """A request to adapt a site's model. The row stays, to say how it ended."""

    __tablename__ = "adaptation_runs"
    __table_args__ = (
        Index("adaptation_runs_one_pending", "site_id", unique=True, postgresql_where=text("finished_at IS NULL")),
    )

    site_id: Mapped[int] = mapped_column(part_of("sites.id"))
    name: Mapped[str | None]
    heads: Mapped[str] = mapped_column(server_default="auto")  # a HeadInput
    roots: Mapped[list[str] | None]  # where the one who asked may read; null for a user's own command
    digest: Mapped[str]  # of what it learns from, to know the same request when it comes again
    starts: Mapped[Count]
    frames: Mapped[int]
    frames_read: Mapped[Count]
    finished_at: Mapped[datetime | None]
    adaptation_id: Mapped[int | None] = mapped_column(part_of("adaptations.id"))
    error: Mapped[str | None]  # the name of a class in core.errors
    problem: Mapped[str | None]


class Rescoring(Leased):
    """A job whose files are being filled from stored codes. The row goes when that is done, and any switch made."""

    __tablename__ = "rescorings"

    job_id: Mapped[int] = mapped_column(part_of("jobs.id"), unique=True)
    switch: Mapped[bool]  # the job is to become current
    looked_at: Mapped[Now]  # files that other jobs finish after this get a second look
    after_analysis_id: Mapped[int | None]  # where the next batch begins; null until the job's files are listed
    is_filled: Mapped[Switch]  # codes gave all that they can, and the switch waits for files that need audio
