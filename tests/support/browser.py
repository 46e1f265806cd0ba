"""`seasift serve` as a real process, and Chromium to use it with."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.processes import SEASIFT, free_port, is_listening, wait_for

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def served(workspace, *options, **env):
    """Yields its address."""
    port = free_port()
    command = [SEASIFT, "serve", "--workspace", workspace, "--port", port, *options]
    with workspace.with_suffix(".log").open("w") as log:
        server = subprocess.Popen(list(map(str, command)), env=os.environ | env, stdout=log, stderr=log)
    try:
        wait_for(lambda: is_listening(port))
        yield f"http://127.0.0.1:{port}"
    finally:
        server.send_signal(signal.SIGTERM)
        server.wait(60)


@contextmanager
def browser(address=None, **options):
    """Yields a page, whose `faults` lists every error in its console and every request to another server."""
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
        page = chromium.new_page(base_url=address, viewport={"width": 1366, "height": 800}, **options)
        page.set_default_timeout(30_000)
        page.faults = []
        page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
        page.on("pageerror", lambda error: page.faults.append(str(error)))
        own = (address or "file:", "blob:", "data:")
        page.on("request", lambda request: request.url.startswith(own) or page.faults.append(request.url))
        yield page
        chromium.close()
