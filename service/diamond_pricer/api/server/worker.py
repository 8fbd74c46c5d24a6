"""One server process, and how it stops without leaving a request unanswered."""

import asyncio
import gc
import logging
import socket
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any, cast

import uvicorn

from diamond_pricer.api.app import create_app
from diamond_pricer.api.server.children import when_orphaned
from diamond_pricer.api.server.connection import Connection
from diamond_pricer.api.service import Service
from diamond_pricer.api.settings import Settings
from diamond_pricer.api.telemetry.logs import Log

BACKLOG = 4096
# Longer than a load balancer's usual 60, so that the balancer is the one to close an idle connection.
_KEEP_ALIVE_SECONDS = 75
_FINISH_SECONDS = 60
# Fewer connections than this are left to spread among the workers one by one.
_CROWD = 32


class Worker(uvicorn.Server):
    def __init__(self, service: Service, listener: socket.socket) -> None:
        self._listener, self._spare = listener, listener.dup()
        self._spare.setblocking(False)
        self._opening: set[asyncio.Future[Any]] = set()
        self._connection = partial(Connection, on_open=self._accept_more)
        config = uvicorn.Config(
            create_app(service),
            http=cast(Any, self._connection),
            ws="none",
            backlog=BACKLOG,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_FINISH_SECONDS,
            log_config=None,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
        )
        super().__init__(config)
        self._service, service.tasks = service, self.server_state.tasks

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._service.ready = False
        super().handle_exit(sig, frame)
        # uvicorn would raise the signal again at the end, and a clean stop should exit with 0.
        self._captured_signals.clear()

    async def on_tick(self, counter: int) -> bool:
        if counter % 3 == 0:
            now, seconds = time.monotonic(), self._service.settings.request_seconds
            for connection in list(self.server_state.connections):
                cast(Connection, connection).check_time(now, seconds)
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.log.write("info", "stopping", {})
        await asyncio.sleep(self._service.settings.drain_seconds)
        self._stop_listening()
        # A client that is told to close connects again at once. Every worker must be deaf by then.
        await asyncio.sleep(0.25)
        self.server_state.lame_duck = True
        for connection in list(self.server_state.connections):
            connection.retire(within=0)
        # Closing a connection between two requests could lose the next one, so each gets time for one more.
        for _ in range(20):
            if self.server_state.connections and not self.force_exit:
                await asyncio.sleep(0.05)
        await super().shutdown()

    def _accept_more(self) -> None:
        """uvloop accepts one connection a turn. Under load turns are long, and a probe would queue behind a crowd."""
        if len(self.server_state.connections) > _CROWD and self._spare.fileno() != -1:
            self._take_up(self._waiting(_CROWD))

    def _waiting(self, most: int) -> list[socket.socket]:
        clients: list[socket.socket] = []
        with suppress(OSError):
            while len(clients) < most:
                clients.append(self._spare.accept()[0])
        return clients

    def _take_up(self, clients: list[socket.socket]) -> None:
        connect = partial(self._connection, self.config, self.server_state, self.lifespan.state)
        for client in clients:
            opening = asyncio.ensure_future(asyncio.get_running_loop().connect_accepted_socket(connect, client))
            self._opening.add(opening)
            opening.add_done_callback(self._opening.discard)

    def _stop_listening(self) -> None:
        """Closing a listener resets the connections that wait on it, so they are taken up first."""
        for server in self.servers:
            server.close()
        self._listener.close()
        with self._spare:
            waiting = self._waiting(BACKLOG)
        self._take_up(waiting)


def work(settings: Settings, listener: socket.socket, scratch: Path, log: Log | None = None) -> None:
    log = log or Log()
    logging.getLogger().addHandler(log)
    worker = Worker(Service(settings, scratch, log), listener)
    when_orphaned(lambda: worker.handle_exit(0, None))
    # What is loaded by now lives for good, and requests make almost no cycles.
    gc.collect()
    gc.freeze()
    gc.set_threshold(10_000)
    try:
        worker.run([listener])
    finally:
        log.finish()
