"""The schema: what users declare, the facts read from audio, the ledger of work, derived rows, and reviews."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Self

from sqlalchemy import (
    REAL,
    BigInteger,
    CheckConstraint,
    Computed,
    DateTime,
    Double,
    Enum,
    ForeignKey,
    Index,
    MetaData,
    Text,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB, TSTZMULTIRANGE, Range
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from seasift.schemas.states import FileState, Hold, Queue, Verdict

Id = Annotated[int, mapped_column(primary_key=True)]
Big = Annotated[int, mapped_column(BigInteger)]
Count = Annotated[int, mapped_column(server_default="0")]
Flags = Annotated[list[str], mapped_column(server_default="{}")]
Switch = Annotated[bool, mapped_column(server_default="false")]
Now = Annotated[datetime, mapped_column(server_default=func.now())]


def _enum(values: type[StrEnum], name: str) -> Enum:
    return Enum(values, name=name, values_callable=lambda members: [member.value for member in members])


def _part_of(target: str) -> ForeignKey:
    return ForeignKey(target, ondelete="CASCADE")


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "fk": "%(table_name)s_%(column_0_name)s_fkey",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
            "ix": "%(table_name)s_by_%(column_0_name)s",
            "ck": "%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        datetime: DateTime(timezone=True),
        list[str]: ARRAY(Text),
        list[int]: ARRAY(BigInteger),
        list[float]: ARRAY(Double),
        dict[str, Any]: JSONB,
        dict[str, float]: JSONB,
        list[Range[datetime]]: TSTZMULTIRANGE,
        Hold: _enum(Hold, "hold"),
        FileState: _enum(FileState, "file_state"),
        Verdict: _enum(Verdict, "verdict"),
        Queue: _enum(Queue, "queue"),
    }


# What users declare


class Site(Base):
    __tablename__ = "sites"

    id: Mapped[Id]
    name: Mapped[str]
    key: Mapped[str] = mapped_column(unique=True)  # the name without its letter case


class StoredModel(Base):
    __tablename__ = "models"

    id: Mapped[Id]
    sha256: Mapped[str] = mapped_column(unique=True)
    card: Mapped[dict[str, Any]]
    onnx: Mapped[bytes] = mapped_column(deferred=True)


class StoredProjection(Base):
    """It never changes, since stored codes rest on it. A model shares it with all that are adapted from it."""

    __tablename__ = "projections"

    id: Mapped[Id]
    original_sha256: Mapped[str] = mapped_column(unique=True)  # a card's `parent`, or else the model's own
    values: Mapped[bytes | None]  # as `Projection.to_bytes` gives them; null for a model with no embedding


class Deployment(Base):
    __tablename__ = "deployments"
    __table_args__ = (UniqueConstraint("site_id", "source"),)

    id: Mapped[Id]
    site_id: Mapped[int] = mapped_column(ForeignKey("sites.id"))
    source: Mapped[str]
    roots: Mapped[list[str] | None]  # what links may not leave; null for a user's own command
    settings: Mapped[dict[str, Any]]  # a DeploymentSettings
    revision: Mapped[int] = mapped_column(server_default="1")  # rises with each change of settings
    applied_revision: Mapped[Count]  # the one that the derived rows follow
    applied_settings: Mapped[dict[str, Any] | None]  # as they were at that revision
    derive_again: Mapped[Switch]  # set by a migration: its derived rows come from an earlier method
    problem: Mapped[str | None]  # why the last scan refused it
    longest_s: Mapped[float | None]  # of its recordings from first sample to last, to bound a search by time

    site: Mapped[Site] = relationship(lazy="joined", innerjoin=True)
    jobs: Mapped[list["Job"]] = relationship(back_populates="deployment", cascade="all", passive_deletes=True)

    @property
    def current_job(self) -> "Job | None":
        return next((job for job in self.jobs if job.current), None)

    @property
    def is_up_to_date(self) -> bool:
        """Whether the derived rows follow the settings as they now are."""
        return self.revision == self.applied_revision


class Job(Base):
    """One model over one channel of one deployment. Its state is worked out from the ledger."""

    __tablename__ = "jobs"
    __table_args__ = (
        UniqueConstraint("deployment_id", "model_id", "channel", "gain_db"),
        Index("jobs_one_current", "deployment_id", unique=True, postgresql_where=text("current")),
    )

    id: Mapped[Id]
    deployment_id: Mapped[int] = mapped_column(_part_of("deployments.id"))
    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"))
    channel: Mapped[int]  # from 1; 0 is the mean of all
    gain_db: Mapped[float] = mapped_column(server_default="0")  # before the model; 0 for one that level cannot sway
    thresholds: Mapped[dict[str, float]]
    applied_thresholds: Mapped[dict[str, float] | None]  # as they were at the deployment's applied revision
    earlier_thresholds: Mapped[dict[str, list[float]]] = mapped_column(JSONB, server_default="{}")  # latest first
    current: Mapped[bool]  # queries read this job unless they name a model
    takes_new_files: Mapped[bool]  # false once the user has switched away from it
    lacks_files: Mapped[Switch]  # that came after that
    projection_id: Mapped[int | None] = mapped_column(ForeignKey("projections.id"))  # null while it stores no codes
    fetches_codes: Mapped[Switch]  # a user has asked for the codes of files that were analysed without them
    hold: Mapped[Hold | None]
    waiting: Mapped[str | None]  # what is out of order
    retry_at: Mapped[datetime | None]
    posted_at: Mapped[Now]

    deployment: Mapped[Deployment] = relationship(lazy="joined", innerjoin=True, back_populates="jobs")
    model: Mapped[StoredModel] = relationship(lazy="joined", innerjoin=True)


# Facts


class Recording(Base):
    """Audio, and the file that holds it now or held it last."""

    __tablename__ = "recordings"
    __table_args__ = (
        Index("recordings_by_key", "deployment_id", "key", unique=True, postgresql_where=text("NOT replaced")),
        Index("recordings_replaced", "deployment_id", "key", postgresql_where=text("replaced")),
        Index("recordings_by_identity", "identity", postgresql_where=text("identity IS NOT NULL")),
        Index("recordings_without_identity", "fingerprint", postgresql_where=text("identity IS NULL")),
        Index("recordings_by_time", "deployment_id", "sorts_at", "id"),
        Index("recordings_missing", "deployment_id", postgresql_where=text("missing")),
        Index("recordings_by_rate", "deployment_id", "rate_hz"),
    )

    id: Mapped[Id]
    deployment_id: Mapped[int] = mapped_column(_part_of("deployments.id"))
    key: Mapped[bytes]  # the exact name, which need not be valid text
    file: Mapped[str]  # the name as it is shown
    version: Mapped[str]  # of the audio file
    survey_version: Mapped[str]  # of the file together with its recorder's log
    size_bytes: Mapped[Big]
    rate_hz: Mapped[int | None]
    channels: Mapped[int | None]
    encoding: Mapped[str | None]
    duration_s: Mapped[float | None]  # of its audio, by the header
    stamp: Mapped[datetime | None]  # the start that the recorder wrote in its log or header
    stamp_origin: Mapped[str | None]
    serial: Mapped[str | None]
    n_samples: Mapped[int | None] = mapped_column(BigInteger)  # in the file, whatever its log says
    identity: Mapped[str | None]  # of its opening samples; see audio.identity
    sketch: Mapped[bytes | None]
    spots: Mapped[str | None]
    md5: Mapped[str | None]
    fingerprint: Mapped[str | None]  # of its size and first bytes, for matching a recording that has no identity
    flags: Mapped[Flags]
    problem: Mapped[str | None]  # why it cannot be read
    unsupported: Mapped[str | None]  # why it is not tried
    found_at: Mapped[Now]  # when the listing began that first had it under this name
    missing: Mapped[Switch]
    replaced: Mapped[Switch]  # another recording has its name; its results count until that one's are committed
    analyse_again: Mapped[Switch]  # a user has asked for that

    # Derived from the facts above and the deployment's settings.
    start: Mapped[datetime | None]
    start_origin: Mapped[str | None]
    name_difference_s: Mapped[float | None]
    left_out: Mapped[str | None]
    stray: Mapped[Switch]  # dated far from the deployment's other files
    sorts_at: Mapped[datetime] = mapped_column(
        Computed("COALESCE(start, '9999-01-01 00:00:00+00'::timestamp with time zone)", persisted=True)
    )


class StoredSegment(Base):
    __tablename__ = "segments"

    recording_id: Mapped[int] = mapped_column(_part_of("recordings.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    first_sample: Mapped[Big]
    n_samples: Mapped[int | None] = mapped_column(BigInteger)
    offset_s: Mapped[float]  # clock time since the recording's start


class SegmentFact(Base):
    """An analyser's row for one segment."""

    __abstract__ = True

    segment: Mapped[int] = mapped_column(primary_key=True, sort_order=1)
    n_samples: Mapped[Big]  # as decoded, which may be fewer than the header promised
    version: Mapped[int] = mapped_column(server_default="1")  # of the method

    @classmethod
    def tables(cls) -> list[type[Self]]:
        """The schema's tables of this kind."""
        mappers = (each for each in cls.registry.mappers if each.local_table in cls.metadata.tables.values())
        return [each.class_ for each in mappers if issubclass(each.class_, cls)]


