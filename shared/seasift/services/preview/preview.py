"""What a job would do, from listings and headers alone. It writes nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.acoustics.audio.header import MAX_DURATION_S
from seasift.core.flags import explain_flag
from seasift.core.text import printable
from seasift.derive.coverage import AudioSpan, measure_coverage
from seasift.derive.timeline import FileFacts, FileTiming, clock_span, time_files
from seasift.inputs.archive.location import is_s3
from seasift.inputs.archive.opening import open_source
from seasift.inputs.archive.records import FileRecord, pair_up
from seasift.inputs.archive.survey import SurveyedFile, no_recordings, survey
from seasift.queries.newer_default import adapted_model_of, mixed_models
from seasift.queries.recordings import NAME_TOLERANCE_S
from seasift.queries.rescoring import can_be_rescored, find_sources
from seasift.schemas.cards import DEFAULT, Card
from seasift.schemas.deployments import DeploymentSettings, JobRequest, channel_number
from seasift.schemas.previews import _MAX_LISTED, DatedFile, FileLeftOut, Item, Listing, Preview
from seasift.services.deployments.neighbours import check_against_site
from seasift.services.preview.estimate import estimate
from seasift.services.preview.repeats import find_repeats
from seasift.store.catalogue import card_of, describe_model, model_to_run
from seasift.store.registry import Roots, checked_source, find_deployment, settings_of
from seasift.store.stored_files import StoredFile, read_files
from seasift.store.switching import check_classes
from seasift.store.tables import Analysis, Job, Recording


@dataclass(frozen=True)
class CompletedRequest:
    """A request, completed from what is stored, so that no transaction stays open during the listing."""

    site: str
    source: str
    roots: Roots
    settings: DeploymentSettings
    card: Card
    onnx: bytes
    analysed: dict[int, StoredFile]  # the files that have scores already
    rescorable: dict[int, StoredFile]  # the others that stored codes can score
    warnings: list[str]  # from what is stored


class _File(NamedTuple):
    name: str
    found: SurveyedFile
    duration_s: float
    scored: bool
    from_codes: bool
    timing: FileTiming


def complete_request(session: Session, request: JobRequest, roots: Roots) -> CompletedRequest:
    """Fill in a request from what is stored. The caller rolls back, since this may store the default model."""
    source = checked_source(request.source, roots)
    deployment = find_deployment(session, request.site, source)
    settings = request.merged_into(settings_of(deployment) if deployment else DeploymentSettings())
    check_against_site(session, request.site, source, settings)
    current = deployment and deployment.current_job
    usual = current.model if current else adapted_model_of(session, request.site)
    model = usual if usual and not request.model else model_to_run(session, request.model or DEFAULT)
    check_classes(request.thresholds, describe_model(model).thresholds)
    scored = (
        select(Analysis.recording_id)
        .where(Analysis.duration_s.is_not(None))
        .join(Job)
        .where(Job.deployment_id == (deployment and deployment.id), Job.model_id == model.id)
        .filter_by(**settings.input_config(card_of(model)))
    )
    analysed = read_files(session, Recording.id.in_(scored))
    sources = find_sources(deployment, model, settings.input_config(card_of(model))) if deployment else []
    rescorable = read_files(session, can_be_rescored(sources) & Recording.id.not_in(scored)) if sources else {}
    warnings = [] if deployment else mixed_models(session, request.site, model)
    return CompletedRequest(
        request.site, source, roots, settings, card_of(model), model.onnx, analysed, rescorable, warnings
    )


def preview(
    database: Callable[[], AbstractContextManager[Session]],
    request: CompletedRequest,
    *,
    workers: int,
    link_mbit_s: float,
) -> Preview:
    found = list(survey(open_source(request.source, request.roots)))
    if not found:
        raise no_recordings(request.source)
    records = dict(enumerate(map(FileRecord.of, found)))
    stored, scored, coded = request.analysed | request.rescorable, set[int](), set[int]()
    for old, number in pair_up({id_: each.record for id_, each in stored.items()}, records, lambda *_: True):
        if record := stored[old].reusable_record(records[number]):
            records[number] = record
            (scored if old in request.analysed else coded).add(number)
    facts = [
        FileFacts.of(record)._replace(scored=number in scored or number in coded) for number, record in records.items()
    ]
    files = [
        _File(printable(each.entry.key), each, fact.duration_s or 0, number in scored, number in coded, timing)
        for number, each, fact, timing in zip(records, found, facts, time_files(facts, request.settings), strict=True)
    ]
    kept = []
    duplicates: list[FileLeftOut] = []
    left_out: list[FileLeftOut] = []
    for file in files:
        if reason := file.found.problem or file.timing.left_out:
            (duplicates if file.timing.duplicate_of else left_out).append(FileLeftOut(file=file.name, reason=reason))
        else:
            kept.append(file)
    dated = [
        DatedFile(file=file.name, start=file.timing.start, start_origin=file.timing.start_origin)
        for file in kept
        if file.timing.start
    ]
    dated.sort(key=lambda file: file.start)
    new = [file for file in kept if not (file.scored or file.from_codes)]
    with database() as session:
        listed = [(FileRecord.of(file.found), file.timing.start) for file in new if file.timing.start]
        repeats = find_repeats(session, request.site, request.source, request.settings, listed)
    n_from_codes = sum(file.from_codes for file in kept)
    headers = [file.found.header for file in kept if file.found.header]
    coverage = measure_coverage(span for file in kept for span in _audio_spans(file, request.settings))
    in_water = measure_coverage(span for file in kept for span in _spans_in_water(file, request.settings))
    dry = [file for file in kept if _is_out_of_water(file, request.settings)]
    size_bytes = sum(file.found.entry.size_bytes for file in new)
    audio_s_by_rate: dict[int, float] = defaultdict(float)
    for file in new:
        if file.found.header:
            audio_s_by_rate[file.found.header.rate_hz] += file.duration_s
    return Preview(
        source=request.source,
        model=request.card.name,
        files=len(kept),
        already_analysed=len(kept) - len(new) - n_from_codes,
        from_codes=n_from_codes,
        first=dated[0] if dated else None,
        last=dated[-1] if dated else None,
        hours=coverage.covered_s / 3600,
        hours_in_water=in_water.covered_s / 3600,
        files_out_of_water=len(dry),
        rates_hz=Counter(header.rate_hz for header in headers),
        channels=Counter(header.channels for header in headers),
        duty_cycle=coverage.duty_cycle,
        gaps=_listing(sorted(coverage.gaps, key=lambda gap: -gap.duration_s)),
        overlaps=_listing(sorted(coverage.overlaps, key=lambda overlap: -overlap.duration_s)),
        duplicates=_listing(duplicates),
        left_out=_listing(left_out),
        bytes_to_read=size_bytes,
        time=estimate(
            request.onnx,
            audio_s_by_rate,
            n_files=len(new),
            n_from_codes=n_from_codes,
            size_bytes=size_bytes,
            workers=workers,
            link_mbit_s=link_mbit_s if is_s3(request.source) else None,
            with_spectra=request.settings.spectra is not None,
        ),
        nothing_to_count=repeats.refusal or _why_nothing_counts(kept, len(dry), request.settings),
        warnings=[*repeats.warnings, *request.warnings, *_warnings(kept, request)],
    )


def _listing(items: Sequence[Item]) -> Listing[Item]:
    return Listing(count=len(items), first=list(items[:_MAX_LISTED]))


def _audio_spans(file: _File, settings: DeploymentSettings) -> Iterator[AudioSpan]:
    header, start = file.found.header, file.timing.start
    if header and start:
        for part in header.segments:
            if part.n_samples:
                yield AudioSpan(start + clock_span(part.offset_s, settings), part.n_samples / header.rate_hz, file.name)


def _spans_in_water(file: _File, settings: DeploymentSettings) -> Iterator[AudioSpan]:
    for span in _audio_spans(file, settings):
        start, end = (
            max(span.start, settings.in_water_start or span.start),
            min(span.end, settings.in_water_end or span.end),
        )
        if start < end:
            yield AudioSpan(start, (end - start).total_seconds(), span.file)


def _is_out_of_water(file: _File, settings: DeploymentSettings) -> bool:
    if file.duration_s or not (start := file.timing.start):
        return not any(_spans_in_water(file, settings))
    # It states no length, so it may be as long as any file can be.
    too_early = settings.in_water_start and (settings.in_water_start - start).total_seconds() > MAX_DURATION_S
    return bool(too_early or (settings.in_water_end and start >= settings.in_water_end))


def _why_nothing_counts(files: list[_File], n_out_of_water: int, settings: DeploymentSettings) -> str | None:
    if not files:
        return "No file can be analysed. The files that are left out say why."
    if n_out_of_water == len(files):
        return "No file lies in the in-water period, so nothing would count. Check its dates."
    if all(file.found.header and file.found.header.channels < channel_number(settings.channel) for file in files):
        return f"No file has a channel {settings.channel}, so all would fail."
    return None


def _warnings(files: list[_File], request: CompletedRequest) -> Iterator[str]:
    settings = request.settings
    if len(serials := sorted({file.found.serial for file in files if file.found.serial})) > 1:
        yield (
            f"Files come from {len(serials)} recorder serials ({printable(', '.join(serials[:10]))}). A deployment "
            "has one clock and one calibration: register each recorder's folder on its own."
        )
    if not (settings.in_water_start and settings.in_water_end):
        yield (
            "The in-water period is not given in full, so time on deck counts as listening. "
            "Set in_water_start and in_water_end, now or later."
        )
    if not settings.skip_s and any(file.found.soundtrap for file in files):
        yield (
            "These are SoundTrap files, which by default open with calibration tones, and no seconds are "
            "skipped. Look at the start of one, and set skip_s to cover the tones."
        )
    if disagreeing := [file for file in files if abs(file.timing.name_difference_s or 0) > NAME_TOLERANCE_S]:
        yield (
            f"{len(disagreeing)} of the names disagree with the recorder's own log or header, which is used: "
            f"{disagreeing[0].name} is {disagreeing[0].timing.name_difference_s:+.0f} s from it."
        )
    headers = [(file, file.found.header) for file in files if file.found.header]
    for flag in sorted({flag for _, header in headers for flag in header.flags}):
        flagged = [file for file, header in headers if flag in header.flags]
        yield f"Flagged {explain_flag(flag)}: {len(flagged)}, such as {flagged[0].name}. What can be read counts."
    if unknown := sum(not file.duration_s for file in files):
        yield f"{unknown} of the files state no length, so the hours and the time above leave them out."
    if lacking := sum(header.channels < channel_number(settings.channel) for _, header in headers):
        yield f"{lacking} of the files have no channel {settings.channel}, and will fail."
    for each in request.card.classes:
        if low := sum(header.rate_hz < each.min_rate_hz for _, header in headers):
            yield f"{low} of the files are sampled below {each.min_rate_hz} Hz: they are no effort for {each.name}."
