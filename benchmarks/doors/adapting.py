"""Adapting a model to a site's reviews."""

import json

from sqlalchemy import delete, insert

from benchmarks.doors.timing import timed_s
from seasift.store.tables import Adaptation, AdaptationRun, Review
from tests.support.reviewing import confused_site

REVIEWED_FRAMES = (100, 2000, 20_000)  # the last is the limit
_FRAMES_PER_FILE, _RATE_HZ = 20, 48_000
_MAX_DIFFERENT_FILES = 100


def _simulate(folder, n_files):
    """Each frame's file, offset and sounds. Beyond the first files, the same ones come again in later years."""
    n_different = min(n_files, _MAX_DIFFERENT_FILES)
    truth, frames = confused_site(folder, n_different, frames=_FRAMES_PER_FILE, rate_hz=_RATE_HZ), []
    for year in range(2024, 2024 - n_files // n_different, -1):
        for (file, offset_s), held in truth.items():
            if not (again := folder / file.replace("r_2024", f"r_{year}")).exists():
                again.hardlink_to(folder / file)
            frames.append((again.name, offset_s, sorted(held)))
    return frames


class ReviewedSite:
    """Files of a minute, with a deterrent that fools the model, and a right answer for each class in every frame."""

    def __init__(self, doors, folder, n_frames):
        self.doors, self.site = doors, f"{n_frames} frames"
        audio = folder / "reviewed" / str(n_frames)
        if not (known := audio.with_suffix(".json")).exists():
            known.write_text(json.dumps(_simulate(audio, n_frames // _FRAMES_PER_FILE)))
        doors.remote.submit(audio, site=self.site, timezone="UTC", stray_dates="accept")
        ids = {each["file"]: each["id"] for each in doors.remote.recordings(site=self.site).to_pylist()}
        reviews = [
            {"recording_id": ids[file], "first_sample": offset_s * _RATE_HZ, "class_name": name}
            | {"answer": "yes" if name in held else "no"}
            for file, offset_s, held in json.loads(known.read_text())
            for name in ("tonal", "clicks")
        ]
        alike = {"channel": 1, "n_samples": 3 * _RATE_HZ, "reviewer": "Benchmark", "queue": "teach"}
        with doors.database.begin() as session:
            session.execute(insert(Review), [each | alike for each in reviews])

    def times_s(self):
        """Through the command, the API and the page."""
        return [self._afresh(by) for by in (self.by_command, self.by_api, self.by_page)]

    def by_command(self):
        self.run = self.doors.command("adapt", site=self.site)

    def by_api(self):
        self.doors.request("POST", "/adapt", json={"site": self.site})

    def by_page(self):
        self.doors.tab.goto(f"/app/model?site={self.site}")
        self.doors.tab.click("#adapt")
        self.doors.tab.wait_for_selector(".panel h3", timeout=3_600_000)

    def _afresh(self, by):
        with self.doors.database.begin() as session:  # the same reviews are not learned twice
            session.execute(delete(AdaptationRun))
            session.execute(delete(Adaptation))
        return timed_s(self.doors.clock, by)
