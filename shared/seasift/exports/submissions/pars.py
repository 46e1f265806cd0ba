"""`metadata.csv` and `detectiondata.csv` for NOAA's Passive Acoustic Reporting System (PARS), profile 1.0."""

import re
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

from seasift.core.units import counted
from seasift.exports.submissions.gathering import Submission, Submitted, instant, number, option_name
from seasift.exports.submissions.tables import Row, csv_parts
from seasift.exports.zip_file import Member, zipped
from seasift.queries.submissions.results import Result, method_in_words
from seasift.schemas.submissions import ParsQuery
from seasift.store.catalogue import card_of
from seasift.store.registry import Roots
from seasift.store.snapshot import Snapshot

_REQUIRED = (
    *("deployment_code", "latitude", "longitude", "water_depth_m", "recorder_depth_m", "recorder_type", "platform"),
    *("project", "funding", "organisation_code", "contact", "contact_email"),
)
_RESULTS = {
    Result.CONFIRMED: "DETECTED",
    Result.PREDICTED: "POSSIBLY_DETECTED",
    Result.ABSENT: "NOT_DETECTED",
    Result.UNKNOWN: "NOT_AVAILABLE",
}
_CALL_TYPES = {("tonal", "UNDO"): "OD_WHIS", ("clicks", "UNDO"): "OD_CLICK_MIX"}  # UNDO is an unidentified dolphin
# Patterns for a description in lower case, with single spaces between its words.
DEVICES = {
    "SOUNDTRAP": r"sound ?trap|\bst ?\d{3,4}",
    "AMAR": r"\bamar(?![a-z])",
    "HARP": r"\bharp\b",
    "MARU": r"\bmaru\b",
    "SONG_METER": r"song ?meter|\bsm[234]m\b",
    "DMON": r"\bdmon",
    "AUH": r"\bauh\b",
    "DASBR": r"\bdasbr\b",
}
ANY_DEVICE = "RECORDING_DEVICE"
PLATFORMS = {
    "BOTTOM_MOUNTED_MOORING": r"(bottom|seabed|seafloor)( mounted)?( mooring| lander| frame)?|lander",
    "MOORED_SURFACE_BUOY": r"moored (surface )?buoy|surface mooring",
}
_CODE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
_PLACEHOLDERS = {"NA", "N/A", "NULL", "-"}


class Sound(NamedTuple):
    source: str
    call_type: str


def export_pars(database: Snapshot, query: ParsQuery, _: Roots) -> Iterator[bytes]:
    session = database()  # one for the checks and the rows, which share its jobs
    submission = Submission(session, query, _REQUIRED)
    sounds = _sounds(submission, query)
    if not query.detector:
        submission.faults.append(
            f"{option_name('detector')}: NOAA's list of detectors has no code for Seasift. Ask NOAA which to give."
        )
    for option in ("detector", "analysis_organisation"):
        _check_code(submission, option, getattr(query, option))
    if (query.protocol or "").upper() in _PLACEHOLDERS:
        submission.faults.append(f"{option_name('protocol')}: PARS refuses {query.protocol}. Leave it out.")
    for each in submission.deployments:
        _check_deployment(submission, each)
    submission.refuse_if_incomplete("PARS")

    def members() -> Generator[Member]:
        with session:
            yield "metadata.csv", csv_parts(map(_metadata, submission.deployments))
            yield "detectiondata.csv", csv_parts(_detections(submission, query, sounds))

    return zipped(members())


def _sounds(submission: Submission, query: ParsQuery) -> dict[Sound, list[str]]:
    """Return the classes by their codes. Those with the same codes are one sound, and are counted once."""
    sources = submission.chosen_classes("sound_source", query.sound_source, "tonal=UNDO for unidentified dolphins")
    call_types = submission.values_by_class("call_type", query.call_type)
    sounds = defaultdict(list)
    for name, source in sources.items():
        _check_code(submission, "sound_source", source)
        if call_type := call_types.get(name) or _CALL_TYPES.get((name, source.upper())):
            _check_code(submission, "call_type", call_type)
            sounds[Sound(source.upper(), call_type.upper())].append(name)
        else:
            submission.faults.append(f"{option_name('call_type')}: give NOAA's code for {name}, as {name}=CODE.")
    if sources and (unused := [name for name in call_types if name not in sources]):
        submission.faults.append(f"{option_name('sound_source')}: {', '.join(unused)} has a call type but no source.")
    return sounds


def _check_code(submission: Submission, option: str, code: str | None) -> None:
    if code and (not _CODE.fullmatch(code) or code.upper() in _PLACEHOLDERS):
        submission.faults.append(f"{option_name(option)}: {code!r} is not one of NOAA's codes.")


