"""A mark is one row of a label file. A vocabulary turns its name into what it says of each class."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from seasift.core.errors import InvalidInputError
from seasift.inputs.tables.cells import fold, shown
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
    """What label names mean: each the class that it spells, unless the user maps it to something else."""

    def __init__(self, classes: Sequence[str], pairs: Sequence[str], *, new_classes: bool) -> None:
        """Each pair is `NAME=CLASS`, `NAME=CLASS|CLASS` for any of several, or a bare `CLASS`."""
        self._meanings = {name: name for name in (*classes, *_NOT_CLASSES)}
        self._given: set[str] = set()
        for pair in pairs:
            name, _, meaning = pair.rpartition("=") if "=" in pair else (pair, "", pair)
            members = by_priority(set(_OR.split(fold(meaning))))
            meaning = "|".join(members)
            is_new_class = new_classes and re.fullmatch(CLASS_NAME, meaning)
            if len(members) == 1 and meaning not in (*classes, *_NOT_CLASSES) and not is_new_class:
                new = ", or a new class's name in letters, digits, - and _" if new_classes else ""
                choices = ", ".join((*classes, *_NOT_CLASSES))
                raise InvalidInputError(f"--label {shown(pair)}: after the = put one of {choices}{new}.")
            if fold(name) in self._given and self._meanings[fold(name)] != meaning:
                raise InvalidInputError(
                    f"--label gives {shown(name)} two meanings. Keep one, or for either write NAME=CLASS|CLASS."
                )
            self._meanings |= {fold(name): meaning}
            self._meanings.setdefault(meaning, meaning)
            self._given.add(fold(name))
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
        return self.explicit_meaning(name) or self._usual.get(_spellings(name)[-1])

    def explicit_meaning(self, name: str) -> str | None:
        """As `meaning`, without the usual meanings of names that the user did not map."""
        return next(filter(None, map(self._meanings.get, _spellings(name))), None)

    def is_given(self, name: str) -> bool:
        return not self._given.isdisjoint(_spellings(name))

    def target(self, name: str) -> Target:
        """The classes that a name means, if any."""
        return tuple(each for each in (self.meaning(name) or "").split("|") if each in self.classes)

    def require_known(self, marks: Iterable[Mark]) -> None:
        """Refuse names with no meaning: passing one over would turn its sounds into false absences."""
        counts = Counter(fold(name) for mark in marks for name in mark.verdicts if not self.meaning(name))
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
        """The mark with verdicts by class, in place of the user's names."""
        targets = {self.target(name) for name, verdict in mark.verdicts.items() if verdict == PRESENT} - {()}
        return replace(mark, verdicts=self._class_verdicts(mark, sought), targets=frozenset(targets))

    def _class_verdicts(self, mark: Mark, sought: Collection[str | None]) -> dict[str, float]:
        """The mark's verdict on each class. A class of which it says nothing is left out."""
        by_class: dict[str, float] = {}
        for name, verdict in mark.verdicts.items():
            meaning, target = self.meaning(name), self.target(name)
            if len(target) == 1:
                by_class[target[0]] = _stronger(verdict, by_class.get(target[0], ABSENT))
            elif target:
                # "One of these is there" leaves each of them open, but for those with a column of their own.
                for each in (each for each in target if each not in map(fold, mark.verdicts)):
                    by_class[each] = _stronger(ABSENT if verdict == ABSENT else DOUBTFUL, by_class.get(each, ABSENT))
            elif meaning in {AMBIENT, UNKNOWN} and verdict != ABSENT:
                of_all = ABSENT if (meaning, verdict) == (AMBIENT, PRESENT) else DOUBTFUL
                by_class = dict.fromkeys(self.classes, of_all) | by_class
        if mark.extent == Extent.CLIP and PRESENT in by_class.values():
            # Whoever sorts clips by the paper's priority files a whistle with clicks under whistles.
            first = next(iter(by_class))
            hidden = PRIORITY[PRIORITY.index(first) :] if first in PRIORITY else ()
            by_class = {name: ABSENT for name in self.classes if name in sought and name not in hidden} | by_class
        return by_class


def by_priority(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (PRIORITY.index(name) if name in PRIORITY else len(PRIORITY), name))


def _stronger(one: float, other: float) -> float:
    """Of two columns for one class, presence in either counts."""
    return max(one, other, key=lambda verdict: 0.5 if math.isnan(verdict) else verdict)


def _spellings(name: str) -> tuple[str, str]:
    """`Killer whale` also answers to `killer_whale`."""
    return fold(name), re.sub("[ -]", "_", fold(name))
