"""A mark is one row of a label file. A vocabulary turns its name into what it says of each class."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from seasift.core.errors import InvalidInputError
from seasift.inputs.tables.cells import shown
from seasift.schemas.cards import AMBIENT, CLASS_NAME, PRIORITY

PRESENT, ABSENT, DOUBTFUL = 1.0, 0.0, math.nan
UNKNOWN, IGNORE = "unknown", "ignore"
_NOT_CLASSES = (AMBIENT, UNKNOWN, IGNORE)
_OR = re.compile(r" ?[|,+] ?| or ")
_USUAL_MEANINGS = {"toothed_whale": "tonal|clicks"}

Target = tuple[str, ...]  # classes, in order of priority, of which any one will do


class Extent(Enum):
    SOUND = auto()  # drawn around one sound
    INTERVAL = auto()  # labels a span of time as a whole, as a frame's label does
    CLIP = auto()  # a whole file, sorted into one class's folder
    LISTED_CLIP = auto()  # a whole file, as a row of a table; it leaves open the classes that it does not name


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
    targets: frozenset[Target] = frozenset()  # what it says is there, once its names have their meanings


class Vocabulary:
    """A name means the class that it spells, unless the user maps it to others, or to ambient, unknown or ignore."""

    def __init__(self, classes: Sequence[str], pairs: Sequence[str], *, new_classes: bool) -> None:
        """Each pair is `NAME=CLASS`, `NAME=CLASS|CLASS` for any of several, or a bare `CLASS`."""
        self._meanings = {name: name for name in (*classes, *_NOT_CLASSES)}
        self._given: set[str] = set()
        for pair in pairs:
            name, _, meaning = pair.rpartition("=") if "=" in pair else (pair, "", pair)
            members = by_priority(set(_OR.split(_key(meaning))))
            meaning = "|".join(members)
            is_new_class = new_classes and re.fullmatch(CLASS_NAME, meaning)
            if len(members) == 1 and meaning not in (*classes, *_NOT_CLASSES) and not is_new_class:
                new = ", or a new class's name in letters, digits, - and _" if new_classes else ""
                choices = ", ".join((*classes, *_NOT_CLASSES))
                raise InvalidInputError(f"--label {shown(pair)}: after the = put one of {choices}{new}.")
            if _key(name) in self._given and self._meanings[_key(name)] != meaning:
                raise InvalidInputError(
                    f"--label gives {shown(name)} two meanings. Keep one, or for either write NAME=CLASS|CLASS."
                )
            self._meanings |= {_key(name): meaning}
            self._meanings.setdefault(meaning, meaning)
            self._given.add(_key(name))
        several = {meaning for meaning in self._meanings.values() if "|" in meaning}
        self.classes = by_priority({*classes, *self._meanings.values()} - {*_NOT_CLASSES, *several})
        # A misspelt class among several would never be detected, and only lower the figures.
        if strange := [name for meaning in sorted(several) for name in meaning.split("|") if name not in self.classes]:
            raise InvalidInputError(
                f"--label: {shown(strange[0])} is not a class. For any of several, choose among "
                f'{", ".join(self.classes)}, as in --label "dolphin=tonal|clicks".'
            )
        self._usual = {
            name: meaning for name, meaning in _USUAL_MEANINGS.items() if set(meaning.split("|")) <= set(self.classes)
        }

    def meaning(self, name: str) -> str | None:
        """A class, several joined by |, ambient, unknown or ignore."""
        return self.stated_meaning(name) or self._usual.get(_spellings(name)[-1])

    def stated_meaning(self, name: str) -> str | None:
        """Without the usual meanings of names that the user did not map."""
        return next(filter(None, map(self._meanings.get, _spellings(name))), None)

    def is_given(self, name: str) -> bool:
        return not self._given.isdisjoint(_spellings(name))

    def target(self, name: str) -> Target:
        """Empty for a name that means no class."""
        return tuple(each for each in (self.meaning(name) or "").split("|") if each in self.classes)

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
                f"{', '.join(self.classes)}, a new class's name, any of several (as in tonal|clicks), {AMBIENT} "
                f"(none of them), {UNKNOWN} (leave that time out) or {IGNORE}."
            )

    def interpreted(self, mark: Mark, sought: Collection[str | None]) -> Mark:
        """With verdicts by class, in place of the user's names."""
        targets = {self.target(name) for name, verdict in mark.verdicts.items() if verdict == PRESENT} - {()}
        return replace(mark, verdicts=self._says(mark, sought), targets=frozenset(targets))

    def _says(self, mark: Mark, sought: Collection[str | None]) -> dict[str, float]:
        """By class. A class of which it says nothing is left out."""
        says: dict[str, float] = {}
        for name, verdict in mark.verdicts.items():
            meaning, target = self.meaning(name), self.target(name)
            if len(target) == 1:
                says[target[0]] = _stronger(verdict, says.get(target[0], ABSENT))
            elif target:
                # "One of these is there" leaves each of them open, but for those with a column of their own.
                for each in (each for each in target if each not in map(_key, mark.verdicts)):
                    says[each] = _stronger(ABSENT if verdict == ABSENT else DOUBTFUL, says.get(each, ABSENT))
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


def _stronger(one: float, other: float) -> float:
    """Of two columns for one class, presence in either counts."""
    return max(one, other, key=lambda verdict: 0.5 if math.isnan(verdict) else verdict)


def _spellings(name: str) -> tuple[str, str]:
    """`Killer whale` also answers to `killer_whale`."""
    return _key(name), re.sub("[ -]", "_", _key(name))


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