def _check_deployment(submission: Submission, each: Submitted) -> None:
    settings, recorder, job = each.settings, each.recorder, each.job
    if not each.serial:
        stated = f"several ({_counted(recorder.serials)})" if recorder.serials else "none"
        submission.needs(job, ["recorder_serial"], f"the files state {stated}")
    if settings.platform and not _platform_code(settings.platform):
        reason = "it must be a bottom-mounted mooring or a moored surface buoy (one that moves needs a track)"
        submission.needs(job, ["platform"], reason)
    if settings.organisation_code and not _CODE.fullmatch(settings.organisation_code):
        submission.needs(job, ["organisation_code"], "it must be the code that NOAA has given you")
    texts = settings.model_dump(include={*_REQUIRED, "recorder_serial"})
    blank = [name for name, value in texts.items() if str(value).upper() in _PLACEHOLDERS]
    submission.needs(job, blank, "PARS refuses NA, N/A, NULL and -")
    forms: dict[str, Counter[Any]] = {
        "sample rate in Hz": recorder.rates_hz,
        "bit depth": recorder.bit_depths,
        "number of channels": recorder.channels,
    }
    for what, values in forms.items():
        if len(values) > 1:
            submission.complain(
                job,
                f"PARS takes one {what}, and the files have {_counted(values)}. Register each kind as a deployment "
                "of its own, or leave the odd files out of the in-water period",
            )
    if list(recorder.bit_depths) == [None]:
        submission.complain(job, "PARS needs a bit depth, and files in a lossy format have none. Use the originals")


def _counted(values: Counter[Any]) -> str:
    return ", ".join(f"{value or 'none'} in {counted(n, 'file')}" for value, n in values.most_common(5))


def _words(description: str | None) -> str:
    return " ".join(re.findall(r"[^\W_]+", (description or "").lower()))


def _platform_code(platform: str | None) -> str | None:
    return next((code for code, pattern in PLATFORMS.items() if re.fullmatch(pattern, _words(platform))), None)


def _device_code(recorder_type: str | None) -> str:
    return next((code for code, pattern in DEVICES.items() if re.search(pattern, _words(recorder_type))), ANY_DEVICE)


def _metadata(each: Submitted) -> Row:
    settings, recorder = each.settings, each.recorder
    (rate_hz,), (bit_depth,), (n_channels,) = recorder.rates_hz, recorder.bit_depths, recorder.channels
    return {
        "deployment_organization_code": (settings.organisation_code or "").upper(),
        "deployment_code": settings.deployment_code,
        "project_name": settings.project,
        "site_code": each.site_name,
        "monitoring_start_datetime": instant(each.stay.whole_us[0]),
        "monitoring_end_datetime": instant(each.stay.whole_us[1]),
        "deployment_latitude": settings.latitude,
        "deployment_longitude": settings.longitude,
        "deployment_platform_type_code": _platform_code(settings.platform),
        "deployment_water_depth_m": number(settings.water_depth_m or 0),
        "recording_device_depth_m": number(settings.recorder_depth_m or 0),
        "recording_device_code": each.serial,
        "recording_device_type_code": _device_code(settings.recorder_type),
        "recording_duration_secs": number(each.schedule.duration_s),
        "recording_interval_secs": number(each.schedule.interval_s),
        "recording_sample_rate_khz": number(rate_hz / 1000),
        "recording_bit_depth": bit_depth,
        "recording_n_channels": n_channels,
        "recording_timezone": settings.timezone or "UTC",
        "points_of_contact": f"{settings.contact} <{settings.contact_email}>",
        "project_funding": settings.funding,
    }


def _analysis(each: Submitted, query: ParsQuery, sounds: dict[Sound, list[str]]) -> Row:
    """The same in all of a deployment's rows, since that is how PARS knows them for one analysis."""
    rate_khz = min(*each.recorder.rates_hz, card_of(each.job.model).rate_hz) / 1000
    thresholds = each.thresholds_in_words([name for names in sounds.values() for name in names])
    return {
        "deployment_code": each.settings.deployment_code,
        "analysis_organization_code": (query.analysis_organisation or each.settings.organisation_code or "").upper(),
        "analysis_sound_source_codes": ",".join(sorted({sound.source for sound in sounds})),
        "analysis_start_datetime": instant(each.stay.site.start_us),
        "analysis_end_datetime": instant(each.stay.site.end_us),
        "analysis_sample_rate_khz": number(rate_khz),
        "analysis_min_frequency_khz": 0,
        "analysis_max_frequency_khz": number(rate_khz / 2),
        "analysis_processing_code": "POST_PROCESSED",
        "analysis_protocol_reference": query.protocol or f"Seasift; thresholds {thresholds}. {method_in_words(query)}",
        "analysis_detector_code": (query.detector or "").upper(),
        "analysis_detector_version": each.software,
    }


def _detections(submission: Submission, query: ParsQuery, sounds: dict[Sound, list[str]]) -> Iterator[Row]:
    analyses = {each.job: _analysis(each, query, sounds) for each in submission.deployments}
    for each, results in submission.results(list(sounds.values())):
        start, end = map(instant, results.period_us)
        for sound, finding in zip(sounds, results.findings, strict=True):
            yield analyses[each.job] | {
                "detection_start_datetime": start,
                "detection_end_datetime": end,
                "detection_effort_secs": number(finding.effort_s),
                "detection_result_code": _RESULTS[finding.result],
                # On every row: without it, NOAA's map would take one sound's absence for that of all.
                "detection_sound_source_code": sound.source,
                "detection_call_type_code": sound.call_type,
                "detection_n_validated": finding.n_confirmed if finding.result > Result.ABSENT else None,
            }
