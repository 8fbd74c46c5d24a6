"""Opens the port, and keeps the workers running."""

import signal
import socket
import sys
from contextlib import closing, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import cast

from diamond_pricer.api.settings import Settings
from diamond_pricer.api.telemetry.logs import Log
from diamond_pricer.background import SPAWN, stop_signals
from diamond_pricer.errors import PricerError
from diamond_pricer.files import remove_abandoned_folders, temporary_folder
from diamond_pricer.pricing.pricer import Pricer

# The most that macOS grants.
_OPEN_FILES = 10_240 if sys.platform == "darwin" else 65_536
_MOST_FAILED_STARTS = 3


def run(settings: Settings) -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
    with listen(settings) as listener:
        if settings.workers == 1:
            # Imported here, since a supervisor has no use for FastAPI.
            from diamond_pricer.api.server.worker import run_worker

            run_worker(settings, listener)
        else:
            with temporary_folder() as folder, closing(Log(settings.quiet)) as log:
                _supervise(settings, listener, folder, log)
            remove_abandoned_folders()


def listen(settings: Settings) -> socket.socket:
    is_ipv6 = ":" in settings.host
    try:
        address = (settings.host, settings.port)
        listener = socket.create_server(address, family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise PricerError(f"Can't listen on {settings.host}:{settings.port}: {cause}.") from None
    host = f"[{settings.host}]" if is_ipv6 else settings.host
    with closing(Log(settings.quiet)) as log:
        log.write("info", "listening", {"url": f"http://{host}:{listener.getsockname()[1]}"})
    return listener


def _supervise(settings: Settings, listener: socket.socket, folder: Path, log: Log) -> None:
    """The supervisor keeps the live models, so that a new worker serves them even if their files are lost."""
    live = {name: served.model for name, served in Pricer.load(settings.models).live().items()}
    signals: list[int] = []
    for number in stop_signals():
        signal.signal(number, lambda number, frame: signals.append(number))
    workers: dict[Connection, BaseProcess] = {}
    # Workers that have ended since one last reported that it was serving.
    deaths = 0
    try:
        while not signals:
            while len(workers) < settings.workers:
                pipe, far_end = SPAWN.Pipe()
                with far_end:
                    workers[pipe] = SPAWN.Process(target=_work, args=(settings, listener, folder, far_end))
                    workers[pipe].start()
                log.write("info", "worker_started", {"pid": workers[pipe].pid})
            for pipe in cast(list[Connection], wait(workers, timeout=0.05)):
                try:
                    # A worker sends None to ask for the live models, then its own at each change, or else an error.
                    report = pipe.recv()
                    if report is None:
                        pipe.send(live)
                    elif isinstance(report, PricerError):
                        raise report
                    else:
                        live, deaths = live | report, 0
                except (EOFError, OSError):
                    ended, deaths = workers.pop(pipe), deaths + 1
                    ended.join()
                    if not signals:
                        log.write("error", "worker_died", {"pid": ended.pid, "exit_code": ended.exitcode})
                    if deaths > _MOST_FAILED_STARTS * settings.workers:
                        raise PricerError(f"Workers keep ending as they start, with code {ended.exitcode}.") from None
    finally:
        # While any process holds the port, the system goes on accepting connections that nobody will serve.
        listener.close()
        for pipe in workers:
            pipe.close()
        for worker in workers.values():
            worker.join()


def _work(settings: Settings, listener: socket.socket, folder: Path, pipe: Connection) -> None:
    try:
        from diamond_pricer.api.server.worker import run_supervised

        run_supervised(settings, listener, folder, pipe)
    except Exception as error:
        with suppress(OSError):
            pipe.send(PricerError(f"A worker can't start: {error}"))
