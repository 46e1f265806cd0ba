"""A scratch copy of the deployment files, read by the real `docker-compose config`, and the docs' commands."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from seasift.store.embedded.programs import install

REPO = Path(__file__).parents[2]
WORKER_FILE = ("-f", "deploy/worker.yml", "--env-file", ".env")


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(REPO / "deploy", folder / "deploy")
        for name in ("docker-compose.yml", ".env.example"):
            shutil.copy(REPO / name, folder)

    def make_env(self, *options):
        return self._run(self.folder / "deploy/make-env.sh", *options)

    def set(self, **values):
        """The last line for a name wins."""
        with (self.folder / ".env").open("a") as file:
            file.writelines(f"{name}='{value}'\n" for name, value in values.items())

    def env(self):
        lines = re.findall(r"^(\w+)=(.*)$", (self.folder / ".env").read_text(), re.MULTILINE)
        return {name: value.strip("'") for name, value in lines}

    def config(self, *options):
        return self._run(install("docker-compose") / "docker-compose", *options, "config", "--format", "json")

    def services(self, *options):
        result = self.config(*options)
        assert (result.returncode, result.stderr) == (0, "")
        # The output is itself a compose file, so its dollars are still doubled.
        return json.loads(result.stdout.replace("$$", "$"))["services"]

    def _run(self, *command):
        env = {"PATH": os.defpath, "HOME": str(self.folder)}
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)


def environment_of(service):
    """As the container gets it: a name without a value is left out."""
    return {name: value for name, value in service["environment"].items() if value is not None}


def documented(heading, page="service.md"):
    """The shell blocks under a heading of the docs."""
    section = (REPO / "docs" / page).read_text().split(f"# {heading}\n")[1].split("\n##")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
