"""The workspaces and audio that are timed. Each is made once, and kept."""

import soundfile
from sqlalchemy import select

from benchmarks.reference_archive import add_codes, load
from seasift.core.settings import Settings
from seasift.store.opening import connect
from seasift.store.tables import Deployment, Site
from tests.support.scenes import samples_of
from tests.support.submitting import DESCRIBED

_SCENE_S = 60
_EVENTS = ("tonal", 1, 4), ("clicks", 6, 3)


def archive_in(folder):
    return _loaded(folder / "archive", 1)


def long_stay_in(folder):
    """One deployment of ten years, as a cabled station has: 87,600 files."""
    return _loaded(folder / "long-stay", 10, n_sites=1, years=[2021])


def _loaded(workspace, *share, **sizes):
    with connect(Settings(workspace=workspace, database_url=None, lease_s=3000), create=True) as database:
        with database() as session:
            is_loaded = session.scalar(select(Site))
        if not is_loaded:
            load(database, *share, **sizes)
            add_codes(database)
        with database.begin() as session:
            for deployment in session.scalars(select(Deployment)):  # as the submissions require
                deployment.settings = DESCRIBED | {"deployment_code": f"D{deployment.id}"} | _given(deployment.settings)
    return workspace


def _given(settings):
    return {name: value for name, value in settings.items() if value is not None}


def recording_in(folder, duration_s, rate_hz, suffix):
    """A file alone in its folder, with labels beside the folder. Each minute has a whistle and clicks."""
    path = folder / "audio" / f"{duration_s}s-{rate_hz}-{suffix}" / f"a_20210101_000000.{suffix}"
    labels = path.parent.with_suffix(".csv")
    if not labels.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        samples = samples_of(path.parent, min(duration_s, _SCENE_S), *_EVENTS, rate_hz=rate_hz)
        starts_s = range(0, duration_s, _SCENE_S)
        with soundfile.SoundFile(path, "w", rate_hz, 1, "PCM_16") as file:
            for _ in starts_s:
                file.write(samples)
        rows = (f"{path},{name},{at + s},{at + s + length_s}\n" for at in starts_s for name, s, length_s in _EVENTS)
        labels.write_text("".join(["file,label,start_s,end_s\n", *rows]))
    return path, labels
