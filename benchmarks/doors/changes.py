"""Changes to a deployment's settings, until every answer follows them. Each is undone, so the inputs stay as made."""

import time
from typing import NamedTuple

from benchmarks.doors.timing import timed_s

_DAY = {"start": "2021-01-01T00:00:06Z", "end": "2021-01-02T00:00:00Z", "reason": "service"}


class Change(NamedTuple):
    command: list[str]  # the deployment's id follows its first two words
    body: dict  # of the PATCH
    fields: dict[str, str]  # on the page


CHANGES = {
    "A threshold": Change(
        ["deployments", "change", "--threshold", "clicks=0.97"],
        {"thresholds": {"clicks": 0.97}},
        {"thresholds.clicks": "0.97"},
    ),
    "The clock's offset": Change(
        ["deployments", "change", "--clock-offset-s", "7"], {"clock_offset_s": 7}, {"clock_offset_s": "7"}
    ),
    "An unusable day": Change(
        ["unusable", "add", *(word for name, value in _DAY.items() for word in (f"--{name}", value))],
        {"unusable": [_DAY]},
        {f"unusable.{name}": value for name, value in _DAY.items()},
    ),
    "A calibration": Change(
        ["deployments", "change", "--full-scale-db", "173"],
        {"calibration": {"full_scale_db": 173}},
        {"calibration.full_scale_db": "173"},
    ),
    "The position": Change(
        ["deployments", "change", "--longitude", "-6.1"], {"longitude": -6.1}, {"longitude": "-6.1"}
    ),
}


class Changer:
    """Times changes to a site's first deployment. The server must have a worker."""

    def __init__(self, doors, site):
        self.doors = doors
        first = doors.request("GET", "/deployments", params={"site": site}).json()["items"][0]
        self.id, self.job, self.as_made = first["id"], first["job"], first
        self._patch({})  # a loaded archive has had no scan, which notes the settings that its rows follow

    def times_s(self, change):
        """Through the command, the API and the page. The client has no method that changes settings."""
        return [self.undone(by, change) for by in (self.by_command, self.by_api, self.by_page)]

    def undone(self, by, change):
        try:
            return by(change)
        finally:
            self._patch({name: self.as_made[name] for name in change.body})

    def by_command(self, change):
        return self.doors.command(*change.command[:2], self.id, *change.command[2:]).seconds

    def by_api(self, change):
        return timed_s(self.doors.clock, lambda: self._patch(change.body))

    def by_page(self, change):
        tab = self.doors.tab
        tab.goto(f"/app/deployments/{self.id}")
        self.doors.wait_until_drawn()
        if "unusable" in change.body:
            tab.click("#add-unusable")
        for name, value in change.fields.items():
            tab.locator(f'#deployment [name="{name}"]').last.fill(value)

        def save():
            with tab.expect_navigation(url="**saved=true"):
                tab.click("#submit")
            tab.wait_for_selector(f".run:not([data-poll]) #job-{self.job}", timeout=600_000)

        return timed_s(self.doors.clock, save)

    def _patch(self, body):
        self.doors.request("PATCH", f"/deployments/{self.id}", json=body)
        while self.doors.request("GET", f"/jobs/{self.job}").json()["state"] != "done":
            time.sleep(0.2)
