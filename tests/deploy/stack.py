"""Run what `docker-compose config` printed as processes on loopback, in the place of a Docker engine.

Only host names, ports and paths are mapped. `_set_up_postgres` stands in for that image's first start.
"""

import os
import random
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from shutil import rmtree

import boto3
import httpx2

from seasift.store.embedded.programs import install
from tests.deploy.compose import environment_of
from tests.support.client import Api
from tests.support.processes import is_listening, wait_for

_IMAGES = {"postgres": "postgresql 18.*", "redis": "redis-server", "s3": "garage"}
_PORTS = ("5432", "6379", "8000", "8333", "3901")
_NOT_ROOT = ["unshare", "--user", "--map-user=65534", "--map-group=65534"] if os.geteuid() == 0 else []
# All that backup.sh and restore.sh ask of Docker is to run a program in the Postgres container.
_DOCKER = """#!/bin/sh
[ "$1 $2 $4 $5" = "compose -f exec -T" ] && [ -f "$3" ] || exit 64
shift 5
if [ "$1" = --env ]; then export "$2"; shift 2; fi
[ "$1" = postgres ] || exit 64
shift
exec "$@"
"""


class Stack(Api):
    def __init__(self, checkout):
        self.checkout, self.services, self.running = checkout, checkout.services(), {}
        self.folder = checkout.folder / "engine"
        (self.folder / "bin").mkdir(parents=True)
        (self.folder / "bin/docker").write_text(_DOCKER)
        (self.folder / "bin/docker").chmod(0o755)
        self._sockets = tempfile.mkdtemp(dir="/tmp")  # a socket's path must be short
        self.ports = dict(zip(_PORTS, _free_ports(), strict=False))
        self.http = httpx2.Client(
            base_url=f"http://127.0.0.1:{self.ports['8000']}",
            headers={"Authorization": f"Bearer {checkout.env()['SEASIFT_TOKEN']}"},
            timeout=60,
        )

    def up(self, *names):
        """Start services after what they depend on, and wait until they are healthy or have ended well."""
        names = names or list(self.services)
        for name in names:
            for needed in self.services[name].get("depends_on", {}):
                self.up(needed)
            if name not in self.running:
                self.start(name)
        for name in names:
            if "healthcheck" in self.services[name]:
                wait_for(lambda name=name: self._is_up(name), explain=self.logs)
            else:
                assert self.running[name].wait() == 0, self.logs()

    def start(self, name):
        service, user = self.services[name], []
        if name == "postgres":
            self._set_up_postgres()
            user = _NOT_ROOT
        with (self.folder / f"{name}.out").open("ab") as log:
            command = [*(service.get("entrypoint") or []), *(service.get("command") or [])]
            self.running[name] = self._popen(name, [*user, *command], stdout=log, stderr=log)
        return self.running[name]

    def stop(self, *names):
        """As Docker would, except that needing SIGKILL after the grace period is an error."""
        for name in names:
            if process := self.running.pop(name, None):
                process.send_signal(signal.SIGINT if name == "postgres" else signal.SIGTERM)
                try:
                    process.wait(_seconds(self.services[name].get("stop_grace_period", "10s")))
                finally:
                    process.kill()
        # `docker compose up` runs the migration again.
        self.running.pop("migrate", None)

    def check(self, name):
        """The health check's complaint, or None."""
        kind, *command = self.services[name]["healthcheck"]["test"]
        assert kind == "CMD"
        process = self._popen(name, command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        try:
            output = process.communicate(timeout=30)[0]
        finally:
            process.kill()
        return output or "failed" if process.returncode else None

    def shell(self, script):
        """Follow a block of the docs. Returns the result of its last command that is not `up` or `stop`."""
        result = None
        for line in script.splitlines():
            match [word for word in shlex.split(line) if not word.startswith("-")]:
                case ["docker", "compose", "up" | "stop" as verb, *names]:
                    getattr(self, verb)(*names)
                case _:
                    env = self.env("postgres")
                    result = subprocess.run(
                        ["sh", "-c", line], env=env, cwd=self.checkout.folder, capture_output=True, text=True
                    )
                    if result.returncode:
                        break
        return result

    def env(self, name):
        programs = install(_IMAGES[name]) if name in _IMAGES else Path(sys.executable).parent
        env = {key: self.mapped(name, value) for key, value in environment_of(self.services[name]).items()}
        env |= {"PATH": f"{programs}:{self.folder / 'bin'}:{os.defpath}", "HOME": str(self.folder)}
        if name == "postgres":
            env |= {"PGDATA": str(self.folder / "postgres"), "PGHOST": self._sockets, "PGPORT": self.ports["5432"]}
        if "PYTHONPATH" in os.environ:  # so that the processes run the code that the tests do
            env["PYTHONPATH"] = os.environ["PYTHONPATH"]
        return env | {"AWS_EC2_METADATA_DISABLED": "true"}

    def mapped(self, name, text):
        text = re.sub(r"\b(postgres|redis|s3)(?=:\d)|\b0\.0\.0\.0\b", "127.0.0.1", text)
        text = re.sub(rf"\b({'|'.join(_PORTS)})\b", lambda port: self.ports[port[0]], text)
        text = text.replace("/opt/seasift/check_worker.py", str(self.checkout.folder / "deploy/check_worker.py"))
        text = text.replace("/opt/start-s3.sh", str(self.checkout.folder / "deploy/s3/start.sh"))
        for volume in self.services[name].get("volumes", []):
            place = self.folder / volume["source"]  # a bind's source is absolute
            if not place.exists():
                place.mkdir(mode=0o700)
            text = re.sub(rf"(?<![\w/]){volume['target']}\b", str(place), text)
        return text

    def s3(self, **options):
        env = self.env("worker")
        keys = {"aws_access_key_id": env["AWS_ACCESS_KEY_ID"], "aws_secret_access_key": env["AWS_SECRET_ACCESS_KEY"]}
        return boto3.client("s3", "us-east-1", endpoint_url=env["AWS_ENDPOINT_URL"], **keys | options)

    def finish(self, job):
        wait_for(lambda: self.job(job["id"])["state"] not in {"scanning", "running"}, explain=self.logs)
        return self.job(job["id"])

    def logs(self, last=3000):
        return "\n".join(f"== {path.name}\n{path.read_text()[-last:]}" for path in sorted(self.folder.glob("*.out")))

    def close(self):
        self.http.close()
        for name in sorted(self.running, key=lambda name: name in _IMAGES):
            with suppress(subprocess.TimeoutExpired):
                self.stop(name)
        rmtree(self._sockets)

    def _is_up(self, name):
        assert self.running[name].poll() is None, self.logs()
        return self.check(name) is None

    def _popen(self, name, command, **options):
        command = [self.mapped(name, word) for word in command]
        return subprocess.Popen(command, env=self.env(name), cwd=self.folder, stdin=subprocess.DEVNULL, **options)

    def _set_up_postgres(self):
        env = self.env("postgres")
        data, user, password = Path(env["PGDATA"]), env["POSTGRES_USER"], self.folder / "password"
        if (data / "PG_VERSION").exists():
            return
        password.write_text(env["POSTGRES_PASSWORD"])
        options = [f"--username={user}", f"--pwfile={password}", "--no-sync", *env["POSTGRES_INITDB_ARGS"].split()]
        subprocess.run([*_NOT_ROOT, "initdb", *options], env=env, check=True, capture_output=True)
        with (data / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nunix_socket_directories = '{self._sockets}'\n")
        create = f"CREATE DATABASE {user}".encode()
        single = [*_NOT_ROOT, "postgres", "--single", "postgres"]
        subprocess.run(single, input=create, env=env, check=True, capture_output=True)


def _free_ports():
    """Below the range that the system hands out."""
    for port in random.sample(range(12_000, 22_000), 100):
        if not is_listening(port):
            yield str(port)


def _seconds(duration):
    return sum(int(count) * {"m": 60, "s": 1}[unit] for count, unit in re.findall(r"(\d+)([ms])", duration))
