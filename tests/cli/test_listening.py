import socket

from seasift_cli.commands.service import _listen


def test_a_connection_sends_a_small_answer_without_waiting():
    with (
        _listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
