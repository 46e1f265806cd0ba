"""A real S3 server (Garage) on loopback, which tests can stop, start and lock out."""

import secrets
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
from botocore.config import Config

from seasift.store.embedded.programs import install

REGION = "garage"
# Under this, starting the threads of a managed upload takes longer than the upload.
_SMALL_BYTES = 2**20


class Garage:
    """`env` holds the product's key, which `deny` locks out. `client` has its own, which always works."""

    def __init__(self, folder: Path):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._command = [str(install("garage") / "garage"), "-c", str(folder / "garage.toml")]
        self._process = None
        self.port, rpc_port = _free_ports(2)
        (folder / "garage.toml").write_text(
            f'metadata_dir = "{folder / "meta"}"\n'
            f'data_dir = "{folder / "data"}"\n'
            'db_engine = "sqlite"\n'
            "replication_factor = 1\n"
            'compression_level = "none"\n'
            f'rpc_bind_addr = "127.0.0.1:{rpc_port}"\n'
            f'rpc_public_addr = "127.0.0.1:{rpc_port}"\n'
            f'rpc_secret = "{secrets.token_hex(32)}"\n'
            "[s3_api]\n"
            f's3_region = "{REGION}"\n'
            f'api_bind_addr = "127.0.0.1:{self.port}"\n'
        )
        self._keys = {name: ("GK" + secrets.token_hex(12), secrets.token_hex(32)) for name in ("app", "test")}
        self.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": self._keys["app"][0],
            "AWS_SECRET_ACCESS_KEY": self._keys["app"][1],
            "AWS_DEFAULT_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.client = boto3.session.Session(*self._keys["test"], region_name=REGION).client(
            "s3",
            endpoint_url=self.env["AWS_ENDPOINT_URL"],
            config=Config(request_checksum_calculation="when_required", max_pool_connections=16),
        )

    @property
    def pid(self):
        return self._process.pid

    def start(self):
        if self._process and self._process.poll() is None:
            return
        log = self._folder / "garage.log"
        with log.open("ab") as output:
            self._process = subprocess.Popen([*self._command, "server"], stdout=output, stderr=output)
        deadline = time.monotonic() + 60
        while not (_is_listening(self.port) and self._try("status").returncode == 0):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Garage did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.05)

    def stop(self):
        """Abruptly, as an outage would."""
        if self._process:
            self._process.kill()
            self._process.wait()

    def make_bucket(self):
        bucket = "archive-" + secrets.token_hex(6)
        self._run("bucket", "create", bucket)
        self._run("bucket", "allow", "--read", "--write", "--owner", bucket, "--key", self._keys["test"][0])
        self.allow(bucket)
        return bucket

    def upload_folder(self, folder, bucket, prefix=""):
        prefix = prefix.rstrip("/") + "/" if prefix else ""
        for path in sorted(Path(folder).rglob("*")):
            if not path.is_file():
                continue
            key = prefix + path.relative_to(folder).as_posix()
            if path.stat().st_size < _SMALL_BYTES:
                self.client.put_object(Bucket=bucket, Key=key, Body=path.read_bytes())
            else:
                self.client.upload_file(str(path), bucket, key)

    def allow(self, bucket):
        self._run("bucket", "allow", "--read", "--write", bucket, "--key", self._keys["app"][0])

    def deny(self, bucket):
        self._run("bucket", "deny", "--read", "--write", bucket, "--key", self._keys["app"][0])

    def _set_up(self):
        node = self._run("node", "id", "--quiet").split("@")[0]
        self._run("layout", "assign", "--zone", "test", "--capacity", "100G", node)
        self._run("layout", "apply", "--version", "1")
        for name, key in self._keys.items():
            self._run("key", "import", "--yes", "-n", name, *key)

    def _try(self, *arguments):
        return subprocess.run([*self._command, *arguments], capture_output=True, text=True, timeout=60)

    def _run(self, *arguments):
        result = self._try(*arguments)
        if result.returncode:
            raise RuntimeError(f"garage {' '.join(arguments[:2])} failed:\n{result.stderr}")
        return result.stdout.strip()


@contextmanager
def garage(folder: Path):
    server = Garage(folder)
    try:
        server.start()
        server._set_up()
        yield server
    finally:
        server.stop()


def _free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [held.getsockname()[1] for held in sockets]


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
