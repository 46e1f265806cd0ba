"""`seasift demo`: the real job and report, on a small simulated deployment in a workspace of its own."""

import shlex
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_data_path
from rich.progress import track

from seasift.core.settings import load_settings
from seasift.exports.report.page import export_report
from seasift.schemas.deployments import JobRequest
from seasift.schemas.exports import ReportQuery
from seasift.services.deployments.registration import submit
from seasift.services.jobs.local_pool import usable_cores
from seasift.store.snapshot import snapshot_of
from seasift_cli.commands.export import write_atomically
from seasift_cli.connection import connect
from seasift_cli.follow import follow
from seasift_cli.options import Workers
from seasift_cli.output import err, out


def demo(
    workers: Workers = None,
    workspace: Annotated[Path | None, typer.Option(help="Default: a `demo` folder in your data folder.")] = None,
) -> None:
    """Simulate a small deployment, analyse it, and write its report."""
    workspace = (workspace or user_data_path("seasift") / "demo").expanduser().resolve()
    # Simulated results must never land among real ones.
    settings = load_settings().model_copy(update={"workspace": workspace, "database_url": None})
    out.print("Ten simulated days, with one file damaged on purpose. None of this was recorded at sea.")
    with connect(settings, create=True) as database:
        request = _simulate(workspace / "simulated recordings")
        with database.begin() as session:
            job = submit(session, request, None)
        follow(database, settings, [job.id], workers)
        report = workspace / "report.html"
        with snapshot_of(database) as snapshot:
            write_atomically(report, export_report(snapshot, ReportQuery.model_validate({"site": request.site}), None))
    there = f"--workspace {shlex.quote(str(workspace))}"
    out.print(f"\nSee and hear it:   seasift serve {there}")
    out.print(f"Ask for more:      seasift presence --bin day {there}")
    out.print("Analyse your own:  seasift run FOLDER --site NAME --timezone UTC")
    out.print(f"Open the report:   {report}")


def _simulate(folder: Path) -> JobRequest:
    from seasift.lab.simulate import demo as script

    folder.mkdir(exist_ok=True)
    pool = ThreadPoolExecutor(usable_cores())
    try:
        hours = pool.map(partial(script.write_hour, folder), range(script.HOURS))
        for _ in track(hours, "Simulating", script.HOURS, console=err):
            pass
    finally:
        pool.shutdown(cancel_futures=True)
    return JobRequest.model_validate(
        {
            "site": "Demo (simulated)",
            "source": str(folder),
            "timezone": "UTC",
            "latitude": script.POSITION[0],
            "longitude": script.POSITION[1],
            "in_water_start": script.START,
            "in_water_end": script.START + timedelta(hours=script.HOURS),
            "calibration": {"full_scale_db": script.FULL_SCALE_DB},
        }
    )
