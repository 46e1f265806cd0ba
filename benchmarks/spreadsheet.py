"""How long does a spreadsheet of deployments for one site hold the registry? Posted as new, and then again.

python -m benchmarks.spreadsheet
"""

import tempfile
import time
from pathlib import Path

from fastapi.testclient import TestClient

from seasift.core.settings import Settings
from seasift_api.app import create_app
from seasift_cli.connection import connect

with tempfile.TemporaryDirectory() as scratch:
    settings = Settings(workspace=Path(scratch) / "workspace", database_url=None, roots=[scratch])
    with connect(settings, create=True) as database:
        http = TestClient(create_app(database, settings), base_url="http://localhost:8000")
        for site, n_rows in (("warm", 1), ("small", 100), ("large", 1000), ("large", 1000)):
            rows = (f"{site},{scratch}/{row},UTC,{58 + row / 1e4},-6" for row in range(n_rows))
            sheet = "\n".join(["site,source,timezone,latitude,longitude", *rows])
            began_s, processor_s = time.perf_counter(), time.process_time()
            http.post("/deployments/import", content=sheet).raise_for_status()
            took_s, processor_s = time.perf_counter() - began_s, time.process_time() - processor_s
            print(f"{n_rows:>5} rows: {took_s:.2f} s, {processor_s:.2f} s of the API's processor time")
