"""`seasift.connect()`, and the client that it returns."""

import atexit
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from seasift.client.answers import Answers
from seasift.client.audio import Audio, Row, read_audio
from seasift.client.backend import Backend
from seasift.client.jobs import job_request, wait_for
from seasift.client.notes import notes
from seasift.client.parameters import Moment, Names, as_parameters, checked_id
from seasift.client.search import Examples, search_table
from seasift.core.errors import InvalidInputError
from seasift.core.text import printable
from seasift.schemas.jobs import JobView

MAX_WORKERS = 256


def connect(
    url: str | None = None,
    *,
    token: str | None = None,
    workspace: str | os.PathLike[str] | None = None,
    quiet: bool = False,
) -> "Client":
    """Open the service at `url`; without one, the database that the `seasift` command would use.

    That is SEASIFT_DATABASE_URL if it is set, or else the workspace. A `workspace` that is given here comes first.
    With `quiet`, notes and progress are not printed.
    """
    if url is not None:
        from seasift.client.remote import Remote

        if workspace is not None:
            raise InvalidInputError("Give a service's address or a workspace, not both.")
        return Client(Remote(str(url), token), quiet=quiet)
    if token is not None:
        raise InvalidInputError("A token goes with a service's address, as in connect(url, token=token).")
    from seasift.client.local import Local
    from seasift.core.settings import load_settings

    named = {} if workspace is None else {"workspace": Path(workspace), "database_url": None}
    return Client(Local(load_settings().model_copy(update=named)), quiet=quiet)


class Client(Answers):
    """Answers as pyarrow tables, jobs, search and audio. Faults are raised as `seasift.SeasiftError`."""

    def __init__(self, backend: Backend, *, quiet: bool = False) -> None:
        self._open_backend: Backend | None = backend
        self._quiet = quiet
        atexit.register(self.close)

    def submit(
        self,
        source: str | os.PathLike[str],
        *,
        site: str,
        timezone: str | None = None,
        latitude: float | None = None,
        longitude: float | None = None,
        model: str | None = None,
        thresholds: Mapping[str, float | None] | None = None,
        wait: bool = True,
        workers: int | None = None,
        **settings: Any,
    ) -> JobView:
        """Register a folder or a bucket prefix as a deployment, analyse it, and wait.

        Submit it again to resume, or to take up new files; it keeps every setting that is not given. `settings` are
        the other fields of `POST /jobs`, such as `channel` and `calibration`.
        """
        _check_workers(workers)
        named = {
            "timezone": timezone,
            "latitude": latitude,
            "longitude": longitude,
            "model": model,
            "thresholds": thresholds,
        }
        given = {name: value for name, value in named.items() if value is not None}
        job = self._backend.submit(job_request(source, {"site": site} | given | settings))
        return self.wait(job, workers=workers) if wait else job

    def wait(self, job: JobView | int, *, workers: int | None = None) -> JobView:
        """Show a job's progress until it is done; any other end is an error.

        Without a service this does the work, on `workers` cores or on all. An interruption keeps the finished files.
        """
        _check_workers(workers)
        return wait_for(self._backend, self.job(job), workers, self._note, self._quiet)

    def job(self, job: JobView | int) -> JobView:
        """Return a job's present state, counts of files, speed and time left."""
        return self._backend.job(job.id if isinstance(job, JobView) else checked_id(job, "job"))

    def search(
        self,
        like: Examples,
        *,
        unlike: Examples | None = None,
        offset_s: float | None = None,
        site: Names | None = None,
        class_: Names | None = None,
        limit: int = 20,
        per_hour: int = 3,
        start: Moment | None = None,
        end: Moment | None = None,
        timezone: str = "UTC",
        deployment: int | None = None,
        model: str | None = None,
    ) -> pa.Table:
        """The frames that sound most like the examples, the most similar first.

        An example is an audio file, `(samples, rate_hz)`, a row of detections or matches, or an analysed recording's
        id or file name. Several go in a list or a table. `offset_s` says where the sound is in the one example.
        """
        filters = {name: value for name, value in locals().items() if name not in _NOT_FILTERS}
        return self._with_notes_shown(search_table(self._backend, like, unlike, offset_s, as_parameters(filters)))

    def audio(self, row: Row) -> Audio:
        """Return the float32 samples of a detection, match or review as they were recorded, and their rate in Hz."""
        return read_audio(self._backend, row)

    def close(self) -> None:
        """Let go of the database. The last user of a workspace stops its Postgres. This also happens at exit."""
        backend, self._open_backend = self._open_backend, None
        atexit.unregister(self.close)
        if backend:
            backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<seasift.Client: {self._open_backend or 'closed'}>"

    @property
    def _backend(self) -> Backend:
        if self._open_backend is None:
            raise InvalidInputError("This client is closed. Call seasift.connect() again.")
        return self._open_backend

    def _answer(self, name: str, arguments: dict[str, Any]) -> pa.Table:
        parameters = as_parameters({key: value for key, value in arguments.items() if key != "self"})
        return self._with_notes_shown(self._backend.table(name, parameters))

    def _with_notes_shown(self, table: pa.Table) -> pa.Table:
        for note in notes(table):
            self._note(note)
        return table

    def _note(self, text: str) -> None:
        # Not a warning: Python shows each of those once, and a note belongs beside every table that it is about.
        if not self._quiet:
            print(f"Note: {printable(text)}", file=sys.stderr)


_NOT_FILTERS = {"self", "like", "unlike", "offset_s"}


def _check_workers(workers: int | None) -> None:
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InvalidInputError(f"workers must be from 1 to {MAX_WORKERS}.")
