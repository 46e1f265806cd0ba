"""What an answer with sound levels says of their quality: unusable bands, clipping, and peaks that are lacking."""

from collections.abc import Iterable, Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.acoustics.levels.units import NOMINAL_HZ
from seasift.core.spans import from_us
from seasift.derive.unusable import overlapping
from seasift.queries.levels.minutes import minutes_of, select_levels
from seasift.queries.scope.notes import listed
from seasift.queries.scope.series import SiteScope
from seasift.schemas.levels import percentile_of
from seasift.store.registry import applied_settings_of
from seasift.store.tables import Job, Recording, SoundLevels

_MAX_SEGMENTS = 100  # in which to look for clipping that counts


def statistic_notes(statistics: list[str]) -> list[str]:
    if not (ranked := [name for name in statistics if name != "mean"]):
        return []
    notes = [f"The averaging time for {', '.join(ranked)} is one minute, or a whole file where that is shorter."]
    if "max" in ranked:
        notes.append("max is the loudest minute's mean level; peak_db is the loudest sample.")
    if name := next((each for each in ranked if each.startswith("L")), None):
        notes.append(
            f"Exceedance levels count down from the loudest, and percentiles up from the quietest: {name} is exceeded "
            f"in {name[1:]}% of the minutes, and is the same as p{percentile_of(name):g}."
        )
    return [" ".join(notes)]


def quality_notes(session: Session, sites: Iterable[SiteScope]) -> Iterator[str]:
    for site, job in _jobs(sites):
        parts = overlapping(applied_settings_of(job.deployment).unusable, site.start_us, site.end_us)
        if bands := [f"{part.band}: {part.reason}" for part in parts if not part.is_period]:
            yield (
                f"Deployment {job.deployment_id} has bands that are marked unusable ({listed(bands)}). Third octaves "
                "that touch them, and peaks, have no level while the mark lasts. Broadband leaves out a band that is "
                "marked throughout, and otherwise the marked minutes."
            )
        if clipping := _clipping(session, site, job):
            yield (
                f"Some levels of deployment {job.deployment_id} {clipping}. Clipping lowers peaks and broadband "
                "levels, and adds false sound in other bands. See clipped_share in `levels`, and the files that are "
                "flagged clipped."
            )


def peak_notes(session: Session, sites: Iterable[SiteScope]) -> Iterator[str]:
    for site, job in _jobs(sites):
        about = f"Deployment {job.deployment_id}"
        earlier = select_levels(job, site.start_us, site.end_us).where(SoundLevels.peaks.is_(None))
        if session.scalar(select(earlier.exists())):
            yield (
                f"{about} has levels from an earlier Seasift, which peak_db and clipped_share do not cover. "
                f"`seasift deployments change {job.deployment_id} --analyse-again '*'` reads its audio again."
            )
        if (calibration := applied_settings_of(job.deployment).calibration) and calibration.curve:
            yield f"{about}: peak_db is approximate, since it uses the calibration curve at {NOMINAL_HZ} Hz alone."


def _jobs(sites: Iterable[SiteScope]) -> Iterator[tuple[SiteScope, Job]]:
    return ((site, job) for site in sites for job in site.jobs_in(site.start_us, site.end_us))


def _clipping(session: Session, site: SiteScope, job: Job) -> str | None:
    """A flagged file is not enough: its clipping may be a knock on deck, or in a period that is marked unusable."""
    flagged = select_levels(job, site.start_us, site.end_us).where(SoundLevels.clipped)
    segments = session.execute(flagged.order_by(Recording.start, SoundLevels.segment).limit(_MAX_SEGMENTS)).all()
    settings = applied_settings_of(job.deployment)
    for segment in segments:
        minutes = minutes_of([segment], job.deployment_id, settings).within(site.start_us, site.end_us)
        if len(starts := minutes.starts[minutes.clipped_share > 0]):
            return f"rest on clipped audio, as in the minute from {from_us(starts[0]):%Y-%m-%dT%H:%M:%SZ}"
    return "may rest on clipped audio" if len(segments) == _MAX_SEGMENTS else None
