import os

import pytest

from seasift.services.jobs import local_pool
from seasift.services.jobs.cpu_quota import quota_cores

V2 = "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
V1 = "37 36 0:33 {} /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct"
OTHERS = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n39 36 0:35 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset"


def v1_files(folder, quota_us):
    return {f"cpu,cpuacct/{folder}cpu.cfs_quota_us": quota_us, f"cpu,cpuacct/{folder}cpu.cfs_period_us": 50_000}


@pytest.mark.parametrize(
    ("groups", "mount", "files", "cores"),
    [
        ("0::/", V2, {"cpu.max": "250000 100000"}, 2.5),
        ("0::/", V2, {"cpu.max": "max 100000"}, None),
        ("0::/pod/box", V2, {"pod/cpu.max": "200000 100000", "pod/box/cpu.max": "max 100000"}, 2),
        ("0::/pod/box", V2, {"pod/cpu.max": "800000 100000", "pod/box/cpu.max": "50000 100000"}, 0.5),
        ("0::/ours", V2, {"theirs/cpu.max": "100000 100000"}, None),
        ("4:cpu,cpuacct:/docker/ab\n3:cpuset:/\n0::/", V1.format("/docker/ab"), v1_files("", 150_000), 3),
        ("4:cpu,cpuacct:/slurm/job:7\n3:cpuset:/", V1.format("/"), v1_files("slurm/job:7/", 200_000), 4),
        ("4:cpu,cpuacct:/", V1.format("/"), v1_files("", -1), None),
        ("0::/", V2, {"cpu.max": ""}, None),
        ("nonsense", V2, {}, None),
    ],
)
def test_the_tightest_quota_is_found(tmp_path, groups, mount, files, cores):
    files = {f"sys/fs/cgroup/{name}": content for name, content in files.items()}
    for name, content in (files | {"proc/self/cgroup": groups, "proc/self/mountinfo": f"{OTHERS}\n{mount}"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert quota_cores(tmp_path) == cores


def test_a_system_without_control_groups_has_no_quota(tmp_path):
    assert quota_cores(tmp_path) is None


@pytest.mark.parametrize(("quota", "cores"), [(None, 64), (0.2, 1), (2, 2), (2.5, 3), (100, 64)])
def test_a_quota_limits_the_workers(monkeypatch, quota, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(local_pool, "quota_cores", lambda: quota)
    assert local_pool.usable_cores() == cores
