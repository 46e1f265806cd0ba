"""Rows that are derived from the facts."""

from datetime import datetime

from sqlalchemy import (
    REAL,
    CheckConstraint,
    Index,
)
from sqlalchemy.dialects.postgresql import Range
from sqlalchemy.orm import Mapped, mapped_column

from seasift.store.tables.base import Base, Big, part_of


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

    analysis_id: Mapped[int] = mapped_column(part_of("analyses.id"), primary_key=True)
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

    analysis_id: Mapped[int] = mapped_column(part_of("analyses.id"), primary_key=True)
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

    analysis_id: Mapped[int] = mapped_column(part_of("analyses.id"), primary_key=True)
    class_name: Mapped[str] = mapped_column(primary_key=True)
    start: Mapped[datetime] = mapped_column(primary_key=True)
    end: Mapped[datetime] = mapped_column(primary_key=True)
    job_id: Mapped[int]
