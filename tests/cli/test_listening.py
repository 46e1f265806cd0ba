import socket

import pytest

from seasift.core.errors import InvalidInputError
from seasift_cli.commands.service import _listen, serve


def test_a_connection_sends_a_small_answer_without_waiting():
    with (
        _listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_bad_root_names_its_setting(monkeypatch):
    monkeypatch.setenv("SEASIFT_ROOTS", "https://127.0.0.1/compass")
    with pytest.raises(InvalidInputError, match=r"^SEASIFT_ROOTS: A source is"):
        serve()
