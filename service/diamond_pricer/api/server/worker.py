"""One server process, and how it stops without leaving a request unanswered."""

import asyncio
import gc
import logging
import signal
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from multiprocessing.connection import Connection as Pipe
from multiprocessing.connection import wait
from pathlib import Path
from types import FrameType
from typing import Any, cast

import uvicorn
from fastapi import APIRouter
from starlette.types import ASGIApp

from diamond_pricer.api.app import create_app
from diamond_pricer.api.server.connection import Connection
from diamond_pricer.api.service import Service
from diamond_pricer.api.settings import Settings
from diamond_pricer.api.telemetry.logs import Log
from diamond_pricer.background import stop_signals
from diamond_pricer.files import remove_abandoned_folders, temporary_folder
from diamond_pricer.pricing.pricer import Pricer
from diamond_pricer.registry.store import Registry

_BACKLOG = 4096
# Longer than a load balancer's usual 60, so that the balancer is the one to close an idle connection.
_KEEP_ALIVE_SECONDS = 75
# This leaves time for the other steps of stopping, within the promised 60 seconds.
_FINISH_SECONDS = 56
# A worker with more connections than this accepts as many at a time. With fewer, one at a time spreads them evenly.
_CROWD = 32


class Worker(uvicorn.Server):
    def __init__(self, service: Service, app: ASGIApp, listener: socket.socket) -> None:
        self._service, self._listener, self._spare = service, listener, listener.dup()
        self._spare.setblocking(False)
        self._interrupted = False
        self._opening: set[asyncio.Future[Any]] = set()
        self._connection = partial(Connection, on_open=self._accept_crowd)
        config = uvicorn.Config(
            app,
            http=cast(Any, self._connection),
            ws="none",
            # On Windows this chooses the selector loop, since Proactor loops can't share a port.
            workers=service.settings.workers,
            backlog=_BACKLOG,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_FINISH_SECONDS,
            log_config=None,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
        )
        super().__init__(config)

    def work(self) -> None:
        logging.getLogger().addHandler(self._service.log)
        remove_abandoned_folders()
        for number in stop_signals():
            signal.signal(number, self.handle_exit)
        # Keeps garbage collections short and rare: what is loaded by now stays, and requests make almost no cycles.
        gc.collect()
        gc.freeze()
        gc.set_threshold(10_000)
        self.run([self._listener])

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """As uvicorn's, but the signal is not raised again at the end: a clean stop exits with 0."""
        if sig == signal.SIGINT:
            self.force_exit, self._interrupted = self._interrupted, True
        self.should_exit, self._service.ready = True, False

    async def on_tick(self, counter: int) -> bool:
        if counter % 2 == 0:
            now, seconds = time.monotonic(), self._service.settings.request_seconds
            for connection in list(self.server_state.connections):
                cast(Connection, connection).check_time(now, seconds)
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """The port closes before uvicorn's lame-duck period, in which each connection gets one last answer.

        In uvicorn's own order, clients that are told to close connect again, and are cut off as the port closes.
        """
        self._service.log.write("info", "stopping", {})
        await asyncio.sleep(self._service.settings.drain_seconds)
        for server in self.servers:
            server.close()
        self._listener.close()
        # Closing the last copy of a listener resets the connections that wait on it, so they are accepted first.
        with self._spare:
            self._accept(_BACKLOG)
        # The other workers need a moment to close the port too.
        await asyncio.sleep(0.25)
        self.config.timeout_lame_duck = 1 if self.server_state.connections else 0
        await super().shutdown()

    def _accept_crowd(self) -> None:
        """uvloop accepts one connection a turn. Under load turns are long, and a probe would queue behind a crowd."""
        if len(self.server_state.connections) > _CROWD:
            self._accept(_CROWD)

    def _accept(self, most: int) -> None:
        loop = asyncio.get_running_loop()
        connect = partial(self._connection, self.config, self.server_state, self.lifespan.state)
        with suppress(OSError):
            for _ in range(most):
                opening = loop.create_task(loop.connect_accepted_socket(connect, self._spare.accept()[0]))
                self._opening.add(opening)
                opening.add_done_callback(self._opening.discard)


def run_worker(
    settings: Settings,
    listener: socket.socket,
    routers: Sequence[APIRouter] = (),
    guard: Callable[[ASGIApp], ASGIApp] = lambda app: app,
) -> None:
    """Serve in this process until a signal stops it. `guard` wraps the app, and so sees each request first."""
    with temporary_folder() as folder, closing(Log(settings.quiet)) as log:
        service = Service(settings, Pricer.load(settings.models), folder, log)
        Worker(service, guard(create_app(service, routers)), listener).work()


def run_supervised(settings: Settings, listener: socket.socket, folder: Path, pipe: Pipe) -> None:
    """Ask the supervisor for the live models, tell it of each change, and stop when it closes the pipe."""

    def stop_with_supervisor() -> None:
        wait([pipe])
        worker.handle_exit(signal.SIGTERM, None)

    def report(live: object) -> None:
        # The pipe is closed once the worker has been told to stop.
        with suppress(OSError):
            pipe.send(live)

    pipe.send(None)
    pricer = Pricer(Registry.open(settings.models, must_exist=False), pipe.recv())
    with closing(Log(settings.quiet)) as log:
        service = Service(settings, pricer, folder, log)
        service.on_live = report
        worker = Worker(service, create_app(service), listener)
        threading.Thread(target=stop_with_supervisor, daemon=True).start()
        worker.work()
