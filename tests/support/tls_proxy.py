"""A proxy on loopback that ends TLS in front of a test's own server, and keeps the Host header."""

import asyncio
import ssl
import subprocess
from contextlib import contextmanager, suppress

from anyio.from_thread import start_blocking_portal


@contextmanager
def tls_proxy(server_port, name, folder):
    """Yields its port. Its certificate, for that name, is signed by itself."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:prime256v1",
        "-nodes",
        "-days",
        "1",
        "-subj",
    ]
    subprocess.run([*request, f"/CN={name}", "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    async def relay(from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", server_port)
        await asyncio.gather(_copy(from_client, to_server), _copy(from_server, to_client))

    with start_blocking_portal() as portal:
        listener = portal.call(lambda: asyncio.start_server(relay, "127.0.0.1", 0, ssl=context))
        try:
            yield listener.sockets[0].getsockname()[1]
        finally:
            portal.call(listener.close)


async def _copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
    writer.close()
