"""The worker container's health check: Postgres lets it in, and its Celery worker answers through Redis."""

import os
import socket
import sys

import psycopg
from kombu.exceptions import OperationalError
from redis import RedisError

from seasift_worker.broker import Broker

TIMEOUT_S = 5


def find_fault() -> str | None:
    # A container has a host name of its own, so no other worker can answer for this one.
    ours = f"seasift-*@{socket.gethostname()}"
    control = Broker.parse(os.environ["SEASIFT_BROKER_URL"]).celery().control
    try:
        psycopg.connect(os.environ["SEASIFT_DATABASE_URL"], connect_timeout=TIMEOUT_S).close()
        answers = control.inspect(pattern=ours, matcher="glob", limit=1, timeout=TIMEOUT_S).ping()
    except psycopg.OperationalError as error:
        return f"Postgres: {error}"
    except (OperationalError, RedisError) as error:
        return f"Redis: {error}"
    return None if answers else "The worker does not answer."


if __name__ == "__main__":
    sys.exit(find_fault())
