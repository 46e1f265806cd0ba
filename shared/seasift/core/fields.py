"""Types for what users type into requests and queries, and plain messages for their mistakes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

YEARS = range(1900, 2200)


def one_line(text: str) -> str:
    if any(unicodedata.category(character) in {"Cc", "Cs"} for character in text):
        raise ValueError("must not hold control characters")
    return text


def _instant(value: object) -> datetime:
    if isinstance(value, str):
        # An unescaped + in a URL arrives as a space.
        text = re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)", "+", value.strip().upper())
        try:
            value = datetime.fromisoformat(text)
        except ValueError:
            value = None
    if not isinstance(value, datetime) or value.year not in YEARS:
        raise ValueError("must be an ISO 8601 time between 1900 and 2199, such as 2019-03-01T00:00:00Z")
    if value.tzinfo is None:
        raise ValueError(f"has no time zone; for UTC write {value.isoformat()}Z")
    return value.astimezone(UTC)


def without_blanks(given: Any) -> Any:
    """Drop empty fields, which a form sends too."""
    return {name: value for name, value in given.items() if value != ""} if isinstance(given, Mapping) else given


def split_at_commas(value: object) -> object:
    parts = [value] if isinstance(value, str) else value
    if isinstance(parts, list) and all(isinstance(part, str) for part in parts):
        return [name.strip() for part in parts for name in part.split(",") if name.strip()]
    return value


Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(one_line)]
Instant = Annotated[datetime, BeforeValidator(_instant)]


class Input(BaseModel):
    """The base of all requests and queries. It refuses unknown fields, since ignoring one could change an answer."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_fields(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        if isinstance(given, Mapping) and (unknown := [name for name in given if name not in known]):
            raise ValueError(f"Unknown {unknown[0]!r:.80}. Known: {', '.join(known)}.")
        return given


def explain_faults(faults: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's list of errors as one line. It never repeats a value, which could be a secret."""
    lines = []
    for fault in faults:
        field_path = ".".join(str(part) for part in fault["loc"] if part not in {"body", "query", "path"})
        message = fault["msg"].removeprefix("Value error, ")
        lines.append(f"{field_path}: {message}" if field_path else message)
    return "; ".join(lines)
