"""The service as real processes on loopback: Postgres, Redis, uvicorn and Celery workers."""

import os
import secrets
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import httpx2
import psycopg
from redis import Redis

from seasift.store.embedded.programs import install
from seasift.store.embedded.server import Server
from tests.support.client import Api
from tests.support.processes import SEASIFT, free_port, is_listening, seasift, wait_for


class Cluster(Api):
    def __init__(self, folder, env, command):
        self.folder, self.command = folder, command
        self.spool = folder / "spool"
        self.spool.mkdir(parents=True, exist_ok=True)
        self.workers, self.api, self.redis = [], None, None
        self._postgres = Server(folder)
        self._api_port, self._redis_port = free_port(), free_port()
        self.token, self._redis_password = secrets.token_hex(16), secrets.token_hex(16)
        self.env = {
            "SEASIFT_DATABASE_URL": self._postgres.ensure_running(),
            "SEASIFT_BROKER_URL": f"redis://:{self._redis_password}@127.0.0.1:{self._redis_port}/0",
            "SEASIFT_TOKEN": self.token,
            "SEASIFT_SPOOL_DIR": str(self.spool),
        } | env
        self.http = httpx2.Client(
            base_url=f"http://127.0.0.1:{self._api_port}", headers={"Authorization": f"Bearer {self.token}"}, timeout=60
        )

    def start_redis(self, certificate=None):
        """With a certificate it speaks only TLS."""
        options = ["--bind", "127.0.0.1", "--requirepass", self._redis_password]
        options += certificate.redis_options(self._redis_port) if certificate else ["--port", self._redis_port]
        self.redis = self._start("redis", [install("redis-server") / "redis-server", *options, "--save", ""])
        wait_for(lambda: is_listening(self._redis_port))

    def flush_redis(self):
        with Redis.from_url(self.env["SEASIFT_BROKER_URL"]) as redis:
            redis.flushall()

    @contextmanager
    def postgres_down(self):
        """An immediate stop, as in a crash: it must replay its log to come back."""
        lines = (self.folder / "postgres" / "postmaster.pid").read_text().splitlines()
        os.kill(int(lines[0]), signal.SIGQUIT)
        self._postgres.wait_until_stopped()
        try:
            yield
        finally:
            self._postgres = Server(self.folder, sockets=lines[4])
            self._postgres.ensure_running()

    def start_api(self):
        self.api = self._start("api", [self.command, "serve", "--port", self._api_port])
        wait_for(self._is_healthy, explain=self.logs)

    def start_worker(self, wrapper=(), **env):
        arguments = [*wrapper, self.command, "worker", "--workers", 1]
        self.workers.append(self._start(f"worker-{len(self.workers)}", arguments, env))
        return self.workers[-1]

    def kill(self, process):
        process.kill()
        process.wait()

    def log_of(self, worker):
        return (self.folder / f"worker-{self.workers.index(worker)}.out").read_text()

    def logs(self, last=3000):
        return "\n".join(f"== {path.name}\n{path.read_text()[-last:]}" for path in sorted(self.folder.glob("*.out")))

    def sql(self, statement, *parameters):
        with psycopg.connect(self.env["SEASIFT_DATABASE_URL"]) as connection:
            return connection.execute(statement, parameters).fetchall()

    def finish(self, job, timeout_s=120):
        def ended():
            response = self.http.get(f"/jobs/{job['id']}")
            return response.is_success and response.json()["state"] not in {"scanning", "running"} and response.json()

        return wait_for(ended, timeout_s, lambda: f"{self.job(job['id'])}\n{self.logs()}")

    def stop(self):
        for process in filter(None, [*self.workers, self.api, self.redis]):
            self.kill(process)
        self.http.close()
        self._postgres.stop()

    def _is_healthy(self):
        with suppress(httpx2.TransportError):
            return self.http.get("/health").is_success

    def _start(self, name, arguments, env=None):
        with (self.folder / f"{name}.out").open("ab") as log:
            env = os.environ | self.env | (env or {})
            return subprocess.Popen(list(map(str, arguments)), env=env, cwd=self.folder, stdout=log, stderr=log)


@contextmanager
def cluster(folder, env, command=SEASIFT):
    """Everything but the workers."""
    with ExitStack() as stack:
        service = Cluster(folder, env, command)
        stack.callback(service.stop)
        seasift("migrate", env=service.env, command=command, cwd=folder)
        service.start_redis()
        service.start_api()
        yield service
