"""A client's requests, sent to the API."""

import io
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

import pyarrow as pa
import soundfile
from pyarrow.parquet import ParquetFile
from pydantic import BaseModel, ValidationError

from seasift.client.backend import Parameters
from seasift.client.transport import Transport
from seasift.core.arrays import Float32s
from seasift.core.errors import InvalidInputError, NotFoundError, UnavailableError
from seasift.schemas.deployments import JobRequest
from seasift.schemas.jobs import JobView
from seasift.schemas.paging import Page
from seasift.schemas.search import SearchView

View = TypeVar("View", bound=BaseModel)


class _Deployment(BaseModel):
    job: int


class Remote:
    def __init__(self, url: str, token: str | None) -> None:
        self._http = Transport(url, token)
        try:  # a wrong address or token shows at once
            reply = self._http.get("/jobs", {"limit": "1"})
        except NotFoundError:
            reply = b""
        self._read(Page[JobView], reply)

    def __str__(self) -> str:
        return self._http.url

    def table(self, answer: str, parameters: Parameters) -> pa.Table:
        reply = self._http.get(f"/exports/{answer}.parquet", parameters)
        try:
            return ParquetFile(pa.BufferReader(reply)).read()
        except (pa.ArrowInvalid, OSError):  # a proxy may pass a part off as the whole, but the footer is then missing
            raise UnavailableError(self._http.broke_off()) from None

    def search(self, parameters: Parameters, clip: bytes | None) -> SearchView:
        if clip is None:
            return self._read(SearchView, self._http.get("/search", parameters))
        return self._read(SearchView, self._http.post("/search", parameters, clip, "application/octet-stream"))

    def samples(self, recording_id: int, parameters: Parameters) -> tuple[Float32s, int]:
        reply = self._http.get(f"/recordings/{recording_id}/samples.wav", parameters)
        if len(reply) != int.from_bytes(reply[4:8], "little") + 8:  # the decoder would take a part of a WAV
            raise UnavailableError(self._http.broke_off())
        samples, rate_hz = soundfile.read(io.BytesIO(reply), dtype="float32")
        return samples, rate_hz

    def submit(self, request: JobRequest) -> JobView:
        body = request.model_dump_json(exclude_unset=True).encode()
        return self._read(JobView, self._http.post("/jobs", None, body, "application/json"))

    def job(self, job_id: int) -> JobView:
        return self._read(JobView, self._http.get(f"/jobs/{job_id}"))

    def current_job_id(self, deployment_id: int) -> int:
        return self._read(_Deployment, self._http.get(f"/deployments/{deployment_id}")).job

    def working_on(self, deployment_id: int, workers: int | None) -> AbstractContextManager[None]:
        return nullcontext()  # the service has workers of its own

    def close(self) -> None:
        """No connection outlasts its request."""

    def _read(self, view: type[View], reply: bytes) -> View:
        try:
            return view.model_validate_json(reply)
        except ValidationError:
            raise InvalidInputError(
                f"{self} does not answer as this version of Seasift does. Check the address, which is that of the "
                "API and not of a page, and the service's version."
            ) from None
