"""The features that read audio, on short and long files."""

import time

from benchmarks.doors.inputs import recording_in
from benchmarks.doors.timing import timed_s
from tests.support.submitting import DESCRIBED

FILES = {
    "10 s, 48 kHz WAV": (10, 48_000, "wav"),
    "10 s, 384 kHz FLAC": (10, 384_000, "flac"),
    "2 hours, 48 kHz WAV": (7200, 48_000, "wav"),
    "2 hours, 384 kHz FLAC": (7200, 384_000, "flac"),
}
_LONG_S = 600  # every door leads to the same pass, so a longer file goes through it only by the command
_MAX_SPECTRA_BYTES = 10**9  # which spares the benchmark a third reading of the largest file


class Recording:
    """One file as a site of its own. The methods return seconds, or None where they are not timed."""

    def __init__(self, doors, folder, duration_s, rate_hz, suffix):
        self.doors, self.duration_s = doors, duration_s
        self.path, self.labels = recording_in(folder, duration_s, rate_hz, suffix)
        self.site, self.late_s = self.path.parent.name, max(duration_s - 59, 1)  # the last whistle
        self._run = None

    def request(self, site):
        return {"source": str(self.path.parent), "site": site, "timezone": "UTC"}

    def run(self):
        """The other features need its results, so it runs at most once."""
        if not self._run:
            self._run = self.doors.command("run", self.path.parent, site=self.site, timezone="UTC")
        return self._run.seconds

    def run_by(self, client):
        if self.duration_s > _LONG_S:
            return None
        # A folder can be only one deployment.
        twin = self.doors.scratch / f"{self.site}-{time.monotonic_ns()}"
        twin.mkdir()
        (twin / self.path.name).write_bytes(self.path.read_bytes())
        return timed_s(self.doors.clock, lambda: client.submit(twin, site=twin.name, timezone="UTC"))

    def preview(self):
        return self.doors.command("run", self.path.parent, "--preview", site=self.site, timezone="UTC").seconds

    def preview_by_api(self):
        body = self.request(self.site)
        return min(
            timed_s(self.doors.clock, lambda: self.doors.request("POST", "/jobs/preview", json=body)) for _ in range(2)
        )

    def last_detection(self):
        self.run()
        return self.doors.local.detections(site=self.site).to_pylist()[-1]

    def excerpt(self, name):
        return self.doors.api(f"/recordings/{self.last_detection()['recording']}/{name}", offset_s=self.late_s)

    def audio(self):
        row = self.last_detection()
        return self.doors.least_s(lambda: self.doors.local.audio(row))

    def detection_on_the_page(self):
        row = self.last_detection()
        shown = {name: row[name] for name in ("recording", "offset_s", "duration_s")} | {"sound": row["class"]}
        return self.doors.page("/app/site", site=self.site, **shown)

    def review_grid(self):
        self.run()
        return self.doors.page("/app/review", site=self.site, queue="teach")

    def export(self, file):
        self.run()
        return self.doors.export(file, site=self.site).seconds

    def search(self):
        self.run()
        return self.doors.command("search", like=f"{self.path}@{self.late_s}", site=self.site).seconds

    def search_by_upload(self):
        if self.duration_s > _LONG_S:  # over the limit for an upload
            return None
        self.run()
        sent = {"params": {"site": self.site, "offset_s": self.late_s}, "content": self.path.read_bytes()}
        return self.doors.least_s(lambda: self.doors.request("POST", "/search", **sent))

    def evaluate(self):
        return self.doors.command("evaluate", self.labels).seconds

    def add_spectra(self):
        if self.path.stat().st_size > _MAX_SPECTRA_BYTES:
            return None
        self.run()
        return self.doors.command("run", self.path.parent, site=self.site, spectra="millidecade").seconds

    def millidecade(self):
        return self.export("millidecade.zip") if self.path.stat().st_size <= _MAX_SPECTRA_BYTES else None

    def describe(self):
        """Make it fit for the submissions."""
        row = self.last_detection()
        self.doors.request("PATCH", f"/deployments/{row['deployment']}", json=DESCRIBED)
        self.doors.remote.wait(self.doors.request("GET", f"/deployments/{row['deployment']}").json()["job"])
        return row["recording"]


TIMERS = {
    "Preview: command": Recording.preview,
    "Preview: API": Recording.preview_by_api,
    "Run: command": Recording.run,
    "Run: client, from a workspace": lambda each: each.run_by(each.doors.local),
    "Run: client, over HTTP": lambda each: each.run_by(each.doors.remote),
    "Evaluate: command": Recording.evaluate,
    "Clips of all detections: command": lambda each: each.export("clips.zip"),
    "The last spectrogram: API": lambda each: each.excerpt("spectrogram.png"),
    "The last sound: API": lambda each: each.excerpt("sound.wav"),
    "The last detection's audio: client": Recording.audio,
    "The site with a detection open: page": Recording.detection_on_the_page,
    "The review grid: page": Recording.review_grid,
    "Report, with examples: command": lambda each: each.export("report.html"),
    "Search by the file: command": Recording.search,
    "Search by an upload: API": Recording.search_by_upload,
    "Millidecade spectra, added to a run: command": Recording.add_spectra,
    "Millidecade spectra, exported: command": Recording.millidecade,
}
