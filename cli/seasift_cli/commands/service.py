"""`seasift serve`, `seasift worker` and `seasift migrate`."""

import gc
import socket
from contextlib import suppress
from typing import Annotated

import typer

from seasift.core.errors import InvalidInputError
from seasift.core.logs import start_logging
from seasift.core.settings import load_settings
from seasift.inputs.archive.location import normalise
from seasift.services.jobs.local_pool import local_pool, usable_cores
from seasift_cli.connection import connect, settings_for
from seasift_cli.options import Workers, Workspace
from seasift_cli.output import err, out


def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs SEASIFT_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    root: Annotated[
        list[str] | None, typer.Option(help="A folder or bucket that jobs may read. Default: SEASIFT_ROOTS.")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=0, max=256, help="Files to analyse here at once. Default: one a core in a workspace, else 0."),
    ] = None,
    workspace: Workspace = None,
) -> None:
    """Serve the page and the API. In a workspace it also analyses the jobs that are posted."""
    import uvicorn

    from seasift_api.app import create_app
    from seasift_api.guards import check_exposure

    settings = settings_for(workspace)
    try:
        settings.roots = [normalise(each) for each in root or settings.roots]
    except InvalidInputError as error:
        raise InvalidInputError(f"{'--root' if root else 'SEASIFT_ROOTS'}: {error}") from None
    check_exposure(host, settings)
    if workers is None:
        workers = 0 if settings.database_url else usable_cores()
    start_logging(settings)
    with _listen(host, port) as listener, connect(settings, create=True) as database:
        server = uvicorn.Server(
            uvicorn.Config(
                create_app(database, settings, own_workspace=not settings.database_url),
                log_config=None,
                timeout_graceful_shutdown=5,
            )
        )
        err.print(f"Serving at http://{f'[{host}]' if ':' in host else host}:{port}/ (the API is described at /docs)")
        if not settings.roots:
            err.print("No source can be registered over HTTP until --root or SEASIFT_ROOTS allows one.")
        with local_pool(database, settings, workers), suppress(KeyboardInterrupt):
            gc.freeze()  # or each full collection walks every imported module, and holds up a page for 100 ms
            gc.set_threshold(100_000)  # a page's rows are freed without the collector, so it need not walk them
            server.run([listener])


def worker(workers: Workers = None) -> None:
    """Analyse the service's files as a Celery worker. Start more, on any machine, to go faster."""
    from seasift_worker.app import run_worker
    from seasift_worker.broker import Broker

    settings = load_settings()
    if not (settings.database_url and settings.broker_url):
        raise InvalidInputError(
            "A worker needs SEASIFT_DATABASE_URL and SEASIFT_BROKER_URL. On a laptop, use `seasift run` instead."
        )
    broker = Broker.parse(settings.broker_url.get_secret_value())
    start_logging(settings)
    # Celery handles signals once it runs. A stop while the database is still awaited is no failure either.
    with suppress(KeyboardInterrupt), connect(settings, wait=True) as database:
        run_worker(database, settings, broker, workers or usable_cores())


def migrate(workspace: Workspace = None) -> None:
    """Create the schema, or bring it up to this release."""
    with connect(settings_for(workspace), create=True, migrate=True):
        out.print("The schema is up to date.")


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InvalidInputError(f"Cannot listen there: {error.strerror}. Choose another --port or --host.") from None
    # Connections inherit it. Without it a small body waits 40 ms for the client to acknowledge the headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
