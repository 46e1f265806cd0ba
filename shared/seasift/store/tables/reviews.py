"""Reviews, the samples drawn for them, and the models adapted to them."""

from typing import Any

from sqlalchemy import (
    ForeignKey,
)
from sqlalchemy.orm import Mapped, mapped_column, relationship

from seasift.schemas.states import Queue, Verdict
from seasift.store.tables.base import Base, Big, Id, Now, part_of
from seasift.store.tables.declared import StoredModel


class SampleRangeRow(Base):
    """A range of samples of one recording."""

    __abstract__ = True

    recording_id: Mapped[int] = mapped_column(part_of("recordings.id"), index=True)
    channel: Mapped[int]
    first_sample: Mapped[Big]
    n_samples: Mapped[int]


class Sample(Base):
    """A random draw of a site's frames for one class, stratified by score."""

    __tablename__ = "samples"

    id: Mapped[Id]
    site_id: Mapped[int] = mapped_column(part_of("sites.id"))
    class_name: Mapped[str]
    job_ids: Mapped[list[int]]
    edges: Mapped[list[float]]  # the scores at which strata meet
    frames: Mapped[list[int]]  # in each stratum, drawn or not
    drawn_at: Mapped[Now]


class SampledFrame(SampleRangeRow):
    __tablename__ = "sampled_frames"

    sample_id: Mapped[int] = mapped_column(part_of("samples.id"), primary_key=True)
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
    site_id: Mapped[int] = mapped_column(part_of("sites.id"))
    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"))
    test: Mapped[dict[str, Any]]  # how it did against its parent
    made_at: Mapped[Now]

    model: Mapped[StoredModel] = relationship(lazy="joined", innerjoin=True)
