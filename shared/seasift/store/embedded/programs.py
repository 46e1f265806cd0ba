"""Fetch a server program from conda-forge into the user's data folder, once."""

import asyncio
import fcntl
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from platformdirs import user_data_path


def install(spec: str) -> Path:
    """Return the `bin` folder of a conda-forge package such as `postgresql 18.*`."""
    home = user_data_path("seasift") / "programs"
    prefix = home / re.sub(r"[^a-z0-9]+", "-", spec).strip("-")
    complete = prefix / ".complete"
    if not complete.exists():
        home.mkdir(parents=True, exist_ok=True)
        with (home / "install.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already runs an event loop
                    thread.submit(asyncio.run, _download(spec, prefix)).result()
                complete.touch()
    return prefix / "bin"


async def _download(spec: str, prefix: Path) -> None:
    import rattler

    try:
        records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, show_progress=False)
    finally:
        # Rattler's thread is still inside Python just after it answers, and aborts a process that exits at once.
        await asyncio.sleep(0.5)
