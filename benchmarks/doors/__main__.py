"""Time every finished feature through the command, the API, the Python client and the page.

    python -m benchmarks.doors FOLDER [WORD ...] [--table NAME] [--processor]

FOLDER keeps the inputs, which are made on the first run: about 20 GB. Words choose the rows whose titles hold one.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet

from benchmarks.doors import audio, findings
from benchmarks.doors.adapting import REVIEWED_FRAMES, ReviewedSite
from benchmarks.doors.changes import CHANGES, Changer
from benchmarks.doors.findings import FEATURES, Subject, parameters_of
from benchmarks.doors.inputs import archive_in, long_stay_in
from benchmarks.doors.timing import doors_to, processor_s, run_program, timed_s
from tests.support.processes import SEASIFT

DOORS = ["Command", "API", "Client, workspace", "Client, HTTP", "Page"]
SITE_YEAR = Subject("Site 2", 30_000, last_year=2021)
STARTS = {
    "`import seasift`": [sys.executable, "-c", "import seasift"],
    "`seasift --help`": [SEASIFT, "--help"],
}
# The others are timed over ten years only if they are named.
LONGEST = {
    "detections.csv",
    "frames.parquet",
    "presence.csv",
    "hourly.csv",
    "levels.parquet",
    "raven.zip",
    "report.html",
}
WRITERS = {
    "frames.parquet": lambda table, path: pyarrow.parquet.write_table(table, path, compression="zstd"),
    "levels.parquet": lambda table, path: pyarrow.parquet.write_table(table, path, compression="zstd"),
    "detections.csv": pyarrow.csv.write_csv,
}


def print_header(*titles):
    print(f"\n| {' | '.join(titles)} |\n" + "| --- " * len(titles) + "|")


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def shown(seconds):
    return "" if seconds is None else f"{seconds:.{2 if seconds < 0.995 else 1 if seconds < 9.95 else 0}f}"


class Tables:
    def __init__(self, folder, scratch, words, clock):
        self.folder, self.scratch, self.words, self.clock = folder, scratch, words, clock

    def chosen(self, by_title):
        return {
            title: each
            for title, each in by_title.items()
            if not self.words or any(word.lower() in title.lower() for word in self.words)
        }

    def start(self):
        print_header("Start-up", "Seconds")
        with doors_to(empty := self.scratch / "empty", self.scratch, self.clock):
            cold = {"`seasift jobs`, which starts and stops Postgres": [SEASIFT, "jobs", "--workspace", empty]}
        for title, words in self.chosen(STARTS | cold).items():
            print_row(title, shown(min(run_program(self.clock, *words).seconds for _ in range(3))))

    def doors(self):
        timers = self.chosen(findings.TIMERS)
        with doors_to(self.scratch / "one-file", self.scratch, self.clock) as doors:
            doors.serve("--root", self.folder)
            file = audio.Recording(doors, self.folder, *next(iter(audio.FILES.values())))
            subject = Subject(file.site, file.describe())
            small = {title: timer(doors, subject) for title, timer in timers.items()}
        with doors_to(archive_in(self.folder), self.scratch, self.clock) as doors:
            doors.serve("--workers", 0)
            print_header("Seconds for one file / a site-year", *DOORS)
            for title, timer in timers.items():
                pairs = zip(small[title], timer(doors, SITE_YEAR), strict=True)
                print_row(title, *("" if one is None else f"{shown(one)} / {shown(year)}" for one, year in pairs))

    def growth(self):
        with doors_to(long_stay_in(self.folder), self.scratch, self.clock) as doors:
            print_header("Command", "A year", "Ten years", "pyarrow alone writes a year in")
            features = {each.title: each for each in FEATURES if self.words or each.file in LONGEST}
            for title, feature in self.chosen(features).items():
                ten_years = doors.export(feature.file, **parameters_of(feature, Subject("Site 1", 1)))
                year = doors.export(feature.file, **parameters_of(feature, Subject("Site 1", 1, last_year=2021)))
                runs = (f"{shown(each.seconds)} s, {each.peak_mb:.0f} MB" for each in (year, ten_years))
                print_row(title, *runs, self._writing_alone(self.scratch / feature.file))

    def audio(self):
        with doors_to(self.scratch / "audio", self.scratch, self.clock) as doors:
            doors.serve("--root", self.folder, "--root", self.scratch)
            files = [audio.Recording(doors, self.folder, *each) for each in audio.FILES.values()]
            print_header("Seconds", *audio.FILES)
            for title, timer in self.chosen(audio.TIMERS).items():
                print_row(title, *(shown(timer(each)) for each in files))

    def changes(self):
        changes = self.chosen(CHANGES)
        with doors_to(self.scratch / "changed", self.scratch, self.clock) as doors:
            doors.serve("--root", self.folder, "--workers", 1)
            file = audio.Recording(doors, self.folder, *next(iter(audio.FILES.values())))
            doors.remote.submit(**file.request(file.site), latitude=56, longitude=-6)
            small = {title: Changer(doors, file.site).times_s(each) for title, each in changes.items()}
        with doors_to(archive_in(self.folder), self.scratch, self.clock) as doors:
            doors.serve("--workers", 1)
            year = {title: Changer(doors, "Site 3").times_s(each) for title, each in changes.items()}
        with doors_to(long_stay_in(self.folder), self.scratch, self.clock) as doors:
            doors.serve("--workers", 1)
            print_header("Seconds for one file / a site-year", "Command", "API", "Page", "Ten years, API")
            for title, each in changes.items():
                changer, pairs = Changer(doors, "Site 1"), zip(small[title], year[title], strict=True)
                cells = (f"{shown(one)} / {shown(whole)}" for one, whole in pairs)
                print_row(title, *cells, shown(changer.undone(changer.by_api, each)))

    def adapting(self):
        print_header("Seconds to adapt", "Command", "API", "Page", "The command's peak, MB")
        for title, n_frames in self.chosen({f"{each:,} reviewed frames": each for each in REVIEWED_FRAMES}).items():
            with doors_to(self.scratch / f"adapting-{n_frames}", self.scratch, self.clock) as doors:
                doors.serve("--root", self.folder)
                site = ReviewedSite(doors, self.folder, n_frames)
                print_row(title, *map(shown, site.times_s()), f"{site.run.peak_mb:.0f}")

    def _writing_alone(self, path):
        if path.name not in WRITERS:
            return ""
        table = pyarrow.csv.read_csv(path) if path.suffix == ".csv" else pyarrow.parquet.read_table(path)
        return f"{shown(timed_s(self.clock, lambda: WRITERS[path.name](table, path)))} s ({len(table):,} rows)"


if __name__ == "__main__":
    names = ["start", "doors", "growth", "audio", "changes", "adapting"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--table", action="append", choices=names, help="may be repeated; default: all")
    parser.add_argument("--processor", action="store_true", help="processor time of all processes, for a busy machine")
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        tables = Tables(
            args.folder.resolve(), Path(scratch), args.words, processor_s if args.processor else time.perf_counter
        )
        for name in args.table or names:
            getattr(tables, name)()
