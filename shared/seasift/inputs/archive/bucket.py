"""Requests to one bucket: whether they are signed, and who is to blame when they are refused."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, TypeVar

from botocore.exceptions import ClientError

from seasift.core.errors import FileChangedError, MissingSourceError, UnavailableError
from seasift.core.settings import load_settings
from seasift.core.text import printable
from seasift.inputs.archive.location import split_bucket
from seasift.inputs.archive.s3_client import CredentialsError, clients_for
from seasift.inputs.archive.s3_errors import ARCHIVED, CHANGED, MISSING_BUCKET, Refusal, transfer_explained

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client
    from mypy_boto3_s3.type_defs import GetObjectOutputTypeDef, HeadObjectOutputTypeDef, ListObjectsV2OutputTypeDef

Response = TypeVar("Response")
Request = Callable[["S3Client", dict[str, Any]], Response]  # the dict holds the arguments that all requests share


class _Refusals:
    """What came of the requests that were tried so far."""

    def __init__(self) -> None:
        self.seen: list[Refusal] = []
        self.credentials_fault: UnavailableError | None = None

    def __bool__(self) -> bool:
        return bool(self.seen or self.credentials_fault)

    def clearest(self) -> Refusal:
        """A signed request's refusal, if there was one."""
        return sorted(self.seen, key=lambda refusal: refusal.signed)[-1]

    def add(self, refusal: Refusal) -> None:
        self.seen.append(refusal)
        self.credentials_fault = self.credentials_fault or refusal.credentials_fault()


class Bucket:
    """A request that is refused is tried the other way: unsigned for a public bucket, or signed for a private one."""

    def __init__(self, source: str) -> None:
        self._scheme, self._name, self.prefix = split_bucket(source)
        self._paying = load_settings().requester_pays

    def check(self) -> None:
        self._list(_Refusals(), MaxKeys=1)

    def pages(self) -> Iterator["ListObjectsV2OutputTypeDef"]:
        token = None
        while True:
            page = self._list(_Refusals(), **({"ContinuationToken": token} if token else {}))
            yield page
            if not page.get("IsTruncated"):
                return
            if page.get("NextContinuationToken", "") in ("", token):
                raise UnavailableError(
                    f"{self._url('')} gives only part of its listing. Its server must support ListObjectsV2."
                )
            token = page["NextContinuationToken"]

    def head(self, key: str) -> "HeadObjectOutputTypeDef":
        return self._object(key, lambda client, shared: client.head_object(Key=self.prefix + key, **shared))

    def get(self, key: str, **arguments: Any) -> "GetObjectOutputTypeDef":
        return self._object(key, lambda client, shared: client.get_object(Key=self.prefix + key, **shared, **arguments))

    def explained(self) -> AbstractContextManager[None]:
        return transfer_explained(self._name, clients_for(self._scheme))

    def _list(self, refusals: _Refusals, **arguments: Any) -> "ListObjectsV2OutputTypeDef":
        page = self._try_both_ways(
            None, lambda client, shared: client.list_objects_v2(Prefix=self.prefix, **shared, **arguments), refusals
        )
        if page is not None:
            return page
        clients = clients_for(self._scheme)
        clients.renew()
        raise refusals.credentials_fault or refusals.clearest().of_listing(self._url(""), clients, paying=self._paying)

    def _object(self, key: str, request: Request[Response]) -> Response:
        if (response := self._try_both_ways(key, request, _Refusals())) is not None:
            return response
        # The object is blamed only if it is refused both before and after a listing that works.
        clients, refusals = clients_for(self._scheme), _Refusals()
        clients.renew_if_old()
        self._check_still_listed(refusals)
        refusals.seen.clear()
        if (response := self._try_both_ways(key, request, refusals)) is not None:
            return response
        raise refusals.credentials_fault or refusals.clearest().of_object(clients)

    def _check_still_listed(self, refusals: _Refusals) -> None:
        try:
            self._list(refusals, MaxKeys=1)
        except MissingSourceError as error:
            raise UnavailableError(str(error)) from None

    def _try_both_ways(self, key: str | None, request: Request[Response], refusals: _Refusals) -> Response | None:
        """None if it is refused both ways. `key` is None for a listing."""
        clients = clients_for(self._scheme)
        # Where the user has set up no credentials, a public bucket is read without a word to a metadata service.
        if (first := clients.answers_signed.get(self._name)) is None:
            first = clients.has_user_credentials()
        for signed in (first, not first):
            shared = {"Bucket": self._name}
            if signed and self._paying and clients.can_pay:
                shared["RequestPayer"] = "requester"
            try:
                client = clients.signed() if signed else clients.unsigned()
                if client is None:
                    continue
                with transfer_explained(self._name, clients):
                    response = request(client, shared)
            except CredentialsError as error:
                refusals.credentials_fault = error
            except ClientError as error:
                refusal = Refusal.of(error, signed=signed)
                self._raise_if_final(refusal, key, after_others=bool(refusals))
                refusals.add(refusal)
            else:
                clients.answers_signed[self._name] = signed
                return response
        return None

    def _raise_if_final(self, refusal: Refusal, key: str | None, *, after_others: bool) -> None:
        """Some servers tell a stranger that nothing exists, so that is doubted after another refusal."""
        clients, url = clients_for(self._scheme), self._url(key or "")
        if refusal.is_overload:
            raise UnavailableError(f"S3 is failing or overloaded ({refusal.code}) for {url}.") from None
        if refusal.code in MISSING_BUCKET and not after_others:
            missing = f"The bucket {self._name} does not exist. Check its name and {clients.endpoint_setting}."
            raise (MissingSourceError if key is None else UnavailableError)(missing) from None
        if key is not None and refusal.code == ARCHIVED:
            raise refusal.of_object(clients) from None
        if key is not None and refusal.code in CHANGED:
            if after_others:
                self._check_still_listed(_Refusals())
            raise FileChangedError(f"{url} was replaced or removed after it was listed.") from None

    def _url(self, key: str) -> str:
        return printable(f"{self._scheme}{self._name}/{self.prefix}{key}")