class AnalysisFact(SegmentFact):
    """It depends on the job's model."""

    __abstract__ = True

    analysis_id: Mapped[int] = mapped_column(_part_of("analyses.id"), primary_key=True)


class RecordingFact(SegmentFact):
    """It depends on the audio alone, so all jobs on that channel share it."""

    __abstract__ = True

    recording_id: Mapped[int] = mapped_column(_part_of("recordings.id"), primary_key=True)
    channel: Mapped[int] = mapped_column(primary_key=True)


class FrameScores(AnalysisFact):
    __tablename__ = "frame_scores"

    scores: Mapped[bytes]  # (frames, classes) little-endian float32; NaN is no effort
    probes: Mapped[bytes]  # records of acoustics.results.PROBE, as store.facts packs them
    dead_pieces: Mapped[list[int]] = mapped_column(server_default="{}")  # of the levels: those with a dead sensor


class SoundLevels(RecordingFact):
    __tablename__ = "sound_levels"
    __table_args__ = (Index("sound_levels_to_note", "recording_id", postgresql_where=text("clipped OR peaks IS NULL")),)

    band_scheme: Mapped[str]
    power: Mapped[bytes]  # (pieces, 1 + bands) little-endian float32, as levels.meter gives them
    peaks: Mapped[bytes | None]  # (pieces, 2), as levels.peaks gives them; null before version 3
    clipped: Mapped[Switch]


