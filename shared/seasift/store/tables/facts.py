"""The facts read from audio."""

from datetime import datetime
from typing import Self

from sqlalchemy import (
    BigInteger,
    Computed,
    ForeignKey,
    Index,
    text,
)
from sqlalchemy.orm import Mapped, mapped_column

from seasift.store.tables.base import Base, Big, Flags, Id, Now, Switch, part_of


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
    deployment_id: Mapped[int] = mapped_column(part_of("deployments.id"))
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

    recording_id: Mapped[int] = mapped_column(part_of("recordings.id"), primary_key=True)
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

    analysis_id: Mapped[int] = mapped_column(part_of("analyses.id"), primary_key=True)


class RecordingFact(SegmentFact):
    """It depends on the audio alone, so all jobs on that channel share it."""

    __abstract__ = True

    recording_id: Mapped[int] = mapped_column(part_of("recordings.id"), primary_key=True)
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
