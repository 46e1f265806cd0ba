"""Stored models as users see them."""

from pydantic import BaseModel, Field

from seasift.schemas.cards import Card
from seasift.schemas.jobs import JobState


class ModelView(BaseModel):
    id: str = Field(description="The start of the file's SHA-256.", examples=["3f9c1b7a52de"])
    name: str
    frame_s: float
    hop_s: float
    thresholds: dict[str, float] = Field(description="Each class, with the threshold that the model ships.")


class ModelDetail(ModelView):
    sha256: str
    card: Card
    notes: list[str]


class NewerDefault(BaseModel):
    """Run it with `POST /deployments/{id}/jobs`, then switch with `PATCH`, each with `{"model": "default"}`."""

    model: str = Field(examples=["3f9c1b7a52de"])
    name: str
    job: int | None = Field(description="Its job on this deployment. Null until it is run.")
    state: JobState | None = Field(description="Of that job. The switch needs `done`.")
    notes: list[str] = Field(description="What a switch would leave behind.")
