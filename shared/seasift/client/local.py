"""A client's requests, served in this process from a workspace or from SEASIFT_DATABASE_URL."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pyarrow as pa
from pydantic import ValidationError

from seasift.client.backend import Parameters
from seasift.core.arrays import Float32s
from seasift.core.errors import InvalidInputError, UnavailableError
from seasift.core.fields import explain_faults
from seasift.core.settings import Settings
from seasift.exports.tables import open_arrow
from seasift.inputs.archive.opening import open_source
from seasift.queries.answers import ANSWERS
from seasift.queries.job_status import describe_job, get_job
from seasift.queries.search.matches import search
from seasift.schemas.deployments import JobRequest, channel_number
from seasift.schemas.excerpts import ExcerptQuery
from seasift.schemas.jobs import JobView
from seasift.schemas.search import ClipQuery, SearchQuery, SearchView
from seasift.services.deployments.registration import submit
from seasift.services.excerpts import excerpt
from seasift.services.jobs.local_pool import local_pool, usable_cores
from seasift.services.search import search_by_clip
from seasift.store.database import OUTAGES, Database, reason_for
from seasift.store.opening import connect, has_workspace
from seasift.store.registry import get_deployment
from seasift.store.snapshot import snapshot_of


class Local:
    """A workspace that does not exist is made by the first job, so that a mistyped path never answers as empty."""

    def __init__(self, settings: Settings) -> None:
        # A notebook may change its folder later.
        self._settings = settings.model_copy(update={"workspace": settings.workspace.expanduser().resolve()})
        self._opened, self._opening, self._pid = ExitStack(), threading.Lock(), os.getpid()
        self._database: Database | None = None
        if settings.database_url or has_workspace(settings):
            with _explained():
                self._open()

    def __str__(self) -> str:
        return "SEASIFT_DATABASE_URL" if self._settings.database_url else str(self._settings.workspace)

    def table(self, answer: str, parameters: Parameters) -> pa.Table:
        with _explained(), snapshot_of(self._open()) as snapshot:
            found = open_arrow(snapshot, ANSWERS[answer], ANSWERS[answer].query.model_validate(parameters))
            return pa.Table.from_batches(found.batches, found.schema)

    def search(self, parameters: Parameters, clip: bytes | None) -> SearchView:
        with _explained(), snapshot_of(self._open()) as snapshot, snapshot() as session:
            if clip is None:
                return search(session, SearchQuery.model_validate(parameters))
            return search_by_clip(session, ClipQuery.model_validate(parameters), clip)

    def samples(self, recording_id: int, parameters: Parameters) -> tuple[Float32s, int]:
        with _explained():
            query = ExcerptQuery.model_validate(parameters)
            clip = excerpt(
                self._open(),
                recording_id,
                None,
                offset_s=query.offset_s,
                duration_s=query.duration_s,
                channel=channel_number(query.channel),
            )
        return clip.samples, clip.rate_hz

    def submit(self, request: JobRequest) -> JobView:
        open_source(request.source, None).check()
        with _explained(), self._open(create=True).begin() as session:
            return describe_job(session, submit(session, request, None))

    def job(self, job_id: int) -> JobView:
        with _explained(), snapshot_of(self._open()) as snapshot, snapshot() as session:
            return describe_job(session, get_job(session, job_id))

    def current_job_id(self, deployment_id: int) -> int:
        with _explained(), self._open()() as session:
            job = get_deployment(session, deployment_id).current_job
            assert job
            return job.id

    @contextmanager
    def working_on(self, deployment_id: int, workers: int | None) -> Iterator[None]:
        with local_pool(self._open(), self._settings, workers or usable_cores(), deployment_id):
            yield

    def close(self) -> None:
        if os.getpid() == self._pid:  # a forked child shares its parent's hold on the server
            self._opened.close()

    def _open(self, *, create: bool = False) -> Database:
        with self._opening:
            if self._database is None:
                if not (create or self._settings.database_url or has_workspace(self._settings)):
                    raise InvalidInputError(
                        f"There is no workspace at {self} yet. Begin with submit(), or give connect() another."
                    )
                self._database = self._opened.enter_context(connect(self._settings, create=create))
            return self._database


@contextmanager
def _explained() -> Iterator[None]:
    """Raise what the API would answer."""
    try:
        yield
    except ValidationError as error:
        raise InvalidInputError(explain_faults(error.errors())) from None
    except OUTAGES as error:
        raise UnavailableError(f"The database cannot be used ({reason_for(error)}). Mend that and try again.") from None
