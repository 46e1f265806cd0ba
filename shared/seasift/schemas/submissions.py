"""Asking for a submission. What one needs is optional here, so that all that is missing can be named at once."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from seasift.core.bins import Bin
from seasift.core.fields import Name, one_line
from seasift.schemas.description import Sentence
from seasift.schemas.filters import as_list
from seasift.schemas.presence import PresenceFilters

_BEFORE_A_PAIR = re.compile(r",(?=[^,=]*=)")  # another comma is part of a value, as in "Delphinidae Gray, 1821"


def _hour_or_day(kind: Bin) -> Bin:
    if kind not in {Bin.HOUR, Bin.DAY}:
        raise ValueError("must be day or hour")
    return kind


def _checked_pairs(given: list[str]) -> list[str]:
    pairs = [pair.partition("=") for each in given for pair in _BEFORE_A_PAIR.split(each.strip(" ,"))]
    if not all(name.strip() and value.strip() for name, _, value in pairs):
        raise ValueError("must be written as CLASS=VALUE")
    names = [name.strip().casefold() for name, _, _ in pairs]
    if len(set(names)) < len(names):
        raise ValueError("names a class twice")
    return [f"{name}={' '.join(value.split())}" for name, (_, _, value) in zip(names, pairs, strict=True)]


ClassValues = Annotated[
    list[Annotated[str, Field(max_length=4000), AfterValidator(one_line)]],
    Field(max_length=100),
    BeforeValidator(as_list),
    AfterValidator(_checked_pairs),
]


def by_class(pairs: list[str]) -> dict[str, str]:
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


class SubmissionQuery(PresenceFilters):
    bin: Annotated[Bin, AfterValidator(_hour_or_day)] = Field(Bin.DAY, description="day or hour.")
    min_effort: float = Field(
        0.5, ge=0, le=1, description="An absence needs this share of the effort that the duty cycle gives a whole bin."
    )


class ParsQuery(SubmissionQuery):
    sound_source: ClassValues = Field(
        [], description="NOAA's code for each class to submit, such as tonal=UNDO. Other classes are left out."
    )
    call_type: ClassValues = Field(
        [], description="Such as clicks=OD_CLICK_IMP. For UNDO the defaults are tonal=OD_WHIS, clicks=OD_CLICK_MIX."
    )
    detector: Name | None = Field(None, description="The detector code that NOAA has told you to use.")
    analysis_organisation: Name | None = Field(
        None, description="NOAA's code for whoever did the analysis. By default the deployment's organisation code."
    )
    protocol: Sentence | None = Field(
        None, description="A reference to your protocol. By default the rules and thresholds, in words."
    )


class DarwinCoreQuery(SubmissionQuery):
    taxon: ClassValues = Field(
        [], description="The scientific name for each class to submit, such as tonal=Delphinidae."
    )
    taxon_id: ClassValues = Field([], description="Its number in WoRMS (AphiaID), as CLASS=NUMBER. OBIS recommends it.")
    title: Sentence | None = Field(None, description="The dataset's title. By default it names the project.")
    abstract: Annotated[str, Field(max_length=4000), AfterValidator(one_line)] | None = Field(
        None, description="By default a sentence on the taxa, sites and dates."
    )
    citation: Sentence | None = Field(None, description="How to cite it. By default the organisation, year and title.")
