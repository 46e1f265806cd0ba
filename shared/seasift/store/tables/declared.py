"""What users declare: sites, models, deployments and jobs."""

from datetime import datetime
from typing import Any

from sqlalchemy import (
    ForeignKey,
    Index,
    UniqueConstraint,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, mapped_column, relationship

from seasift.schemas.states import Hold
from seasift.store.tables.base import Base, Count, Id, Now, Switch, part_of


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
    deployment_id: Mapped[int] = mapped_column(part_of("deployments.id"))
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
