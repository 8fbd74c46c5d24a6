"""Busy keep-alive connections to a test's own server."""

import http.client
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tests.servers import eventually
from tests.strategies import STONE


class Load:
    """Each connection asks until told to stop, refused a connection, or out of time."""

    def __init__(self, server, connections, headers=None):
        self.answers, self.unanswered, self.told_to_close = [], [], []
        self._port, self._headers, self._stop = server.port, headers or {}, threading.Event()
        self._pool = ThreadPoolExecutor(connections)
        self._running = [self._pool.submit(self._ask, time.monotonic() + 300) for _ in range(connections)]
        eventually(lambda: len(self.answers) > 20 * connections)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._pool.shutdown()
        for running in self._running:
            running.result()

    def _ask(self, deadline):
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=30)
        while not self._stop.is_set() and time.monotonic() < deadline:
            try:
                connection.request("POST", "/price", json.dumps(STONE).encode(), self._headers)
                response = connection.getresponse()
                self.answers.append((response.status, response.read()))
            except ConnectionRefusedError:
                break
            except OSError as error:
                self.unanswered.append(error)
                connection.close()
            else:
                if response.will_close:
                    self.told_to_close.append(connection)
        connection.close()
