"""The processor time that Linux's control groups allow this process, as `docker run --cpus` and Kubernetes set it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def quota_cores(root: Path = Path("/")) -> float | None:
    """The tightest quota of this process's group and those above it, or None. `root` holds /proc and /sys."""
    try:
        folders = list(_group_folders(root))
    except (OSError, ValueError):  # not Linux, or a sandbox that only imitates it
        return None
    return min(filter(None, map(_quota_of, folders)), default=None)


def _group_folders(root: Path) -> Iterator[Path]:
    # Each line is ID:CONTROLLERS:PATH. Version 2 has one hierarchy, which names no controllers.
    memberships = [line.split(":", 2) for line in _lines(root / "proc/self/cgroup")]
    groups = {name: PurePosixPath(path) for _, names, path in memberships for name in names.split(",")}
    for line in _lines(root / "proc/self/mountinfo"):
        mount, _, file_system = line.partition(" - ")
        kind, *_, options = file_system.split(" ")
        if kind == "cgroup2":
            group = groups.get("")
        elif kind == "cgroup" and "cpu" in options.split(","):
            group = groups.get("cpu")
        else:
            continue
        # A container may have only its own part of the hierarchy mounted.
        mounted_part, mount_point = mount.split(" ")[3:5]
        below = group.relative_to(mounted_part) if group and group.is_relative_to(mounted_part) else PurePosixPath()
        for folder in (below, *below.parents):
            yield root / mount_point.lstrip("/") / folder


def _quota_of(folder: Path) -> float | None:
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        # No quota is "max" in version 2, and -1 in version 1.
        with suppress(OSError, ValueError):
            quota_us, period_us = (int(word) for name in names for word in (folder / name).read_text().split())
            if quota_us > 0 and period_us > 0:
                return quota_us / period_us
    return None


def _lines(path: Path) -> list[str]:
    return os.fsdecode(path.read_bytes()).splitlines()
