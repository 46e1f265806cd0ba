"""Servers as institutes run them: an older Postgres, PgBouncer, and Redis behind TLS."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from unittest.mock import patch

import pytest
from sqlalchemy import make_url

from seasift.store.embedded import server
from seasift.store.embedded.programs import install
from tests.support.processes import free_port, is_listening, wait_for

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin")
needs_pgbouncer = pytest.mark.skipif(not PGBOUNCER, reason="PgBouncer is not installed")


@contextmanager
def postgres(folder, version=server.NEW_VERSION):
    """Yields the URL of a new, empty server."""
    folder.mkdir(exist_ok=True)
    running = server.Server(folder)
    try:
        with patch.object(server, "NEW_VERSION", str(version)):
            url = running.ensure_running()
        yield url
    finally:
        running.stop()


@contextmanager
def pgbouncer(folder, url, pool_mode, **settings):
    """Yields the URL of a pooler in front of `url`. It takes its sessions in turn, so that clients change session."""
    behind, port = make_url(url), free_port()
    (folder / "users.txt").write_text(f'"{behind.username}" ""\n')
    settings |= {
        "listen_addr": "127.0.0.1",
        "listen_port": port,
        "unix_socket_dir": "",
        "auth_type": "trust",
        "auth_file": folder / "users.txt",
        "pool_mode": pool_mode,
        "server_round_robin": 1,
    }
    lines = ["[databases]", f"* = host={behind.query['host']} port={behind.query['port']}", "[pgbouncer]"]
    (folder / "pgbouncer.ini").write_text("\n".join([*lines, *(f"{name} = {each}" for name, each in settings.items())]))
    with _listening([*server._as_ordinary_user(), PGBOUNCER, folder / "pgbouncer.ini"], port, folder):
        yield f"postgresql://{behind.username}@127.0.0.1:{port}/{behind.database}"


class Certificate:
    """Self-signed, so it is its own authority."""

    def __init__(self, folder, name="IP:127.0.0.1"):
        folder.mkdir(exist_ok=True)
        self.path, self.key = folder / "certificate.pem", folder / "key.pem"
        command = [install("redis-server") / "openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", "/CN=test"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-addext", f"subjectAltName={name}"]
        subprocess.run([*command, "-out", self.path, "-keyout", self.key], check=True, capture_output=True)

    def redis_options(self, port, clients="no"):
        files = ["--tls-cert-file", self.path, "--tls-key-file", self.key, "--tls-ca-cert-file", self.path]
        return ["--port", 0, "--tls-port", port, *files, "--tls-auth-clients", clients]


@contextmanager
def tls_redis(certificate, clients="no"):
    port = free_port()
    command = [install("redis-server") / "redis-server", "--bind", "127.0.0.1", "--save", ""]
    with _listening([*command, *certificate.redis_options(port, clients)], port, certificate.path.parent):
        yield f"rediss://127.0.0.1:{port}/0"


@contextmanager
def _listening(command, port, folder):
    log_path = folder / "server.out"
    with log_path.open("wb") as log, subprocess.Popen(list(map(str, command)), stdout=log, stderr=log) as process:
        try:
            wait_for(lambda: is_listening(port), 30, log_path.read_text)
            yield
        finally:
            process.kill()
