"""One server process, and how it stops without leaving a request unanswered."""

import asyncio
import gc
import logging
import socket
import time
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import cast

import uvicorn

from diamond_pricer.api.app import create_app
from diamond_pricer.api.children import when_orphaned
from diamond_pricer.api.connection import Connection
from diamond_pricer.api.logs import Log
from diamond_pricer.api.service import Service
from diamond_pricer.api.settings import Settings

BACKLOG = 4096
# Longer than a load balancer's usual 60, so that the balancer is the one to close an idle connection.
_KEEP_ALIVE_SECONDS = 75
_FINISH_SECONDS = 60


class Worker(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        config = uvicorn.Config(
            create_app(service),
            http=Connection,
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
        for listener in sockets or []:
            await self._stop_listening(listener)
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

    async def _stop_listening(self, listener: socket.socket) -> None:
        """Closing a listener resets the connections that wait on it, so they are taken up first."""
        waiting: list[socket.socket] = []
        with listener.dup() as spare, suppress(OSError):
            for server in self.servers:
                server.close()
            spare.setblocking(False)
            while len(waiting) < BACKLOG:
                waiting.append(spare.accept()[0])
        listener.close()
        for client in waiting:
            await asyncio.get_running_loop().connect_accepted_socket(
                lambda: Connection(self.config, self.server_state, self.lifespan.state), client
            )


def work(settings: Settings, listener: socket.socket, scratch: Path, log: Log | None = None) -> None:
    log = log or Log()
    logging.getLogger().addHandler(log)
    worker = Worker(Service(settings, scratch, log))
    when_orphaned(lambda: worker.handle_exit(0, None))
    # What is loaded by now lives for good, and requests make almost no cycles.
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)
    try:
        worker.run([listener])
    finally:
        log.finish()
