"""Log lines for long-running processes, with every known secret blanked out."""

import logging
import os
import re
import time
from itertools import product
from urllib.parse import unquote

from seasift.core.settings import Settings

# The second also finds the password of a client certificate's key, as libpq and Redis name it.
_PASSWORDS_IN_URL = re.compile(r"://[^:/]*:(.+)@"), re.compile(r"password=([^&]+)")
_SECRET_VARIABLES = (
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN",
    "GS_SECRET_ACCESS_KEY",
    "PGPASSWORD",
)
# Blanking a shorter one would also hit ordinary words, and so give it away.
_MIN_SECRET_LENGTH = 6


class _RedactingFormatter(logging.Formatter):
    def __init__(self, secrets: list[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
        self.converter = time.gmtime
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


def start_logging(settings: Settings, level: int = logging.INFO) -> None:
    """Send every library's log, tracebacks included, through one redacting handler."""
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter(_secrets(settings)))
    logging.basicConfig(level=level, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for library in ("alembic", "botocore", "celery.app.trace", "celery.worker.strategy"):
        logging.getLogger(library).setLevel(max(level, logging.WARNING))


def _secrets(settings: Settings) -> list[str]:
    found = [token.get_secret_value() for token in (settings.token, settings.read_token) if token]
    found += [os.environ.get(name, "") for name in _SECRET_VARIABLES]
    urls = [url.get_secret_value() for url in (settings.database_url, settings.broker_url) if url]
    for url, pattern in product(urls, _PASSWORDS_IN_URL):
        for password in pattern.findall(url):
            found += [password, unquote(password)]
    return sorted((secret for secret in found if len(secret) >= _MIN_SECRET_LENGTH), key=len, reverse=True)
