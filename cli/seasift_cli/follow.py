"""Work on jobs with this machine's cores, show their progress, and sum them up."""

import logging
import time
from collections.abc import Sequence

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from seasift.core.flags import explain_flag
from seasift.core.logs import start_logging
from seasift.core.settings import Settings
from seasift.core.units import duration
from seasift.queries.codes import coverage_of
from seasift.queries.job_status import describe_job, get_job
from seasift.queries.newer_default import current_jobs, mixed_models
from seasift.queries.overview import totals_for
from seasift.queries.recordings import count_flags, list_recordings
from seasift.queries.spectra.coverage import spectra_coverage
from seasift.schemas.filters import Filters
from seasift.schemas.jobs import JobState, JobView
from seasift.schemas.recordings import RecordingQuery
from seasift.schemas.states import FileState
from seasift.services.jobs.local_pool import local_pool, usable_cores
from seasift.store.database import Database
from seasift.store.registry import get_deployment, settings_of
from seasift_cli.fetch_notes import code_notes, spectra_notes
from seasift_cli.newer_default import print_newer_defaults
from seasift_cli.output import err, out, print_notes, print_table

_PLAIN_LINE_EVERY_S = 30
_MAX_FILES_NAMED = 20


def follow(database: Database, settings: Settings, job_ids: Sequence[int], workers: int | None) -> None:
    """Work on the jobs here, showing progress. Exits with 1 unless every job ends as done."""
    start_logging(settings, logging.ERROR)
    ended = []
    for job_id in job_ids:
        job = _job_view(database, job_id)
        try:
            with local_pool(database, settings, workers or usable_cores(), job.deployment):
                job = _watch(database, job)
                _finish_current(database, job)
        except KeyboardInterrupt:
            err.print(f"Stopped. Finished files are kept: run this again, or `seasift jobs resume {job_id}`.")
            raise typer.Exit(130) from None
        _print_summary(database, job)
        ended.append(job)
    with database() as session:
        sites = {job.site for job in ended}
        of_sites = [job for job in current_jobs(session, None) if job.deployment.site.name in sites]
        print_newer_defaults(session, settings, of_sites)
    if any(job.state != JobState.DONE for job in ended):
        raise typer.Exit(1)


def follow_unless_served(database: Database, settings: Settings, job_ids: Sequence[int], workers: int | None) -> None:
    """Follow the jobs, unless a service has workers of its own for them."""
    if settings.database_url and settings.broker_url:
        out.print(f"The workers will take up job {', '.join(map(str, job_ids))}. `seasift jobs` shows progress.")
    else:
        follow(database, settings, job_ids, workers)


def _job_view(database: Database, job_id: int) -> JobView:
    with database() as session:
        return describe_job(session, get_job(session, job_id))


def _finish_current(database: Database, followed: JobView) -> None:
    """Follow the current model's job too: the scan gave it the new files, and answers come from it."""
    with database() as session:
        current = get_deployment(session, followed.deployment).current_job
    if current and (job := _job_view(database, current.id)).is_active and job.id != followed.id:
        _watch(database, job)


def _watch(database: Database, job: JobView) -> JobView:
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
    with Progress(*columns, TextColumn("files {task.fields[pace]}"), console=err) as progress:
        bar = progress.add_task(job.site, total=None, pace="")
        waiting, line_due_s = None, time.monotonic() + _PLAIN_LINE_EVERY_S
        while True:
            job = _job_view(database, job.id)
            finished, pace = job.files.total - job.files.pending, job.pace
            progress.update(bar, completed=finished, total=job.files.total or None, pace=pace)
            if not job.is_active:
                return job
            if job.waiting and not waiting:
                err.print(f"Waiting: {job.waiting}", style="yellow")
            waiting = job.waiting
            if not err.is_terminal and time.monotonic() > line_due_s:
                err.print(f"{job.site}: {finished}/{job.files.total} files {pace}")
                line_due_s = time.monotonic() + _PLAIN_LINE_EVERY_S
            time.sleep(job.poll_after_s)


def _print_summary(database: Database, job: JobView) -> None:
    files = job.files
    out.print(
        f"{job.site}, job {job.id}: {job.state}. Of {files.total} files, {files.done} are done "
        f"({job.analysed_since_posted} just now), {files.failed} failed and {files.skipped} were skipped."
    )
    of_job = {"deployment": job.deployment, "model": job.model}
    with database() as session:
        for state, count in ((FileState.FAILED, files.failed), (FileState.SKIPPED, files.skipped)):
            query = RecordingQuery.model_validate(of_job | {"state": state, "limit": _MAX_FILES_NAMED})
            for recording in list_recordings(session, query).items:
                out.print(f"  {state}: {recording.file}: {recording.problem}")
            if count > _MAX_FILES_NAMED:
                out.print(f"  and {count - _MAX_FILES_NAMED} more: see `seasift recordings --state {state}`.")
        totals, flagged = totals_for(session, Filters.model_validate(of_job)), count_flags(session, job.id)
        stored = get_job(session, job.id)
        mixed = mixed_models(session, job.site, stored.model) if stored.current else []
        if stored.fetches_codes:
            coverage = coverage_of(session, stored)
            out.print(f"  {coverage.files_with_codes} have codes, and {coverage.files_without_codes} do not.")
            print_notes(code_notes(coverage))
        if stored.current and settings_of(stored.deployment).spectra:
            spectra = spectra_coverage(session, stored)
            out.print(f"  {spectra.files_with_spectra} have spectra, and {spectra.files_without_spectra} do not.")
            print_notes(spectra_notes(spectra))
    if job.problem:
        err.print(f"Error: {job.problem}")
        return
    for flag, (count, example) in flagged.items():
        out.print(f"  flagged {explain_flag(flag)}: {example}{f' and {count - 1} more' if count > 1 else ''}")
    out.print()
    print_table(
        ["class", "listened", "detected", "share", "detections"],
        (
            [
                name,
                duration(each.effort_s),
                duration(each.detected_s or 0),
                f"{(each.detected_s or 0) / each.effort_s:.1%}",
                each.detections,
            ]
            if each.effort_s
            else [name, "no effort"]
            for name, each in totals.classes.items()
        ),
    )
    if totals.overlap_s >= 1:
        print_notes([f"Files overlap by {duration(totals.overlap_s)}, which is counted once."])
    print_notes(totals.notes + mixed)
