"""Names for downloads that say what is in them, and that any disk accepts."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from pathlib import PurePosixPath

from seasift.core.class_titles import title_of
from seasift.queries.presence.batches import TOOTHED_WHALES
from seasift.schemas.filters import ClassFilters, Filters

_MAX_NAMED = 3  # more sites or classes than this are counted
_MAX_PART_BYTES = 48  # so that a whole name stays under a disk's 255


def file_name(export: str, form: str, query: Filters) -> str:
    """Return a name such as `Tolsta_toothed-whales_2019-03-01_to_2019-03-31_presence_day.csv`."""
    file, kind = getattr(query, "file", None), getattr(query, "bin", None) or getattr(query, "by", None)
    statistic = getattr(query, "statistic", None) == "median" and "median"
    parts = [file_stem(query), file and _safe(PurePosixPath(file).stem), export, kind, statistic]
    return f"{'_'.join(str(part) for part in parts if part)}.{form}"


def file_stem(query: Filters) -> str:
    """Return the part of a name that gives a question's sites, classes and period."""
    parts = [_listed(query.sites, "sites"), query.deployment and f"deployment-{query.deployment}"]
    if isinstance(query, ClassFilters):
        names = list(dict.fromkeys(name.casefold() for name in query.classes))
        groups = [",".join(TOOTHED_WHALES)] if set(names) == set(TOOTHED_WHALES) else names
        parts.append(_listed([title_of(each).lower() for each in groups], "classes"))
    return "_".join(part for part in [*parts, _period(query)] if part)


def _listed(names: Sequence[str], plural: str) -> str:
    if not names or len(names) > _MAX_NAMED:
        return f"{len(names) or 'all'}-{plural}"
    return _safe(" ".join(names))


def _period(query: Filters) -> str:
    def text(instant: datetime, days_back: int) -> str:
        local = instant.astimezone(query.zone)
        return f"{local - timedelta(days_back):%Y-%m-%d}" if local.time() == time() else f"{instant:%Y%m%dT%H%M%SZ}"

    first, last = query.start and text(query.start, 0), query.end and text(query.end, 1)
    if first and last:
        return first if first == last else f"{first}_to_{last}"
    return f"from_{first}" if first else f"to_{last}" if last else "all-dates"


def _safe(text: str) -> str:
    """Keep the letters, accents and digits of any script, with a hyphen for all else."""
    kept = "".join(each if unicodedata.category(each)[0] in "LMN" else "-" for each in text)
    return re.sub("-+", "-", kept).strip("-").encode()[:_MAX_PART_BYTES].decode(errors="ignore").strip("-")
