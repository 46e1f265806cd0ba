"""S3's failures in a user's words. The server's own text is dropped: it can quote keys, tokens and signed URLs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import urllib3.exceptions
from botocore import exceptions
from botocore.parsers import ResponseParserError

from seasift.core.errors import UnavailableError
from seasift.inputs.archive.s3_client import Clients
from seasift.inputs.archive.sources import OutOfReachError

ARCHIVED = "InvalidObjectState"
MISSING_BUCKET = ("NoSuchBucket", "InvalidBucketName")
CHANGED = ("NoSuchKey", "404", "PreconditionFailed", "412", "InvalidRange")
_EXPIRED = ("ExpiredToken", "TokenRefreshRequired", "InvalidToken", "RequestExpired")
_UNKNOWN_KEY = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidSecurity")


@dataclass(frozen=True)
class Refusal:
    """A server's answer that is not the one asked for."""

    status: int
    code: str
    signed: bool

    @classmethod
    def of(cls, error: exceptions.ClientError, *, signed: bool) -> "Refusal":
        code = re.sub(r"[^\w.]", "", error.response.get("Error", {}).get("Code") or "")[:60]
        return cls(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0), code, signed)

    @property
    def is_overload(self) -> bool:
        by_code = self.code == "RequestTimeout" or "Throttl" in self.code  # these come with status 400
        return by_code or self.status >= 500 or self.status in (408, 429)

    def credentials_fault(self) -> UnavailableError | None:
        """What would be refused for every bucket and object alike."""
        if self.code in _EXPIRED:
            return UnavailableError(f"The S3 credentials have expired ({self.code}). Renew them.")
        if self.code in _UNKNOWN_KEY:
            return UnavailableError(
                f"The S3 server does not accept the credentials ({self.code}). "
                "Correct them, or unset them to read only what is public."
            )
        if self.code == "RequestTimeTooSkewed":
            return UnavailableError("S3 refuses this machine's requests because its clock is wrong. Set the clock.")
        return None

    def of_listing(self, url: str, clients: Clients, *, paying: bool) -> UnavailableError:
        if self.code == "UserProjectMissing":
            return UnavailableError(f"{url} charges its readers, which Seasift supports only for s3:// buckets.")
        if self.status not in (401, 403):
            advice = "" if self.signed else f" There are no credentials: it may need {clients.key_settings}."
            return UnavailableError(
                f"S3 refused the request for {url} ({self.code}). Check the region and endpoint.{advice}"
            )
        advice = (
            "Check the credentials, and that they may list and read."
            if self.signed
            else f"It is not public, and there are no credentials: set {clients.key_settings}."
        )
        if clients.can_pay and not paying:
            advice += " If the bucket charges its readers, set SEASIFT_REQUESTER_PAYS=true to accept that."
        return UnavailableError(f"S3 denies access to {url} ({self.code}). {advice}")

    def of_object(self, clients: Clients) -> OutOfReachError:
        if self.code == ARCHIVED:
            reason = "it is in archive storage (such as Glacier); restore it, then try again"
        elif not self.signed:
            reason = f"it is not public ({self.code}), and there are no credentials; set {clients.key_settings}"
        elif self.code.startswith("KMS"):
            reason = f"its KMS key cannot be used ({self.code}); the key must be enabled, and allow kms:Decrypt"
        elif self.status in (401, 403):
            reason = (
                f"access to it is denied ({self.code}); the credentials need s3:GetObject on it "
                "and, if it is encrypted with a KMS key, kms:Decrypt on that key"
            )
        else:
            reason = (
                f"the server refuses to send it ({self.code}); if it is encrypted with "
                "a key that the client must supply (SSE-C), store it again without one"
            )
        return OutOfReachError(reason)


@contextmanager
def transfer_explained(bucket: str, clients: Clients) -> Iterator[None]:
    """Translate what goes wrong short of a refusal."""
    try:
        yield
    except (exceptions.ConnectTimeoutError, exceptions.ReadTimeoutError):
        raise UnavailableError(f"S3 is too slow: bucket {bucket} did not answer in time.") from None
    except exceptions.SSLError:
        raise UnavailableError(
            "S3 cannot be reached securely. Check its certificate. If a private authority signed it, "
            "AWS_CA_BUNDLE must name a readable file with that authority's own."
        ) from None
    except (
        exceptions.ConnectionError,
        exceptions.HTTPClientError,
        exceptions.IncompleteReadError,
        urllib3.exceptions.HTTPError,
        ResponseParserError,
    ):
        raise UnavailableError(
            f"S3 cannot be reached, or broke off, for bucket {bucket}. "
            f"Check the network and {clients.endpoint_setting}."
        ) from None
    except exceptions.BotoCoreError as error:
        clients.renew_if_old()
        raise UnavailableError(f"A request to bucket {bucket} failed in boto3 ({type(error).__name__}).") from None
