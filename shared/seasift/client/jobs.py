"""Describe a job to submit, and follow one to its end."""

import os
import time
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError
from tqdm import tqdm

from seasift.client.backend import Backend
from seasift.client.parameters import plain
from seasift.core.errors import ConflictError, InvalidInputError
from seasift.core.fields import explain_faults
from seasift.schemas.deployments import JobRequest
from seasift.schemas.jobs import JobState, JobView

_BAR = "{desc}: {bar} {n_fmt}/{total_fmt} files{postfix}"


def job_request(source: str | os.PathLike[str], fields: Mapping[str, Any]) -> JobRequest:
    try:
        return JobRequest.model_validate(
            {name: plain(each) for name, each in fields.items()} | {"source": os.fspath(source)}
        )
    except ValidationError as error:
        raise InvalidInputError(explain_faults(error.errors())) from None


def wait_for(backend: Backend, job: JobView, workers: int | None, note: Callable[[str], None], quiet: bool) -> JobView:
    """Return the job once it is done, with a note of any files that it left out. Any other end is an error."""
    with backend.working_on(job.deployment, workers):
        job = _watch(backend, job, note, quiet)
        # The scan gave the current model's job the new files too, and answers come from that one.
        if (current := backend.job(backend.current_job_id(job.deployment))).is_active and current.id != job.id:
            _watch(backend, current, note, quiet)
    if job.state == JobState.FAILED:
        raise InvalidInputError(f"Job {job.id} failed: {job.problem}")
    if job.state != JobState.DONE:
        raise ConflictError(f"Job {job.id} is {job.state}, so its results are partial. Submit it again to go on.")
    for state, count in (("failed", job.files.failed), ("skipped", job.files.skipped)):
        if count:
            note(
                f"{count} of {job.files.total} files {'were ' if state == 'skipped' else ''}{state}. "
                f"recordings(deployment={job.deployment}, state={state!r}) says why."
            )
    return job


def _watch(backend: Backend, job: JobView, note: Callable[[str], None], quiet: bool) -> JobView:
    waiting = None
    with tqdm(desc=job.site, total=0, bar_format=_BAR, disable=quiet) as bar:
        while True:
            job = backend.job(job.id)
            shown = (job.files.total - job.files.pending, job.files.total, job.pace)
            if not quiet and shown != (bar.n, bar.total, bar.postfix):  # a log would get a line at every poll
                bar.n, bar.total, bar.postfix = shown
                bar.refresh()
            if not job.is_active:
                return job
            if job.waiting and not waiting:
                with tqdm.external_write_mode():
                    note(f"The job is waiting: {job.waiting}")
            waiting = job.waiting
            time.sleep(job.poll_after_s)
