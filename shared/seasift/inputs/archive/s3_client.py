"""This process's S3 clients: for each service, one that signs its requests and one that does not."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

import boto3
import botocore.session
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ConfigParseError, ProfileNotFound

from seasift.core.errors import UnavailableError
from seasift.inputs.archive.location import GS_SCHEME

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

# A server that is down or silent is given up within 35 s. The ledger does the patient retrying.
CONFIG = Config(
    connect_timeout=5,
    read_timeout=15,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=32,
    response_checksum_validation="when_required",  # Ceph sends the whole object's checksum with a range
)
GOOGLE_ENDPOINT = "https://storage.googleapis.com"
# Looking for credentials can take seconds, which a thousand denied objects must not each spend.
RENEW_AFTER_S = 10

_lock = threading.RLock()


class CredentialsError(UnavailableError):
    """Credentials are set up, but cannot be had."""


class Clients:
    """The clients of S3, or of the server that boto3's own settings name. Each is made when it is first needed."""

    endpoint_setting = "AWS_ENDPOINT_URL"
    key_settings = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
    can_pay = True

    def __init__(self) -> None:
        self.answers_signed: dict[str, bool] = {}  # for each bucket, the way that last worked
        self._role: boto3.Session | None = None
        self.renew()

    def renew(self) -> None:
        """Read the settings and look for credentials again, at the next request."""
        with _lock:
            self._signed: S3Client | None = None
            self._unsigned: S3Client | None = None
            self._found: dict[str, boto3.Session | None] = {}
            self._renewed_s = time.monotonic()

    def renew_if_old(self) -> None:
        with _lock:
            if time.monotonic() - self._renewed_s >= RENEW_AFTER_S:
                self.renew()

    def has_user_credentials(self) -> bool:
        """Whether the user has set any up. No metadata service is asked."""
        try:
            return self._user_session() is not None
        except CredentialsError:
            return True

    def unsigned(self) -> "S3Client":
        with _lock, self._settings_explained():
            if self._unsigned is None:
                config = CONFIG.merge(Config(signature_version=UNSIGNED))
                self._unsigned = self._new_client(boto3.Session(botocore_session=self._new_session()), config)
            return self._unsigned

    def signed(self) -> "S3Client | None":
        """The client that signs its requests, or None if there are no credentials."""
        with _lock:
            session = self._user_session() or self._role_session()
            if session is None:
                return None
            if self._signed is None:
                with self._settings_explained():
                    self._signed = self._new_client(session, CONFIG)
            client = self._signed
        # Within a request, a refusal to refresh them would pass for the bucket's own.
        with self._credentials_explained():
            if credentials := session.get_credentials():
                credentials.get_frozen_credentials()
        return client

    def _user_session(self) -> boto3.Session | None:
        with _lock, self._credentials_explained():
            if "user" not in self._found:
                self._found["user"] = self._find_user_session()
            return self._found["user"]

    def _role_session(self) -> boto3.Session | None:
        if "role" not in self._found:
            with self._credentials_explained():
                # One that was found before outlasts an outage of the metadata service.
                self._found["role"] = self._role = self._find_role_session() or self._role
        return self._found["role"]

    def _find_user_session(self) -> boto3.Session | None:
        session = self._new_session()
        session.get_component("credential_provider").remove("iam-role")
        return boto3.Session(botocore_session=session) if session.get_credentials() else None

    def _find_role_session(self) -> boto3.Session | None:
        session = boto3.Session()
        return session if session.get_credentials() else None

    def _new_session(self) -> botocore.session.Session:
        return botocore.session.Session()

    def _new_client(self, session: boto3.Session, config: Config) -> "S3Client":
        return session.client("s3", config=config)

    @contextmanager
    def _settings_explained(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ValueError) as error:
            raise self._invalid_settings(error) from None

    @contextmanager
    def _credentials_explained(self) -> Iterator[None]:
        try:
            yield
        except (ProfileNotFound, ConfigParseError) as error:
            raise self._invalid_settings(error) from None
        except (BotoCoreError, ClientError, OSError, RuntimeError, ValueError) as error:
            raise CredentialsError(
                f"No usable S3 credentials ({type(error).__name__}). Renew them, or set {self.key_settings}."
            ) from None

    def _invalid_settings(self, error: Exception) -> UnavailableError:
        return UnavailableError(
            f"The S3 settings are not valid ({type(error).__name__}). "
            f"Check {self.endpoint_setting}, the region, AWS_PROFILE and the files that define it."
        )


class GoogleClients(Clients):
    """The clients of Google Cloud Storage. No key, profile or endpoint that is meant for AWS is used."""

    endpoint_setting = "GS_ENDPOINT_URL"
    key_settings = "GS_ACCESS_KEY_ID and GS_SECRET_ACCESS_KEY"
    can_pay = False  # Google wants a project to bill, which S3's requests cannot name

    def _find_user_session(self) -> boto3.Session | None:
        key, secret = os.environ.get("GS_ACCESS_KEY_ID"), os.environ.get("GS_SECRET_ACCESS_KEY")
        if key and secret:
            return boto3.Session(key, secret, botocore_session=self._new_session())
        if key or secret:
            raise CredentialsError(f"Set both {self.key_settings}, or neither.")
        return None

    def _find_role_session(self) -> None:
        return None

    def _new_session(self) -> botocore.session.Session:
        # Each is given as: its name in a file, its variable, its default, its conversion.
        no_file = (None, None, os.devnull, None)
        no_profile, no_metadata = (None, None, None, None), (None, None, "legacy", None)
        return botocore.session.Session(
            {"profile": no_profile, "config_file": no_file, "credentials_file": no_file, "defaults_mode": no_metadata}
        )

    def _new_client(self, session: boto3.Session, config: Config) -> "S3Client":
        plain = Config(use_dualstack_endpoint=False, use_fips_endpoint=False)
        endpoint = os.environ.get("GS_ENDPOINT_URL") or GOOGLE_ENDPOINT
        return session.client("s3", "auto", endpoint_url=endpoint, config=config.merge(plain))


def clients_for(scheme: str) -> Clients:
    with _lock:
        settings = {name: os.environ[name] for name in os.environ if name.startswith(("AWS_", "GS_"))}
        for name in [name for name, value in settings.items() if not value]:
            del os.environ[name], settings[name]  # boto3 would look for a profile, region or file of that empty name
        return _new_clients(scheme, os.getpid(), frozenset(settings.items()))


@lru_cache(maxsize=2)
def _new_clients(scheme: str, pid: int, settings: frozenset[tuple[str, str]]) -> Clients:
    """The last two arguments only key the cache: a forked child must not share its parent's connections."""
    return GoogleClients() if scheme == GS_SCHEME else Clients()
