"""On how many of the hours, or days, that we listened was it present? With and without the masked ones."""

import numpy as np
from pydantic import Field
from sqlalchemy.orm import Session

from seasift.findings.calendar import BIN_CHOICES, Bin
from seasift.findings.scope import OfClass, resolve
from seasift.findings.series import sites_in
from seasift.paging import Page
from seasift.presence.survey import Stated, SurveyQuery, groups_in, notes_on, walk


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
        sums = np.zeros((len(groups), 10))
        for chunks in walk(session, site, query, groups, query.bin):
            for row, chunk in zip(sums, chunks, strict=True):
                bins, probed = chunk.tally(query.bin), chunk.masking.is_probed(query.bin)
                masked = bins.surveyed & chunk.masking.is_masked(query.bin)
                parts = (bins.effort_s, bins.detected_s, bins.surveyed, bins.positive, masked, bins.positive & ~masked)
                detectability = chunk.masking.detectability(query.bin)
                weights = bins.effort_s[~np.isnan(detectability)], np.nan_to_num(bins.effort_s * detectability)
                row += [part.sum() for part in (*parts, probed, bins.confirmed_s > 0, *weights)]
        for group, row in zip(groups, sums, strict=True):
            effort_s, detected_s, n_bins, positive, n_masked, clear, probed, confirmed, probed_s, heard_s = row
            chance = share(heard_s, probed_s)
            items.append(
                RateView(
                    site=site.site.name,
                    class_name=",".join(group),
                    bin=query.bin,
                    effort_s=round(effort_s, 6) if effort_s else None,
                    detected_s=round(detected_s, 6) if effort_s else None,
                    bins=n_bins,
                    positive_bins=positive if n_bins else None,
                    rate=share(positive, n_bins),
                    confirmed_bins=confirmed,
                    masked_bins=n_masked if probed else None,
                    unmasked_positive_bins=clear if probed else None,
                    unmasked_rate=share(clear, n_bins - n_masked) if probed else None,
                    detectability=chance,
                    corrected_rate=_corrected(positive, n_bins, chance),
                    corrected_share=_corrected(detected_s, effort_s, chance),
                    rule=query.rule.brief,
                    **site.stated(group),
                )
            )
    return Page(items=items, next=None, notes=notes_on(session, scope, query, groups))


def _corrected(part: float, whole: float, detectability: float | None) -> float | None:
    expected = whole * (detectability or 0)
    return share(min(part, expected), expected)


def share(part: float, whole: float) -> float | None:
    return round(part / whole, 6) if whole else None
