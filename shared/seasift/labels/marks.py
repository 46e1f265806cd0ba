"""A mark is one row of a label file. A vocabulary turns its name into what it says of each class."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from seasift.errors import InvalidInputError
from seasift.models.card import AMBIENT, CLASS_NAME, PRIORITY
from seasift.tables.cells import shown

PRESENT, ABSENT, DOUBTFUL = 1.0, 0.0, math.nan
UNKNOWN, IGNORE = "unknown", "ignore"
_NOT_CLASSES = (AMBIENT, UNKNOWN, IGNORE)


class Extent(Enum):
    SOUND = auto()  # drawn around one sound
    STRETCH = auto()  # speaks of a stretch as a whole, as a frame's label does
    CLIP = auto()  # a whole file, sorted into one class's folder


@dataclass(frozen=True)
class Mark:
    origin: str  # "Row 7 of calls.csv"
    path: Path
    start_s: float
    end_s: float  # infinite for the end of the file
    verdicts: Mapping[str, float]  # by the user's own names
    extent: Extent = Extent.SOUND
    band_hz: tuple[float, float] | None = None
    channel: int | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # the row's other cells, such as site or weather


class Vocabulary:
    """A name means the class that it spells, unless the user maps it to another, or to ambient, unknown or ignore."""

    def __init__(self, classes: Sequence[str], pairs: Sequence[str], *, new_classes: bool) -> None:
        """Each pair is `NAME=CLASS`, or a bare `CLASS`."""
        self._meanings = {name: name for name in (*classes, *_NOT_CLASSES)}
        for pair in pairs:
            name, _, meaning = pair.rpartition("=") if "=" in pair else (pair, "", pair)
            meaning = _key(meaning)
            if meaning not in (*classes, *_NOT_CLASSES) and not (new_classes and re.fullmatch(CLASS_NAME, meaning)):
                new = ", or a new class's name in letters, digits, - and _" if new_classes else ""
                choices = ", ".join((*classes, *_NOT_CLASSES))
                raise InvalidInputError(f"--label {shown(pair)}: after the = put one of {choices}{new}.")
            self._meanings |= {_key(name): meaning}
            self._meanings.setdefault(meaning, meaning)
        self.classes = by_priority({*classes, *self._meanings.values()} - set(_NOT_CLASSES))

    def meaning(self, name: str) -> str | None:
        return self._meanings.get(_key(name))

    def require_known(self, marks: Iterable[Mark]) -> None:
        """A name that was passed over would turn its sounds into false absences."""
        counts = Counter(_key(name) for mark in marks for name in mark.verdicts if not self.meaning(name))
        if set(counts) == {""}:
            raise InvalidInputError(
                "The labels have no names. Give their column with --label-column or, if all are of one class, "
                "say which, as in --label =tonal."
            )
        if counts:
            listed = ", ".join(f"{shown(name)} ({count:,})" for name, count in counts.most_common(30))
            raise InvalidInputError(
                f'These labels name no class: {listed}. Say what each means with --label "NAME=CLASS", where CLASS is '
                f"{', '.join(self.classes)}, a new class's name, {AMBIENT} (none of them), {UNKNOWN} (leave that "
                f"time out) or {IGNORE}."
            )

    def says(self, mark: Mark, sought: Collection[str | None]) -> dict[str, float]:
        """By class. A class of which it says nothing is left out."""
        says: dict[str, float] = {}
        for name, verdict in mark.verdicts.items():
            meaning = self.meaning(name)
            if meaning in self.classes:
                # Of two columns for one class, presence in either counts.
                says[meaning] = max(verdict, says.get(meaning, ABSENT), key=lambda v: 0.5 if math.isnan(v) else v)
            elif meaning in {AMBIENT, UNKNOWN} and verdict != ABSENT:
                says = (
                    dict.fromkeys(self.classes, ABSENT if (meaning, verdict) == (AMBIENT, PRESENT) else DOUBTFUL) | says
                )
        if mark.extent == Extent.CLIP and PRESENT in says.values():
            # Whoever sorts clips by the paper's priority files a whistle with clicks under whistles.
            own = next(iter(says))
            hidden = PRIORITY[PRIORITY.index(own) :] if own in PRIORITY else ()
            says = {name: ABSENT for name in self.classes if name in sought and name not in hidden} | says
        return says


def by_priority(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (PRIORITY.index(name) if name in PRIORITY else len(PRIORITY), name))


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
