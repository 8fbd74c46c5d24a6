"""The two limits that take over a minute to reach."""

import os
import time

from tests.api.test_cleanup import have_ended, scorer_of, uploads
from tests.api.test_connections import QUOTE, STOCK, post, read_reply
from tests.servers import Server, eventually


def test_a_file_that_never_finishes_doesnt_hold_up_stopping_and_an_idle_connection_closes(tmp_path, server):
    with server.connect() as idle, idle.makefile("rb") as stream:
        idle.sendall(post("/price", QUOTE))
        assert read_reply(stream)[0] == 200
        answered = time.monotonic()

        with Server(env=os.environ | {"TMPDIR": str(tmp_path)}) as stopping, stopping.connect() as connection:
            scorer = scorer_of(stopping)
            eventually(lambda: not uploads(tmp_path))
            scorer.suspend()
            connection.sendall(post("/score", STOCK))
            eventually(lambda: uploads(tmp_path))
            stopping.process.terminate()
            assert stopping.process.wait(60) == 0
        assert have_ended([scorer])
        assert not list(tmp_path.iterdir())

        assert stream.read() == b""
        assert 74 < time.monotonic() - answered < 80