class Spectra(RecordingFact):
    __tablename__ = "spectra"

    pieces: Mapped[bytes]  # records of acoustics.spectra.pieces.PIECE
    levels: Mapped[bytes]  # (pieces, millidecade bands), as acoustics.spectra.pieces packs them


class FrameCodes(RecordingFact):
    """The jobs of a model, and of those adapted from it, share these rows."""

    __tablename__ = "frame_codes"

    projection_id: Mapped[int] = mapped_column(ForeignKey("projections.id"), primary_key=True)
    gain_db: Mapped[float] = mapped_column(primary_key=True)
    codes: Mapped[bytes]  # (frames, CODE_BYTES) int8, for the frames of `frame_scores`; zeros where nothing was heard
    probes: Mapped[bytes]  # records of acoustics.results.PROBE_CODE
    true_rate_hz: Mapped[int]  # lower than the recording's where filtering or resampling emptied the top band


# The ledger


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

    deployment_id: Mapped[int] = mapped_column(_part_of("deployments.id"), unique=True)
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

    job_id: Mapped[int] = mapped_column(_part_of("jobs.id"))
    recording_id: Mapped[int] = mapped_column(_part_of("recordings.id"))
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

    site_id: Mapped[int] = mapped_column(_part_of("sites.id"))
    name: Mapped[str | None]
    heads: Mapped[str] = mapped_column(server_default="auto")  # a HeadInput
    roots: Mapped[list[str] | None]  # where the one who asked may read; null for a user's own command
    digest: Mapped[str]  # of what it learns from, to know the same request when it comes again
    starts: Mapped[Count]
    frames: Mapped[int]
    frames_read: Mapped[Count]
    finished_at: Mapped[datetime | None]
    adaptation_id: Mapped[int | None] = mapped_column(_part_of("adaptations.id"))
    error: Mapped[str | None]  # the name of a class in core.errors
    problem: Mapped[str | None]


class Rescoring(Leased):
    """A job whose files are being filled from stored codes. The row goes when that is done, and any switch made."""

    __tablename__ = "rescorings"

    job_id: Mapped[int] = mapped_column(_part_of("jobs.id"), unique=True)
    switch: Mapped[bool]  # the job is to become current
    looked_at: Mapped[Now]  # files that other jobs finish after this get a second look
    after_analysis_id: Mapped[int | None]  # where the next batch begins; null until the job's files are listed
    is_filled: Mapped[Switch]  # codes gave all that they can, and the switch waits for files that need audio


# Derived rows


