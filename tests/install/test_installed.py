"""The product as a user gets it: installed outside the checkout, with no torch, doing its main job."""

import csv
import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.cluster import cluster
from tests.support.processes import seasift, wait_for
from tests.support.reference import REPOSITORY, SHARED, needs_shared
from tests.support.scenes import scene

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

OSEKIT = SHARED / "recordings" / "osekit"
FIRST_START = datetime(2019, 3, 1, tzinfo=UTC)
N_FILES = 5


def click_trains(hour):
    """(start_s, duration_s) of each, different in every file."""
    return [(60 + 33 * hour, 9), (900 - 21 * hour, 6 + 3 * (hour % 3))]


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, venv):
    """Seasift is taken out again after each; its dependencies stay, to save time."""

    def pip(*arguments):
        subprocess.run([venv / "bin" / "python", "-m", "pip", "--quiet", *arguments], check=True, cwd=venv)

    if request.param == "wheel":
        pip("wheel", "--no-deps", REPOSITORY)
        (package,) = venv.glob("*.whl")
    elif (REPOSITORY / ".git").exists():
        package = f"git+{REPOSITORY.as_uri()}"
    else:
        pytest.skip("this copy of the source is not a git repository")
    pip("install", "--no-compile", "-c", REPOSITORY / "constraints.txt", package)
    assert not list(venv.glob("lib/*/site-packages/torch"))
    yield str(venv / "bin" / "seasift")
    pip("uninstall", "--yes", "seasift")


@pytest.fixture(scope="module")
def archive(tmp_path_factory, s3):
    """Simulated 20-minute files at 96 kHz and, where they are at hand, the real recordings."""
    folder = tmp_path_factory.mktemp("archive")
    for hour in range(N_FILES):
        events = [("clicks", *train) for train in click_trains(hour)] + [("tonal", 1100, 9)]
        scene(folder / f"sim_20190301_{hour:02}0000.wav", 1200, *events, rate_hz=96_000, seed=hour)
    for path in OSEKIT.glob("*.wav"):
        (folder / path.name).symlink_to(path)
    bucket = s3.make_bucket()
    s3.upload_folder(folder, bucket, "tolsta/")
    yield folder, bucket
    shutil.rmtree(folder)


def laptop_run(installed, folder, site, workspace):
    options = {"command": installed, "cwd": workspace.parent, "env": {"SEASIFT_WORKSPACE": str(workspace)}}
    seasift("run", folder, "--site", site, "--timezone", "UTC", **options)
    seasift("report", **options)  # its templates must be in the package
    return json.loads(seasift("detections", "--site", site, "--format", "json", **options).stdout)


@needs_shared
def test_a_laptop_run_finds_real_whistles_at_their_times(installed, tmp_path):
    whistles = [
        each for each in laptop_run(installed, OSEKIT, "Test", tmp_path / "workspace") if each["class"] == "tonal"
    ]
    found = {"0": [], "1": []}
    with (SHARED / "recordings" / "labels.csv").open() as labels:
        for frame in csv.DictReader(labels):
            if frame["file"].startswith("osekit/") and frame["tonal"] in found and frame["strength"] != "weak":
                start = datetime.strptime(frame["file"], "osekit/sample_%y%m%d_%H%M%S.wav")
                middle = f"{(start + timedelta(seconds=float(frame['start_s']) + 1.5)).isoformat()}Z"
                found[frame["tonal"]].append(any(each["start"] < middle < each["end"] for each in whistles))
    assert sum(found["1"]) >= 0.85 * len(found["1"]) > 0
    assert sum(found["0"]) <= 0.15 * len(found["0"])


@pytest.mark.parametrize("installed", ["wheel"], indirect=True)
def test_the_service_survives_a_killed_worker_and_agrees_with_a_laptop(installed, archive, s3, tmp_path):
    folder, bucket = archive
    env = s3.env | {"SEASIFT_ROOTS": f"s3://{bucket}", "SEASIFT_LEASE_S": "8"}
    with cluster(tmp_path / "service", env, installed) as service:
        doomed, _ = service.start_worker(), service.start_worker()
        job = service.post(f"s3://{bucket}/tolsta/")
        wait_for(lambda: service.log_of(doomed).count('.wav" started') >= 2, explain=service.logs)
        service.kill(doomed)
        job = service.finish(job, timeout_s=600)
        served, clicks = service.detections(site="Tolsta"), service.detections(site="Tolsta", class_="clicks")
        assert service.sql("SELECT id FROM analyses WHERE claim > 2")  # its file was taken over

    assert (job["state"], job["files"]["done"]) == ("done", len(list(folder.iterdir())))
    simulated = [
        (FIRST_START + timedelta(hours=hour, seconds=start_s), duration_s)
        for hour in range(N_FILES)
        for start_s, duration_s in click_trains(hour)
    ]
    heard = [(datetime.fromisoformat(each["start"]), each["duration_s"]) for each in clicks if "sim_" in each["file"]]
    assert heard == simulated
    assert served == laptop_run(installed, folder, "Tolsta", tmp_path / "workspace")
