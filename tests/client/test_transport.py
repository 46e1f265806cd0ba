"""What can go wrong between the client and a service. The faulty servers are the test's own, on loopback."""

import threading
import traceback
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import seasift
from seasift.core.errors import ForbiddenError, InvalidInputError, UnavailableError
from tests.support.planted import plant, recording

TOKEN = "-".join(["a", "secret", "token"])
NO_JOBS = b'{"items": [], "next": null}'


@contextmanager
def answering(reply):
    """`reply(path)` gives the bytes to send, headers and all. Yields the address and the paths that were asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.wfile.write(reply(self.path))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


def refused(kind, words, *arguments, **options):
    with pytest.raises(kind, match=words) as caught:
        seasift.connect(*arguments, **options)
    assert TOKEN not in "".join(traceback.format_exception(caught.value))


def test_tokens(bench, url):
    refused(ForbiddenError, "needs a token", url)
    refused(ForbiddenError, "refused the token", url, token=TOKEN)
    refused(InvalidInputError, "line break", url, token=f"{TOKEN}\nmore")
    refused(InvalidInputError, "no password", url.replace("://", f"://me:{TOKEN}@"))
    refused(InvalidInputError, "no password or query", f"{url}/?token={TOKEN}")
    refused(InvalidInputError, "such as https://", url.removeprefix("http://"))
    refused(InvalidInputError, "goes with a service", token=TOKEN)
    refused(InvalidInputError, "Check the address", f"{url}/nothing", token="may-read")
    with seasift.connect(f"{url}/", token="may-read\n") as reader:
        assert len(reader.detections()) == 0 and "may-read" not in repr(reader)
        with pytest.raises(ForbiddenError, match="may only read"):
            reader.submit(bench.folder, site="Tolsta")


def test_no_redirect_is_followed_and_no_error_repeats_the_token():
    with answering(lambda _: b"HTTP/1.0 200 OK\r\n\r\n" + NO_JOBS) as (elsewhere, asked):
        for status in (301, 302, 307):
            moved = f"HTTP/1.0 {status} Moved\r\nLocation: {elsewhere}/{TOKEN}\r\n\r\n".encode()
            with answering(lambda _, moved=moved: moved) as (url, _):
                refused(InvalidInputError, "redirects to", url, token=TOKEN)
    assert not asked
    for reply in (f'HTTP/1.0 502 Bad Gateway\r\n\r\n{{"detail": "Bearer {TOKEN}"}}', f"Bearer {TOKEN}\r\n"):
        with answering(lambda _, reply=reply: reply.encode()) as (url, _):
            refused(UnavailableError, r"Bearer \*\*\*", url, token=TOKEN)


def test_a_transfer_that_breaks_off_is_an_error_however_it_is_framed(bench):
    plant(bench, {"2024-01-01 10:00": recording(60, tonal=[(3, 30)])})
    row = {"recording": 1, "offset_s": 0, "duration_s": 3, "channel": 1}
    for path, ask in [
        ("/exports/frames.parquet", lambda client: client.frames()),
        ("/recordings/1/samples.wav", lambda client: client.audio(row).samples),
    ]:
        whole = bench.http.get(path).content
        part = whole[: len(whole) // 2]
        replies = iter(
            [
                b"\r\n" + NO_JOBS,
                b"\r\n" + whole,
                b"Content-Length: %d\r\n\r\n%b" % (len(whole), part),
                b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n" % (len(part), part),
                b"\r\n" + part,  # only the hanging up marks its end
            ]
        )
        with (
            answering(lambda _, replies=replies: b"HTTP/1.1 200 OK\r\n" + next(replies)) as (url, _),
            seasift.connect(url) as client,
        ):
            assert len(ask(client)) in {20, 144_000}
            for _ in range(3):
                with pytest.raises(UnavailableError, match="broke off"):
                    ask(client)
