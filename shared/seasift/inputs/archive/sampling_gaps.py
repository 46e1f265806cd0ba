"""Split a recording where its log says that sampling stopped for a while. No I/O.

SoundTrap's host software either joins the audio across such a gap, which makes all that follows seem early, or fills
it with zeros. Everything here is in seconds, since the file may have been resampled after its log was written.
"""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from seasift.acoustics.audio.header import MAX_DURATION_S, Header, Segment

UNPLACED = "unplaced_gaps"
MIN_GAP_S = 0.1  # each split can cost a second of effort, so shorter gaps are saved up until they reach this
MAX_DRIFT = 1e-4  # of the sample clock against the time of day, which a log counts as gap; real logs show 16e-6
SLACK_S = 0.5  # a log's period ends where the last block of samples begins
STAMP_SLACK_S = 1  # more, where a period may come from two stamps in whole seconds

# A HARP file, or a triggered AudioMoth one. A converter that drops their headers leaves the pieces joined.
_NAMED_AS_PIECES = re.compile(r"(?i)(?:\.x(?:\.wav)?|\d{8}_\d{6}T(?:\.wav)?)\.\w+\Z")


class Gap(NamedTuple):
    at_s: float  # into the samples that the log has counted
    length_s: float


@dataclass(frozen=True)
class GapReport:
    """What a log says. None is what it does not."""

    gaps: list[Gap]  # in order
    has_unread_lines: bool  # that speak of a gap
    says_filled: bool
    total_s: float | None  # of all gaps, listed or not
    counted_s: float | None  # the samples written
    elapsed_s: float | None  # from the first sample to the last, by the clock


def with_gaps(header: Header, report: GapReport) -> Header:
    """The header split at the gaps, and flagged unless the log's figures and the file's length all agree on them."""
    gaps, file_s = report.gaps, header.duration_s
    listed_s, counted_s = sum(gap.length_s for gap in gaps), report.counted_s or file_s
    if len(header.segments) > 1 or listed_s > MAX_DURATION_S:
        return replace(header, flags=(*header.flags, UNPLACED)) if gaps else header
    slack_s = SLACK_S + MAX_DRIFT * (counted_s or 0)
    surplus_s = file_s - counted_s if file_s and counted_s else 0
    missing_s = report.elapsed_s - counted_s if report.elapsed_s is not None and counted_s else None
    # If the count leaves the zeros out, the file is longer by them. If it takes them in, no time is missing.
    zeros_uncounted = abs(surplus_s - listed_s) < min(slack_s, listed_s / 2)
    zeros_fit = counted_s is None or all(gap.at_s + gap.length_s <= counted_s + slack_s for gap in gaps)
    nothing_missing = missing_s is not None and abs(missing_s) <= slack_s + STAMP_SLACK_S < listed_s - missing_s
    filled = zeros_uncounted or (zeros_fit and (report.says_filled or nothing_missing))

    # A log may leave filled gaps out of its total, and a file may hold zeros for gaps that the log does not list.
    totals_s = [listed_s, surplus_s if surplus_s > 0 else listed_s, 0 if filled else listed_s]
    uncounted_s = listed_s if zeros_uncounted or not filled else 0
    is_doubtful = (
        report.has_unread_lines
        or (report.total_s is not None and min(abs(report.total_s - each) for each in totals_s) > slack_s)
        or (missing_s is not None and abs(missing_s - max(uncounted_s, surplus_s)) > slack_s + STAMP_SLACK_S)
    )
    if listed_s >= MIN_GAP_S:
        is_edited = abs(surplus_s) > slack_s and not zeros_uncounted and "truncated" not in header.flags
        is_past_the_end = counted_s is not None and gaps[-1].at_s > counted_s + slack_s
        may_be_filled = not filled and zeros_fit and missing_s is None
        is_list_cut = report.total_s is None and report.counted_s is None
        is_doubtful |= is_edited or is_past_the_end or may_be_filled or is_list_cut

    cuts = _around_zeros(gaps, counted=not zeros_uncounted) if filled else _across(gaps)
    flags = (*header.flags, UNPLACED) if is_doubtful else header.flags
    return replace(header, segments=_segments(header, cuts) if cuts else header.segments, flags=flags)


def with_likely_gaps(header: Header, key: str) -> Header:
    """Flagged if its name is that of a file made of pieces, and nothing in it says when each began."""
    if header.recorder != "HARP" and _NAMED_AS_PIECES.search(key):
        return replace(header, flags=(*header.flags, UNPLACED))
    return header


def _across(gaps: list[Gap]) -> list[tuple[float, float]]:
    """Where to cut the file, and how much later than that the audio after each cut was recorded."""
    cuts, late_s, applied_s = [], 0.0, 0.0
    for gap in gaps:
        late_s += gap.length_s
        if round(late_s - applied_s, 6) >= MIN_GAP_S:
            cuts.append((gap.at_s, applied_s := late_s))
    return cuts


def _around_zeros(gaps: list[Gap], *, counted: bool) -> list[tuple[float, float]]:
    """Nothing shifts. The zeros become a segment of their own, so that no frame counts some of them as effort."""
    cuts, zeros_s = [], 0.0
    for gap in gaps:
        at_s = gap.at_s if counted else gap.at_s + zeros_s
        zeros_s += gap.length_s
        if gap.length_s >= MIN_GAP_S:
            cuts += [(at_s, 0.0), (at_s + gap.length_s, 0.0)]
    return cuts


def _segments(header: Header, cuts: list[tuple[float, float]]) -> tuple[Segment, ...]:
    """They hold every sample once, so a position in the file's audio means the same with the log as without it."""
    rate_hz, n_samples = header.rate_hz, header.segments[0].n_samples
    late_s = {0: 0.0} | {round(at_s * rate_hz): by_s for at_s, by_s in cuts}
    firsts = sorted(first for first in late_s if first < (n_samples or MAX_DURATION_S * rate_hz))
    return tuple(
        Segment(first, end and end - first, round(first / rate_hz + late_s[first], 6))
        for first, end in zip(firsts, [*firsts[1:], n_samples], strict=True)
    )
