"""Turn the values that a notebook holds into the text that the schemas check."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from seasift.client.backend import Parameters
from seasift.core.errors import InvalidInputError

Names = str | Iterable[str]
Moment = str | date  # a day, or a time with its zone; a datetime is a date too

_LISTS = {"site", "class", "statistic", "like", "unlike"}


def plain(value: Any) -> Any:
    """Return Python's own value for one of numpy's or Arrow's."""
    if isinstance(value, pa.Scalar):
        return value.as_py()
    return value.item() if isinstance(value, np.number | np.str_) else value


def as_parameters(arguments: Mapping[str, object]) -> Parameters:
    """Return a method's arguments under the API's names, without those that are None."""
    parameters: Parameters = {}
    for argument, given in arguments.items():
        name, value = argument.removesuffix("_"), plain(given)
        if value is None:
            continue
        texts = [_text(each) for each in value] if _is_several(value) else [_text(value)]
        # The API reads a blank as no filter, so a selection that came out empty would answer for everything.
        if not texts or not all(text.strip() for text in texts):
            raise InvalidInputError(f"{argument} is empty. Give it a value, or leave it out.")
        if len(texts) > 1 and name not in _LISTS:
            raise InvalidInputError(f"{argument} takes one value. Ask once for each.")
        parameters[name] = texts[0] if len(texts) == 1 else texts
    return parameters


def _is_several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _text(given: object) -> str:
    value = plain(given)
    return value.isoformat() if isinstance(value, date) else "" if value is None else str(value)


def checked_id(given: object, of: str) -> int:
    value = plain(given)
    if not isinstance(value, int) or not 1 <= value < 2**31:
        raise InvalidInputError(f"{value!r:.80} is not the id of a {of}, which is a whole number from 1.")
    return value
