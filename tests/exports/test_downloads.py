import gc
import tempfile

import anyio

from seasift.exports import zip_file
from tests.support.scenes import scene


def test_a_download_that_is_broken_off_closes_its_temporary_files(bench, monkeypatch, request):
    scene(bench.folder / "a_20240101_110000.wav", 9, ("tonal", 3, 3))
    bench.run()
    files, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda *given: files.append(make(*given)) or files[-1])
    monkeypatch.setattr(zip_file, "_CHUNK_BYTES", 1)
    gc.disable()
    request.addfinalizer(gc.enable)

    async def download():
        gone = anyio.Event()

        async def receive():
            await gone.wait()
            return {"type": "http.disconnect"}

        async def send(message):
            if files:
                gone.set()
                await anyio.sleep(0.05)

        asked = {"type": "http", "method": "GET", "path": "/exports/clips.zip", "query_string": b""}
        await bench.http.app(asked | {"headers": [(b"host", b"localhost:8000")]}, receive, send)

    anyio.run(download)
    assert [file.closed for file in files] == [True]
