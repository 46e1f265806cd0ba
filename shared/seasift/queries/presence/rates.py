"""On how many of the hours, or days, that we listened was it present? With and without the masked ones."""

from collections import defaultdict

import numpy as np
from pydantic import Field
from sqlalchemy.orm import Session

from seasift.core.calendar import BIN_CHOICES, Bin
from seasift.queries.presence.batches import Chunk, Stated, SurveyQuery, groups_in, notes_on, walk
from seasift.queries.presence.tally import Flags, Floats
from seasift.queries.scope import OfClass, resolve
from seasift.queries.series import sites_in
from seasift.store.paging import Page


class RateQuery(SurveyQuery):
    bin: Bin = Field(Bin.HOUR, description=f"{BIN_CHOICES}.")


class RateView(Stated, OfClass):
    bin: Bin
    effort_s: float | None
    detected_s: float | None
    bins: int = Field(description="Those with effort.", examples=[744])
    positive_bins: int | None = Field(examples=[186])
    rate: float | None = Field(description="positive_bins / bins.", examples=[0.25])
    confirmed_bins: int = Field(description="Of the positive ones, those in which a reviewer heard it.")
    dpm: int | None = Field(description="Minutes with any detection, whatever the rule.")
    minutes_listened: int | None
    dph: int | None = Field(description="Hours with any detection.")
    hours_listened: int | None
    masked_bins: int | None = Field(description="Null for a class that is not probed.", examples=[61])
    unmasked_positive_bins: int | None = Field(examples=[183])
    unmasked_rate: float | None = Field(description="The rate without the masked bins.", examples=[0.268])
    detectability: float | None = Field(description="The mean of the bins', by effort.", examples=[0.84])
    corrected_rate: float | None = Field(
        description="rate / detectability, up to 1. It overcorrects bins that hold many calls.", examples=[0.298]
    )
    corrected_share: float | None = Field(
        description="detected_s / effort_s / detectability, up to 1: the share of time, had it all been quiet."
    )
    rule: str


def list_rates(session: Session, query: RateQuery) -> Page[RateView]:
    scope = resolve(session, query)
    groups, items = groups_in(scope, query), []
    for site in sites_in(session, scope, query):
        totals = [defaultdict[str, float](float) for _ in groups]
        for chunks in walk(session, site, query, groups, query.bin):
            for sums, chunk in zip(totals, chunks, strict=True):
                for name, values in _parts(chunk, query.bin).items():
                    sums[name] += values.sum()
        for group, sums in zip(groups, totals, strict=True):
            own = {"site": site.site.name, "class": ",".join(group), "bin": query.bin, "rule": query.rule.brief}
            items.append(RateView.model_validate(own | site.stated(group) | _figures(sums)))
    return Page(items=items, next=None, notes=notes_on(session, scope, query, groups))


def _parts(chunk: Chunk, kind: Bin) -> dict[str, Floats | Flags]:
    """What is summed over the period."""
    bins, minutes, hours = map(chunk.tally, (kind, Bin.MINUTE, Bin.HOUR))
    masked, detectability = bins.surveyed & chunk.masking.is_masked(kind), chunk.masking.detectability(Bin.HOUR)
    return {
        "effort_s": bins.effort_s,
        "detected_s": bins.detected_s,
        "bins": bins.surveyed,
        "positive": bins.positive,
        "confirmed": bins.confirmed_s > 0,
        "dpm": minutes.has_detection,
        "minutes_listened": minutes.listened,
        "dph": hours.has_detection,
        "hours_listened": hours.listened,
        "probed": chunk.masking.is_probed(Bin.HOUR),
        "masked": masked,
        "unmasked_positive": bins.positive & ~masked,
        "probed_s": hours.effort_s[~np.isnan(detectability)],
        "detectable_s": np.nan_to_num(hours.effort_s * detectability),
    }


def _figures(sums: dict[str, float]) -> dict[str, float | None]:
    effort_s, n_bins, positive, probed = sums["effort_s"], sums["bins"], sums["positive"], sums["probed"]
    detectability = share(sums["detectable_s"], sums["probed_s"])
    counts = ("effort_s", "detected_s", "dpm", "minutes_listened", "dph", "hours_listened")
    return {name: round(sums[name], 6) if effort_s else None for name in counts} | {
        "bins": n_bins,
        "positive_bins": positive if n_bins else None,
        "rate": share(positive, n_bins),
        "confirmed_bins": sums["confirmed"],
        "masked_bins": sums["masked"] if probed else None,
        "unmasked_positive_bins": sums["unmasked_positive"] if probed else None,
        "unmasked_rate": share(sums["unmasked_positive"], n_bins - sums["masked"]) if probed else None,
        "detectability": detectability,
        "corrected_rate": _corrected(positive, n_bins, detectability),
        "corrected_share": _corrected(sums["detected_s"], effort_s, detectability),
    }


def _corrected(part: float, whole: float, detectability: float | None) -> float | None:
    expected = whole * (detectability or 0)
    return share(min(part, expected), expected)


def share(part: float, whole: float) -> float | None:
    return round(part / whole, 6) if whole else None
