"""The share of the bins with effort that were positive, with and without the masked ones."""

from collections import defaultdict

import numpy as np
from sqlalchemy.orm import Session

from seasift.core.arrays import Floats, Mask
from seasift.core.bins import Bin
from seasift.queries.presence.batches import PresenceBatch, groups_in, notes_on, presence_batches
from seasift.queries.presence.rule import Rule
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import SiteScope, sites_in
from seasift.schemas.paging import Page
from seasift.schemas.presence import PresenceFilters
from seasift.schemas.rates import RateQuery, RateView


def list_rates(session: Session, query: RateQuery) -> Page[RateView]:
    scope = resolve(session, query)
    groups, items = groups_in(scope, query), []
    for site in sites_in(session, scope, query):
        totals = [RateTotals(query.bin) for _ in groups]
        for batches in presence_batches(session, site, query, groups, query.bin):
            for each, batch in zip(totals, batches, strict=True):
                each.add(batch)
        items += [each.view(site, group, query) for group, each in zip(groups, totals, strict=True)]
    return Page(items=items, next=None, notes=notes_on(session, scope, query, groups))


class RateTotals:
    """One group's sums over a period. Its batches must hold whole bins of this kind."""

    def __init__(self, kind: Bin) -> None:
        self._kind, self._sums = kind, defaultdict[str, float](float)

    def add(self, batch: PresenceBatch) -> None:
        for name, values in _parts(batch, self._kind).items():
            self._sums[name] += values.sum()

    def view(self, site: SiteScope, group: list[str], query: PresenceFilters) -> RateView:
        return _view(site, group, query, self._kind, self._sums)


def _parts(batch: PresenceBatch, kind: Bin) -> dict[str, Floats | Mask]:
    """What is summed over the period."""
    bins, minutes, hours = map(batch.tally, (kind, Bin.MINUTE, Bin.HOUR))
    masked, detectability = bins.surveyed & batch.masking.is_masked(kind), batch.masking.detectability(Bin.HOUR)
    return {
        "effort_s": bins.effort_s,
        "detected_s": bins.detected_s,
        "bins": bins.surveyed,
        "positive": bins.positive,
        "confirmed": bins.confirmed_s > 0,
        "dpm": minutes.has_detection,
        "minutes_listened": minutes.has_effort,
        "dph": hours.has_detection,
        "hours_listened": hours.has_effort,
        "probed": batch.masking.is_probed(Bin.HOUR) & hours.has_effort,
        "masked": masked,
        "unmasked_positive": bins.positive & ~masked,
        "probed_s": hours.effort_s[~np.isnan(detectability)],
        "detectable_s": np.nan_to_num(hours.effort_s * detectability),
    }


def _view(site: SiteScope, group: list[str], query: PresenceFilters, kind: Bin, sums: dict[str, float]) -> RateView:
    effort_s, n_bins, positive, probed = sums["effort_s"], sums["bins"], sums["positive"], sums["probed"]
    detectability = share(sums["detectable_s"], sums["probed_s"])
    return RateView(
        site=site.site.name,
        class_name=",".join(group),
        bin=kind,
        effort_s=float(round(effort_s, 6)) if effort_s else None,
        detected_s=float(round(sums["detected_s"], 6)) if effort_s else None,
        bins=int(n_bins),
        positive_bins=int(positive) if n_bins else None,
        rate=share(positive, n_bins),
        confirmed_bins=int(sums["confirmed"]),
        dpm=int(sums["dpm"]) if effort_s else None,
        minutes_listened=int(sums["minutes_listened"]) if effort_s else None,
        dph=int(sums["dph"]) if effort_s else None,
        hours_listened=int(sums["hours_listened"]) if effort_s else None,
        masked_bins=int(sums["masked"]) if probed else None,
        unmasked_positive_bins=int(sums["unmasked_positive"]) if probed else None,
        unmasked_rate=share(sums["unmasked_positive"], n_bins - sums["masked"]) if probed else None,
        detectability=detectability,
        corrected_rate=_corrected(positive, n_bins, detectability),
        corrected_share=_corrected(sums["detected_s"], effort_s, detectability),
        rule=Rule(query.min_detected_s).brief,
        **vars(site.provenance(group)),
    )


def _corrected(part: float, whole: float, detectability: float | None) -> float | None:
    expected = whole * (detectability or 0)
    return share(min(part, expected), expected)


def share(part: float, whole: float) -> float | None:
    return float(round(part / whole, 6)) if whole else None
