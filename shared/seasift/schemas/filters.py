"""What most questions can be narrowed by, and what most rows begin with."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from seasift.core.fields import Input, Name, one_line, split_at_commas, without_blanks
from seasift.core.text import printable
from seasift.schemas.paging import PageQuery, RowId
from seasift.schemas.periods import PeriodQuery

SITES_HELP = "One site or several: repeat it, or use commas. All sites if left out."
MAX_SITES = 100  # named in one question


def as_list(given: object) -> object:
    """A form sends its empty fields too."""
    names = [given] if isinstance(given, str) else [] if given is None else given
    return [name for name in names if name != ""] if isinstance(names, list) else names


SiteNames = Annotated[
    list[Annotated[str, Field(min_length=1, max_length=4000), AfterValidator(one_line)]],
    Field(max_length=MAX_SITES),
    BeforeValidator(as_list),
]

ClassNames = Annotated[list[Name], BeforeValidator(split_at_commas), Field(max_length=100)]


class Filters(PeriodQuery):
    sites: SiteNames = Field([], alias="site", description=SITES_HELP, examples=[["Tolsta"]])
    deployment: RowId | None = Field(None, description="A deployment's id.")
    model: Name | None = Field(None, description="An id, a name or `default`. Left out, each deployment's current one.")

    _blank_is_absent = model_validator(mode="before")(without_blanks)


class ClassFilters(Filters):
    classes: ClassNames = Field(
        [], alias="class", description="One class, or several with commas, which means either.", examples=[["clicks"]]
    )

    def classes_of_models(self) -> list[str]:
        """Those of the named classes that some model must have."""
        return self.classes


class OneFile(Input):
    file: Annotated[str, Field(max_length=4096), AfterValidator(printable)] | None = Field(
        None, description="Only this file, named as the recordings name it."
    )


@dataclass(kw_only=True)
class OfSite:
    site: Annotated[str, Field(examples=["Tolsta"])]


@dataclass(kw_only=True)
class OfClass(OfSite):
    class_name: Annotated[str, Field(alias="class", examples=["clicks"])]


class ListQuery(Filters, OneFile, PageQuery):
    pass