class Detection(Base):
    __tablename__ = "detections"
    __table_args__ = (
        Index(
            "detections_by_time",
            "job_id",
            "class_name",
            "start",
            "analysis_id",
            "first_sample",
            postgresql_include=["end", "score", "threshold"],
        ),
        Index(
            "detections_by_score",
            "job_id",
            "class_name",
            "score",
            postgresql_include=["start", "end", "analysis_id", "first_sample", "threshold"],
        ),
        Index("detections_by_length", "job_id", "class_name", "n_frames"),  # bounds a search by time
        CheckConstraint('start < "end"', name="has_length"),
    )

    analysis_id: Mapped[int] = mapped_column(_part_of("analyses.id"), primary_key=True)
    class_name: Mapped[str] = mapped_column(primary_key=True)
    first_sample: Mapped[Big] = mapped_column(primary_key=True)
    job_id: Mapped[int]  # repeats the analysis's, so that one index serves a page
    start: Mapped[datetime]
    end: Mapped[datetime]
    n_frames: Mapped[int]
    score: Mapped[float] = mapped_column(REAL)
    threshold: Mapped[float] = mapped_column(REAL)


class Summary(Base):
    """One class in one analysis. A class with no effort there has no row."""

    __tablename__ = "summaries"

    analysis_id: Mapped[int] = mapped_column(_part_of("analyses.id"), primary_key=True)
    class_name: Mapped[str] = mapped_column(primary_key=True)
    effort: Mapped[list[Range[datetime]]]
    effort_s: Mapped[float]
    detected_s: Mapped[float]
    frames: Mapped[int]
    frames_detected: Mapped[int]
    top_score: Mapped[float] = mapped_column(REAL)
    probe_results: Mapped[bytes] = mapped_column("soundings")  # records of masking.floors.PROBE_RESULT


class Confirmation(Base):
    """A span in which a reviewer heard the class, whether or not the model did."""

    __tablename__ = "confirmations"
    __table_args__ = (Index("confirmations_by_time", "job_id", "class_name", "start"),)

    analysis_id: Mapped[int] = mapped_column(_part_of("analyses.id"), primary_key=True)
    class_name: Mapped[str] = mapped_column(primary_key=True)
    start: Mapped[datetime] = mapped_column(primary_key=True)
    end: Mapped[datetime] = mapped_column(primary_key=True)
    job_id: Mapped[int]


# Reviews


class SampleRangeRow(Base):
    """A range of samples of one recording."""

    __abstract__ = True

    recording_id: Mapped[int] = mapped_column(_part_of("recordings.id"), index=True)
    channel: Mapped[int]
    first_sample: Mapped[Big]
    n_samples: Mapped[int]


class Sample(Base):
    """A random draw of a site's frames for one class, stratified by score."""

    __tablename__ = "samples"

    id: Mapped[Id]
    site_id: Mapped[int] = mapped_column(_part_of("sites.id"))
    class_name: Mapped[str]
    job_ids: Mapped[list[int]]
    edges: Mapped[list[float]]  # the scores at which strata meet
    frames: Mapped[list[int]]  # in each stratum, drawn or not
    drawn_at: Mapped[Now]


class SampledFrame(SampleRangeRow):
    __tablename__ = "sampled_frames"

    sample_id: Mapped[int] = mapped_column(_part_of("samples.id"), primary_key=True)
    turn: Mapped[int] = mapped_column(primary_key=True)
    stratum: Mapped[int]
    score: Mapped[float]
    chance: Mapped[float]


class Review(SampleRangeRow):
    """It belongs to the audio, and to no model or job."""

    __tablename__ = "reviews"

    id: Mapped[Id]
    class_name: Mapped[str]
    answer: Mapped[Verdict]
    instead_of: Mapped[str | None]  # the class that was asked about, where the reviewer named this one
    reviewer: Mapped[str]
    reviewed_at: Mapped[Now]
    queue: Mapped[Queue]
    sample_id: Mapped[int | None] = mapped_column(ForeignKey("samples.id", ondelete="SET NULL"), index=True)
    chance: Mapped[float | None]


class Adaptation(Base):
    __tablename__ = "adaptations"

    id: Mapped[Id]
    site_id: Mapped[int] = mapped_column(_part_of("sites.id"))
    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"))
    test: Mapped[dict[str, Any]]  # how it did against its parent
    made_at: Mapped[Now]

    model: Mapped[StoredModel] = relationship(lazy="joined", innerjoin=True)


class Login(Base):
    """A browser's login to the page. Only a hash of its cookie is kept, so a backup lets nobody in."""

    __tablename__ = "logins"

    sha256: Mapped[str] = mapped_column(primary_key=True)
    until: Mapped[datetime]
