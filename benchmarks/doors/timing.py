"""The four ways in to one workspace, each of which times what it is asked."""

import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import httpx2
import psutil

import seasift
from seasift.core.settings import Settings
from seasift.store.opening import connect
from tests.support.browser import browser, served
from tests.support.processes import SEASIFT

_REPEAT_UNDER_S = 1  # a first request also pays for imports and caches, which would hide so short a time
# A process's peak memory is counted from the size of the one that starts it, so a small one starts the command.
_STARTER = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(usage.ru_maxrss)
sys.exit(status != 0)
"""
_IS_DRAWN = """() => !document.querySelector("[aria-busy=true], .loading") && [...document.images].every(
    (image) => image.complete || image.getBoundingClientRect().top > innerHeight)"""


class Run(NamedTuple):
    seconds: float
    peak_mb: float


def processor_s():
    """Of this process and all that it has started: Postgres, the server, commands and Chromium."""
    total_s, this = 0, psutil.Process()
    for process in (this, *this.children(recursive=True)):
        with suppress(psutil.Error):
            total_s += sum(process.cpu_times()[:4])
    return total_s


def timed_s(clock, work):
    began_s = clock()
    work()
    return clock() - began_s


def run_program(clock, *words):
    began_s = clock()
    ended = subprocess.run([sys.executable, "-S", "-c", _STARTER, *map(str, words)], capture_output=True, text=True)
    assert ended.returncode == 0, f"{words}\n{ended.stderr}"
    return Run(clock() - began_s, int(ended.stdout) / 1000)


def as_options(parameters):
    listed = ((name, value if isinstance(value, list) else [value]) for name, value in parameters.items())
    return [word for name, values in listed for value in values for word in (f"--{name.replace('_', '-')}", value)]


class Doors:
    def __init__(self, workspace, scratch, clock, stack):
        self.workspace, self.scratch, self.clock, self._stack = workspace, scratch, clock, stack
        self.database = stack.enter_context(connect(Settings(workspace=workspace, database_url=None), create=True))

    def serve(self, *options):
        address = self._stack.enter_context(served(self.workspace, *options))
        self.http = self._stack.enter_context(httpx2.Client(base_url=address, timeout=600))
        self.local = self._stack.enter_context(seasift.connect(workspace=self.workspace, quiet=True))
        self.remote = self._stack.enter_context(seasift.connect(address, quiet=True))
        self.tab = self._stack.enter_context(browser(address))
        self.tab.add_init_script("localStorage.reviewer = 'Benchmark'")

    def command(self, *words, **parameters):
        return run_program(self.clock, SEASIFT, *words, *as_options(parameters), "--workspace", self.workspace)

    def export(self, file, **parameters):
        words = ["report"] if file == "report.html" else ["export", file.partition(".")[0]]
        return self.command(*words, "-o", self.scratch / file, **parameters)

    def request(self, method, path, **options):
        response = self.http.request(method, path, **options)
        assert response.is_success, f"{path}: {response.text}"
        return response

    def api(self, path, **parameters):
        return self.least_s(lambda: self.request("GET", path, params=parameters))

    def page(self, path, **parameters):
        """Until every part has loaded and all in view is drawn, with the page's scripts in the browser's cache."""

        def show():
            self.tab.goto(str(httpx2.URL(path, params=parameters)))
            self.wait_until_drawn()

        return min(timed_s(self.clock, show) for _ in range(2))

    def report(self, file):
        def show():
            self.tab.goto((self.scratch / file).as_uri())
            self.tab.wait_for_selector("body[data-drawn]", timeout=300_000)

        return timed_s(self.clock, show)

    def wait_until_drawn(self):
        # The page's policy forbids the script that Playwright's own waiting would make.
        while not self.tab.evaluate(_IS_DRAWN):
            time.sleep(0.03)
        errors = self.tab.locator("[data-part] > .error, #alert:visible").all_inner_texts()
        assert not errors, errors

    def least_s(self, work):
        first_s = timed_s(self.clock, work)
        return min(first_s, timed_s(self.clock, work)) if first_s < _REPEAT_UNDER_S else first_s


@contextmanager
def doors_to(workspace, scratch, clock):
    with ExitStack() as stack:
        yield Doors(workspace, scratch, clock, stack)
