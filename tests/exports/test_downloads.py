import gc
import tempfile

import anyio
import pytest

from seasift.exports import streams
from tests.support.scenes import scene


@pytest.mark.parametrize("name", ["raven.zip", "clips.zip"])
def test_a_download_that_is_broken_off_closes_its_temporary_files(bench, monkeypatch, request, name):
    scene(bench.folder / "a_20240101_110000.wav", 9, ("tonal", 3, 3))
    bench.run()
    files, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda *given: files.append(make(*given)) or files[-1])
    monkeypatch.setattr(streams, "_CHUNK_BYTES", 1)
    gc.disable()
    request.addfinalizer(gc.enable)

    async def download():
        gone = anyio.Event()

        async def receive():
            await gone.wait()
            return {"type": "http.disconnect"}

        async def send(message):
            if len(files) == 2:
                gone.set()
                await anyio.sleep(0.05)

        asked = {"type": "http", "method": "GET", "path": f"/exports/{name}", "query_string": b""}
        await bench.http.app(asked | {"headers": [(b"host", b"localhost:8000")]}, receive, send)

    anyio.run(download)
    assert [file.closed for file in files] == [True, True]
