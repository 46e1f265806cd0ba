"""The few requests that a client is built on. `local.py` serves them from a database, and `remote.py` over HTTP."""

from contextlib import AbstractContextManager
from typing import Protocol

import pyarrow as pa

from seasift.core.arrays import Float32s
from seasift.schemas.deployments import JobRequest
from seasift.schemas.jobs import JobView
from seasift.schemas.search import SearchView

# A question as a URL holds it. Both backends get the same text, so they accept and refuse the same.
Parameters = dict[str, str | list[str]]


class Backend(Protocol):
    def table(self, answer: str, parameters: Parameters) -> pa.Table:
        """Return the whole of an answer, or raise."""

    def search(self, parameters: Parameters, clip: bytes | None) -> SearchView: ...

    def samples(self, recording_id: int, parameters: Parameters) -> tuple[Float32s, int]:
        """Return an excerpt as it was recorded, and its rate in Hz."""

    def submit(self, request: JobRequest) -> JobView: ...

    def job(self, job_id: int) -> JobView: ...

    def current_job_id(self, deployment_id: int) -> int: ...

    def working_on(self, deployment_id: int, workers: int | None) -> AbstractContextManager[None]:
        """Have a deployment's work done while the block lasts."""

    def close(self) -> None: ...
