"""Read SEASIFT_BROKER_URL once, so that Celery and the tick's own client reach Redis in the same way.

Left to themselves they differ: Celery verifies no certificate, and each knows other spellings of the options.
"""

import re
import ssl
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from celery import Celery
from redis import Redis

from seasift.core.errors import InvalidInputError

QUEUE = "seasift"
TASK = "seasift.work"

# To a client, "optional" means the same as "required": a server always shows a certificate.
_VERIFIES = {"required": True, "optional": True, "none": False, "2": True, "1": True, "0": False}
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_FILE_OPTIONS = ("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile")
_TLS_OPTIONS = ("ssl_cert_reqs", "ssl_check_hostname", *_FILE_OPTIONS, "ssl_password", "ssl_ciphers")


@dataclass(frozen=True)
class Broker:
    url: str = field(repr=False)  # without its TLS options
    tls: dict[str, Any] = field(repr=False)  # arguments of redis-py's SSLConnection; empty without TLS

    @classmethod
    def parse(cls, url: str) -> Self:
        try:
            parts = urlsplit(url)
            is_sound = url.startswith(("redis://", "rediss://")) and parts.port != 0
            is_sound &= bool(re.fullmatch(r"/?|/[0-9]+", parts.path))  # the number of the database
        except ValueError:
            is_sound = False
        if not is_sound:
            raise InvalidInputError(
                "SEASIFT_BROKER_URL must look like redis://:PASSWORD@HOST:6379/0, or begin with rediss:// for TLS."
            )
        given = dict(parse_qsl(parts.query))
        if unknown := given.keys() - _TLS_OPTIONS:
            raise InvalidInputError(
                f"SEASIFT_BROKER_URL has an unknown option, {min(unknown)}. "
                f"It takes only those for TLS: {', '.join(_TLS_OPTIONS)}."
            )
        if given and parts.scheme != "rediss":
            raise InvalidInputError(f"SEASIFT_BROKER_URL has {min(given)}, so it must begin with rediss://.")
        return cls(url.partition("?")[0], _tls_arguments(given) if parts.scheme == "rediss" else {})

    def client(self) -> Redis:
        return Redis.from_url(self.url, socket_timeout=5, socket_connect_timeout=5, **self.tls)

    def celery(self) -> Celery:
        app = Celery("seasift", broker=self.url)
        app.conf.update(
            task_default_queue=QUEUE,
            # The ledger brings lost work back, so Redis need neither redeliver nor remember.
            task_acks_late=False,
            task_ignore_result=True,
            worker_disable_prefetch=True,
            worker_prefetch_multiplier=1,
            broker_use_ssl=self.tls or False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_transport_options={"socket_connect_timeout": 10, "socket_timeout": 30, "socket_keepalive": True},
        )
        return app


def _tls_arguments(given: dict[str, str]) -> dict[str, Any]:
    verifies = _VERIFIES.get(given.get("ssl_cert_reqs", "required").lower().removeprefix("ssl.").removeprefix("cert_"))
    if verifies is None:
        raise InvalidInputError("In SEASIFT_BROKER_URL, ssl_cert_reqs must be required, optional or none.")
    checks_name = _BOOLEANS.get(given.get("ssl_check_hostname", "true").lower())
    if checks_name is None:
        raise InvalidInputError("In SEASIFT_BROKER_URL, ssl_check_hostname must be true or false.")
    _try_files(given)
    return given | {
        "ssl_cert_reqs": ssl.CERT_REQUIRED if verifies else ssl.CERT_NONE,
        "ssl_check_hostname": verifies and checks_name,
    }


def _try_files(given: dict[str, str]) -> None:
    """A file that cannot be used would otherwise look like an outage, and be waited for without end."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if path := given.get("ssl_ca_certs"):
            context.load_verify_locations(path)
        if path := given.get("ssl_certfile"):
            context.load_cert_chain(path, given.get("ssl_keyfile"), given.get("ssl_password", ""))
    except (OSError, ValueError) as error:
        raise InvalidInputError(
            f"The certificate {path} in SEASIFT_BROKER_URL cannot be loaded ({error}). "
            "It, and a client certificate's key, must be readable PEM files."
        ) from None
