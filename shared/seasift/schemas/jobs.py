"""A job and its progress, as users see them."""

from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field

from seasift.core.units import duration
from seasift.schemas.deployments import Channel

_POLL_S = 0.2
# Counting a big job's files takes time that the workers could use.
_POLL_S_PER_FILE = 1e-4


class JobState(StrEnum):
    SCANNING = "scanning"  # listing and dating files, or applying changed settings
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    FAILED = "failed"  # refused as a whole, or not one file could be analysed
    CANCELLED = "cancelled"


class FileCounts(BaseModel):
    total: int
    done: int
    failed: int
    skipped: int
    pending: int


class JobView(BaseModel):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "id": 1,
                    "state": "running",
                    "site": "Tolsta",
                    "deployment": 1,
                    "source": "s3://compass/tolsta/2019-03/",
                    "model": "3f9c1b7a52de",
                    "channel": 1,
                    "gain_db": 0.0,
                    "files": {"total": 744, "done": 310, "failed": 1, "skipped": 0, "pending": 433},
                    "analysed_since_posted": 310,
                    "speed": 1200.0,
                    "time_left_s": 433.0,
                    "posted_at": "2026-01-05T09:30:00Z",
                }
            ]
        }
    )

    id: int
    state: JobState
    site: str
    deployment: int
    source: str
    model: str
    channel: Channel
    gain_db: float = Field(description="Added to what the model hears; 0 for one that does not depend on level.")
    files: FileCounts
    analysed_since_posted: int = Field(description="Files scored since the job was last posted or resumed.")
    speed: float | None = Field(description="Seconds of audio a second, over all workers.")
    time_left_s: float | None
    waiting: str | None = Field(None, description="What is out of order. The job goes on when that is mended.")
    problem: str | None = Field(None, description="Why the job failed.")
    posted_at: datetime

    @property
    def is_active(self) -> bool:
        return self.state in {JobState.SCANNING, JobState.RUNNING}

    @property
    def pace(self) -> str:
        """The words after the count of files on a progress bar."""
        if self.waiting:
            return "(waiting)"
        if self.state == JobState.SCANNING:
            return "(scanning)"
        left = f", {duration(self.time_left_s)} left" if self.time_left_s else ""
        return f"at {self.speed:,.0f} times real time{left}" if self.speed else ""

    @property
    def poll_after_s(self) -> float:
        """How long a progress bar waits before it asks again."""
        return _POLL_S + min(self.files.total * _POLL_S_PER_FILE, 2)
