"""The card in a model's metadata: all that is needed to feed the model and to read its scores."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

CARD_KEY = "seasift.card"  # its name among the ONNX file's metadata properties
LEARNED_KEY = "seasift.learned_from"
AUDIO_MARK = "audio:"  # leads an entry there that is a recording's identity, and not a file's fingerprint
MAX_CLASSES = 64
MIN_FRAME_S, MAX_FRAME_S = 0.05, 30
DEFAULT = "default"  # in place of a name, it always means the model in the package
CODE_BYTES = 32  # of the code that is stored for each frame
CLASS_NAME = r"^[a-z][a-z0-9_-]{0,39}$"
AMBIENT = "ambient"  # none of the classes
VESSEL = "vessel"  # the one class that is known to need low frequencies, and that hum can pass for
PRIORITY = ("tonal", "clicks", "vessel")  # where a frame may have one label, White et al. give it the first of these


class _Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_by_name=True, serialize_by_alias=True
    )


class ContextCard(_Frozen):
    """A frame's log odds are lowered by a share of how far they stand over the mean of its neighbours'."""

    frames: int = Field(ge=1, le=100, description="On each side.")
    weight: float = Field(gt=0, le=1)
    max_log_odds: float = Field(gt=0, description="The most that is taken off, so that a plain, brief sound stays.")


class HeadCard(_Frozen):
    """A head that reads a frame's code. The graph holds the same, so stored codes score as their audio would."""

    weights: tuple[float, ...] = Field(min_length=CODE_BYTES, max_length=CODE_BYTES)
    bias: float
    adds_to_parent: bool = Field(description="Whether its log odds are added to the parent's for this class.")


class ClassCard(_Frozen):
    """One column of the model's scores."""

    name: str = Field(pattern=CLASS_NAME)
    threshold: float = Field(gt=0, le=1, description="A frame at or over this score is a detection.")
    min_rate_hz: int = Field(ge=1, description="Audio sampled more slowly is no effort for this class.")
    context: ContextCard | None = Field(default=None, exclude_if=lambda context: context is None)
    head: HeadCard | None = Field(default=None, exclude_if=lambda head: head is None)

    @property
    def is_taught(self) -> bool:
        """Whether it is scored from codes alone."""
        return self.head is not None and not self.head.adds_to_parent

    embedding_head: bool = Field(
        default=False,
        exclude_if=lambda has_one: not has_one,
        description="Whether the graph has a head for it that reads the whole embedding.",
    )


class FrontEndCard(_Frozen):
    """The code that makes the model's inputs. Its version changes whenever its output does."""

    name: str
    version: int
    parameters: dict[str, float | str | tuple[float, ...]] = {}


class Card(_Frozen):
    """What a model is, as stored inside its file."""

    name: str = Field(min_length=1, max_length=100)
    description: str = Field(default="", max_length=2000)
    front_end: FrontEndCard
    rate_hz: int = Field(ge=1, le=576_000, description="The model hears nothing above half of this rate.")
    frame_s: float = Field(ge=MIN_FRAME_S, le=MAX_FRAME_S)
    hop_s: float = Field(ge=0.01, le=30)
    exclusive: bool = Field(description="Whether one class in a frame hides the others.")
    gain_sensitive: bool = Field(
        default=False, alias="hears_level", description="Whether the recorder's gain changes its scores."
    )
    classes: tuple[ClassCard, ...] = Field(min_length=1, max_length=MAX_CLASSES)
    parent: str | None = Field(default=None, description="The SHA-256 of the model that it was adapted from.")
    check_scores: tuple[float, ...] = Field(default=(), description="Its scores for the test signal.")

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len(set(self.class_names)) < len(self.classes):
            raise ValueError("two classes have the same name")
        return self

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.classes)

    @property
    def has_embedding_heads(self) -> bool:
        """Whether it was adapted with heads that stored codes cannot stand in for. Earlier cards list no heads."""
        lists_none = self.parent is not None and not any(each.head for each in self.classes)
        return lists_none or any(each.embedding_head for each in self.classes)

    @property
    def caveats(self) -> list[str]:
        """What every output of this model must say."""
        if not self.exclusive or len(self.classes) < 2:
            return []
        first, *others = self.class_names
        hidden = f"{first} hides {' and '.join(others)}" if first in PRIORITY else "one class hides the others"
        hidden = hidden.replace("tonal hides", "whistles (tonal) hide")
        return [f"The model {self.name} gives a frame one class only: {hidden} in it, which then read as absent."]
