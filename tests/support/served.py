"""A bench's API behind a real server on loopback, for what depends on sockets: hanging up, stalling, breaking off."""

import socket
import threading
from contextlib import contextmanager

import httpx2
import uvicorn

from tests.support.processes import wait_for


@contextmanager
def served(bench, **settings):
    """Yields a client. The server's threads are this process's, so a test can patch what they run."""
    bench.serve(**settings)
    server = uvicorn.Server(uvicorn.Config(bench.http.app, log_config=None, timeout_graceful_shutdown=5))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)  # so that a reader who stalls is felt soon
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            wait_for(lambda: server.started)
            with httpx2.Client(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=30) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def asking(client, path):
    """A socket that has sent its request, and reads nothing."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect((client.base_url.host, client.base_url.port))
    connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    return connection
