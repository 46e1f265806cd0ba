"""Loopback stand-ins for what Garage cannot play: other servers' ways, and a cloud VM's metadata service."""

import json
import re
import threading
import zlib
from base64 import b64encode
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit

ROLE_KEY = "of-the-role"


@dataclass(frozen=True)
class Request:
    key: str | None  # None for a listing
    signer: str | None  # the access key's id
    headers: dict[str, str]


class StandInBucket:
    """Lists `objects` in the order of the dict. `refuse` may answer a request with (status, code)."""

    def __init__(self, objects):
        self.objects, self.requests = objects, []
        self.refuse = lambda request: None
        self.page_size = 1000
        self.next_token = lambda end: end
        self.breaks_after = None  # bytes of each answer for an object
        self.sends_whole_checksum = False  # also with a range, as Ceph does

    def answer(self, method, path, headers):
        url = urlsplit(path)
        query, signed = dict(parse_qsl(url.query)), re.search("Credential=([^/]+)", headers.get("authorization", ""))
        key = None if "list-type" in query else unquote(url.path).split("/", 2)[-1]
        self.requests.append(request := Request(key, signed and signed[1], headers))
        refusal = self.refuse(request) or (key is not None and key not in self.objects and (404, "NoSuchKey"))
        if refusal:
            return refusal[0], {}, f"<Error><Code>{refusal[1]}</Code><Message>token hunter2</Message></Error>".encode()
        if key is None:
            return 200, {}, self._page(query)
        whole, extra = self.objects[key], {"ETag": '"v1"'}
        if self.sends_whole_checksum:
            extra["x-amz-checksum-crc32"] = b64encode(zlib.crc32(whole).to_bytes(4)).decode()
        if method == "HEAD":
            return 200, extra, whole
        start, last = map(int, headers["range"].removeprefix("bytes=").split("-"))
        part = whole[start : last + 1]
        return 206, extra | {"Content-Length": len(part)}, part[: self.breaks_after]

    def _page(self, query):
        keys = [key for key in self.objects if key.startswith(query.get("prefix", ""))]
        start = int(query.get("continuation-token", 0))
        end = start + int(query.get("max-keys", self.page_size))
        parts = [
            f'<Contents><Key>{quote(key)}</Key><Size>{len(self.objects[key])}</Size><ETag>"v1"</ETag></Contents>'
            for key in keys[start:end]
        ]
        if end < len(keys):
            parts.append("<IsTruncated>true</IsTruncated>")
            if token := self.next_token(end):
                parts.append(f"<NextContinuationToken>{token}</NextContinuationToken>")
        return f"<ListBucketResult><EncodingType>url</EncodingType>{''.join(parts)}</ListBucketResult>".encode()


class StandInMetadata:
    def __init__(self):
        self.is_up, self.n_requests = True, 0

    def answer(self, method, path, headers):
        self.n_requests += 1
        keys = {"AccessKeyId": ROLE_KEY, "SecretAccessKey": "s", "Token": "t", "Expiration": "2100-01-01T00:00:00Z"}
        return 200 if self.is_up else 503, {}, (json.dumps(keys) if path.endswith("/role") else "role").encode()


@contextmanager
def serving(stand_in, tls=None):
    """Sets the stand-in's `url`. `tls` is a server's SSL context."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            headers = {name.lower(): value for name, value in self.headers.items()}
            status, extra, body = stand_in.answer(self.command, self.path, headers)
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | extra).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_HEAD = do_PUT = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stand_in.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        try:
            yield stand_in
        finally:
            server.shutdown()
