"""The features that read only the database: for one file, for a site-year, and for ten times that."""

from typing import NamedTuple

from benchmarks.doors.timing import timed_s
from tests.support.submitting import options_for


class Feature(NamedTuple):
    title: str
    file: str | None = None  # its export
    options: dict = {}  # noqa: RUF012
    view: str | None = None  # of the page


class Subject(NamedTuple):
    """What is asked about."""

    site: str
    recording: int  # one of its own
    last_year: int | None = None

    @property
    def filters(self):
        return {"site": self.site} | ({"end": f"{self.last_year + 1}-01-01T00:00:00Z"} if self.last_year else {})

    @property
    def page_filters(self):
        return {"site": self.site} | ({"to": f"{self.last_year}-12-31"} if self.last_year else {})


EITHER = {"class": "tonal,clicks"}
FEATURES = [
    Feature("Detections", "detections.csv"),
    Feature("Recordings", "recordings.csv"),
    Feature("Frame scores", "frames.parquet"),
    Feature("Presence by hour", "presence.csv", EITHER, "/app/site"),
    Feature("Rates", "rates.csv"),
    Feature("Encounters", "encounters.csv"),
    Feature("Patterns", "patterns.csv"),
    Feature("Hourly table", "hourly.csv"),
    Feature("Levels by minute", "levels.parquet", {"bin": "minute"}),
    Feature("Levels' statistics", "levels.csv", {"bin": "all", "statistic": "mean,median"}),
    Feature("Accuracy", "accuracy.csv", view="/app/model"),
    Feature("Raven", "raven.zip"),
    Feature("Audacity", "audacity.zip"),
    Feature("PAMscapes", "pamscapes.zip"),
    Feature("PARS", "pars.zip", options_for()["pars"]),
    Feature("Darwin Core", "darwin-core.zip", options_for()["darwin-core"]),
    Feature("Report", "report.html"),
]


def of_export(feature, doors, subject):
    """Seconds through the command, the API, the client with a workspace and over HTTP, and the page."""
    parameters, name = parameters_of(feature, subject), feature.file.partition(".")[0]
    times_s = [doors.export(feature.file, **parameters).seconds, doors.api(f"/exports/{feature.file}", **parameters)]
    arguments = {"class_" if key == "class" else key: value for key, value in parameters.items()}
    for client in (doors.local, doors.remote):
        method = getattr(client, name, None)
        times_s.append(method and doors.least_s(lambda: method(**arguments)))  # noqa: B023
    if name == "report":
        return [*times_s, doors.report(feature.file)]
    return [*times_s, feature.view and doors.page(feature.view, **subject.page_filters)]


def parameters_of(feature, subject):
    return ({"site": subject.site} if feature.file == "accuracy.csv" else subject.filters) | feature.options


def of_search(doors, subject):
    like = f"{subject.recording}@3"
    return [
        doors.command("search", like=like, **subject.filters).seconds,
        doors.api("/search", like=like, **subject.filters),
        *(doors.least_s(lambda: each.search(like, **subject.filters)) for each in (doors.local, doors.remote)),  # noqa: B023
        doors.page("/app/search", like=like, show="similar", **subject.page_filters),
    ]


def of_teaching(doors, subject):
    asked = {"site": subject.site, "like": f"{subject.recording}@3"}
    return [
        doors.command("teach", **asked, **{"class": "minke"}).seconds,
        doors.api("/teach", **asked, **{"class": "minke"}),
        None,
        None,
        doors.page("/app/search", name="minke", **asked),
    ]


def of_sample(doors, subject):
    body = {"site": subject.site, "class": "clicks", "seed": 1}
    return [None, timed_s(doors.clock, lambda: doors.request("POST", "/reviews/samples", json=body)), None, None, None]


def of_review(doors, subject):
    body = {"recording": subject.recording, "first_sample": 0, "n_samples": 48_000, "class": "vessel"}
    body |= {"answer": "unsure", "reviewer": "Benchmark"}
    return [None, doors.least_s(lambda: doors.request("POST", "/reviews", json=body)), None, None, None]


def of_queue(queue):
    def times_s(doors, subject):
        asked = {"class": "clicks", "queue": queue}
        page_s = doors.page("/app/review", **asked, **subject.page_filters)
        return [None, doors.api("/reviews/queue", **asked, **subject.filters), None, None, page_s]

    return times_s


def of_list(name, view):
    return lambda doors, _: [
        doors.command(name).seconds,
        doors.api(f"/{name}"),
        None,
        None,
        doors.page(view),
    ]


def _export_timer(feature):
    return lambda doors, subject: of_export(feature, doors, subject)


# Those with a star cover the whole site, whatever the period.
TIMERS = {feature.title: _export_timer(feature) for feature in FEATURES} | {
    "Search": of_search,
    "A round of teaching*": of_teaching,
    "Drawing a random sample*": of_sample,
    "Giving a review": of_review,
    "Review queue: confirm": of_queue("confirm"),
    "Review queue: teach*": of_queue("teach"),
    "List of jobs": of_list("jobs", "/"),
    "List of deployments": of_list("deployments", "/app/deployments"),
}
