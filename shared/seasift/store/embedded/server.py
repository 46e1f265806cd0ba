"""Create, start and stop the Postgres server of one data folder. `workspace.py` decides when."""

import fcntl
import os
import shutil
import signal
import stat
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from seasift.core.errors import UnavailableError
from seasift.store.embedded.programs import install

NEW_VERSION = "18"
_USER = "seasift"
# Recovery after a power cut replays the log first.
_READY_WITHIN_S = 300
_POLL_S = 0.02
_NOBODY = ["unshare", "--user", "--map-user=65534", "--map-group=65534"]
_ALTERNATIVE = "or set SEASIFT_DATABASE_URL to a Postgres of your own and run `seasift migrate`."


class Server:
    def __init__(self, workspace: Path, sockets: str | None = None) -> None:
        """`sockets` is the folder in which it must listen, because clients already look for it there."""
        self.sockets = sockets
        self._data = workspace / "postgres"
        self._log = workspace / "postgres.log"
        # Postgres inherits this lock and holds it while it lives. Its own pid file can be wrong: after a
        # reboot, or in a copy of a workspace, where it names the original's server.
        self._alive_lock = workspace / "postgres.lock"
        self._process: subprocess.Popen[bytes] | None = None

    def ensure_running(self) -> str:
        """Start the server, or adopt the one that runs. Returns its URL, which stays the same after a restart."""
        deadline_s, was_started = time.monotonic() + _READY_WITHIN_S, False
        while time.monotonic() < deadline_s:
            if not self.is_alive():
                if was_started:
                    raise UnavailableError(f"The workspace's Postgres did not start: {self._log_tail()}")
                was_started = True
                self._start()
            elif (lines := self._pid_file()) and lines[-1].strip() == "ready" and _process_exists(int(lines[0])):
                self.sockets = lines[4]
                return f"postgresql://{_USER}@/postgres?host={quote(lines[4])}&port={lines[3]}"
            time.sleep(_POLL_S)
        raise UnavailableError(f"The workspace's Postgres is not ready; see {self._log}.")

    def stop(self) -> None:
        if self.is_alive() and (lines := self._pid_file()):
            with suppress(ProcessLookupError):
                os.kill(int(lines[0]), signal.SIGINT)  # Postgres's fast, clean shutdown
            self.wait_until_stopped()
            with suppress(OSError, IndexError):
                Path(lines[4]).rmdir()

    def wait_until_stopped(self) -> None:
        with self._alive_lock.open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
        if self._process:
            self._process.wait()

    def exists(self) -> bool:
        return self._data.exists()

    def is_alive(self) -> bool:
        with self._alive_lock.open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def _pid_file(self) -> list[str]:
        """Its lines: pid, data folder, start time, port, socket folder, address, memory key, status."""
        try:
            return os.fsdecode((self._data / "postmaster.pid").read_bytes()).splitlines()
        except FileNotFoundError:
            return []

    def _start(self) -> None:
        if not self.exists():
            self._create()
        self._data.chmod(0o700)
        (self._data / "postmaster.pid").unlink(missing_ok=True)
        command = _program("postgres", (self._data / "PG_VERSION").read_text().strip())
        sockets = self._socket_folder()
        options = ["-D", str(self._data), "-k", sockets, "-c", "listen_addresses=", "-c", "max_connections=400"]
        with self._alive_lock.open("a") as lock, self._log.open("wb") as log:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._process = subprocess.Popen(
                [*command, *options],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env=_environment(),
                pass_fds=[lock.fileno()],
                start_new_session=True,  # out of Ctrl-C's reach
            )
        # If it is killed it must not linger as a zombie, which other commands would take for a live server.
        threading.Thread(target=self._process.wait, daemon=True).start()

    def _socket_folder(self) -> str:
        """A private folder for the socket, whose path may have only about 100 bytes."""
        if not self.sockets:
            return tempfile.mkdtemp(prefix="seasift-", dir="/tmp")
        folder = Path(self.sockets)
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700)
        found = folder.lstat()
        if found.st_uid != os.geteuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
            raise UnavailableError(
                f"The workspace's Postgres cannot listen in {folder}, which is no longer private. "
                "End every command that uses the workspace, and start again."
            )
        for stale in folder.glob(".s.PGSQL.*"):
            stale.unlink()
        return self.sockets

    def _create(self) -> None:
        draft = self._data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        options = ["-D", str(draft), "-U", _USER, "--auth=trust", "--encoding=UTF8", "--locale=C"]
        with self._log.open("wb") as log:
            command = [*_program("initdb", NEW_VERSION), *options]
            if subprocess.run(command, stdout=log, stderr=log, cwd="/", env=_environment(), check=False).returncode:
                raise UnavailableError(
                    f"Postgres could not be set up in the workspace: {self._log_tail()} "
                    f"Choose a --workspace on a local disk, {_ALTERNATIVE}"
                )
        draft.rename(self._data)

    def _log_tail(self) -> str:
        return " ".join(self._log.read_text(errors="replace").strip().splitlines()[-3:])


def _program(name: str, version: str) -> list[str]:
    as_user = _as_ordinary_user()
    try:
        return [*as_user, str(install(f"postgresql {version}.*") / name)]
    except Exception as error:  # rattler's errors share no base class
        raise UnavailableError(
            f"Postgres {version} could not be fetched from conda-forge ({str(error).partition(chr(10))[0]}). "
            f"Only the first run needs the network: connect and try again, {_ALTERNATIVE}"
        ) from None


def _as_ordinary_user() -> list[str]:
    """The prefix that runs a program as nobody, in a user namespace, since Postgres refuses root."""
    if os.geteuid() != 0:
        return []
    if not shutil.which("unshare") or subprocess.run([*_NOBODY, "true"], capture_output=True, check=False).returncode:
        raise UnavailableError(
            "Postgres refuses to run as root, and this system does not let root step down (`unshare --user` "
            f"is missing or denied, as in many containers). Run Seasift as another user, {_ALTERNATIVE}"
        )
    return _NOBODY


def _environment() -> dict[str, str]:
    # The user's PG* variables and locale are meant for other servers.
    return {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}


def _process_exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True
