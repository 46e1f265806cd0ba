"""The names by which people see the classes."""

import re

_TITLES = {"tonal,clicks": "Toothed whales", "tonal": "Whistles and calls", "clicks": "Clicks", "vessel": "Vessels"}
_CLASS = "|".join(_TITLES)
# Only where a sentence names classes: "clicks" and "vessel" are words too, and may be part of a user's own name.
_NAMED = re.compile(
    rf"(?:^|(?<=for )|(?<=of )|(?<=class )|(?<=classes: )|(?<=lacks )|(?<=\()|(?<=[.;] ))"
    rf"(?:{_CLASS})(?:(?:, | and | or )(?:{_CLASS}))*(?=$|[.,:;)](?!\w)| (?:at|in|is|has|was|yet|means|here|already)\b)"
)


def with_class_titles(message: str) -> str:
    """Call the classes in one of the library's messages what the page and the report call them."""
    return _NAMED.sub(lambda names: re.sub(_CLASS, lambda name: f"“{title_of(name[0])}”", names[0]), message)


def title_of(label: str) -> str:
    return _TITLES.get(label, label)
