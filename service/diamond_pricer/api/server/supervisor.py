"""Opens the port, and keeps the workers running."""

import signal
import socket
import sys
import threading
from contextlib import closing, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, cast

from diamond_pricer.api.settings import Settings
from diamond_pricer.api.telemetry.logs import Log
from diamond_pricer.background import SPAWN
from diamond_pricer.errors import PricerError
from diamond_pricer.files import remove_abandoned_folders, temporary_folder
from diamond_pricer.pricing.pricer import Pricer

# The most that macOS grants.
_OPEN_FILES = 10_240 if sys.platform == "darwin" else 65_536
_MOST_FAILED_STARTS = 3


def run(settings: Settings) -> None:
    # A missing folder or a damaged model stops the service here, before the port opens.
    Pricer.load(settings.models)
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
    with _listen(settings) as listener:
        if settings.workers == 1:
            # Imported here, since a supervisor has no use for FastAPI.
            from diamond_pricer.api.server.worker import run_worker

            run_worker(settings, listener)
        else:
            with temporary_folder() as folder, closing(Log()) as log:
                _supervise(settings, listener, folder, log)
            remove_abandoned_folders()


def _listen(settings: Settings) -> socket.socket:
    is_ipv6 = ":" in settings.host
    try:
        address = (settings.host, settings.port)
        listener = socket.create_server(address, family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise PricerError(f"Can't listen on {settings.host}:{settings.port}: {cause}.") from None
    host = f"[{settings.host}]" if is_ipv6 else settings.host
    with closing(Log()) as log:
        log.write("info", "listening", {"url": f"http://{host}:{listener.getsockname()[1]}"})
    return listener


def _supervise(settings: Settings, listener: socket.socket, folder: Path, log: Log) -> None:
    """Each worker has a pipe. It reports its start on that, and it stops when the pipe closes."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: signals.append(number))
    workers: dict[Any, BaseProcess] = {}
    started: set[Any] = set()
    failed_starts = 0
    try:
        while not signals:
            while len(workers) < settings.workers:
                pipe, far_end = SPAWN.Pipe()
                with far_end:
                    process = SPAWN.Process(target=_work, args=(settings, listener, folder, far_end))
                    process.start()
                workers[pipe] = process
                log.write("info", "worker_started", {"pid": process.pid})
            for ready in cast(list[Connection], wait(workers, timeout=0.05)):
                try:
                    report = ready.recv()
                except (EOFError, OSError):
                    ended = workers.pop(ready)
                    ended.join()
                    if not signals:
                        log.write("error", "worker_died", {"pid": ended.pid, "exit_code": ended.exitcode})
                    failed_starts += ready not in started
                    if failed_starts >= _MOST_FAILED_STARTS * settings.workers:
                        raise PricerError(f"Workers keep ending as they start, with code {ended.exitcode}.") from None
                    started.discard(ready)
                    continue
                if isinstance(report, PricerError):
                    raise report
                started.add(ready)
                failed_starts = 0
    finally:
        # While any process holds the port, the system goes on accepting connections that nobody will serve.
        listener.close()
        for pipe in workers:
            pipe.close()
        for worker in workers.values():
            worker.join()


def _work(settings: Settings, listener: socket.socket, folder: Path, pipe: Connection) -> None:
    def stop_with_supervisor() -> None:
        wait([pipe])
        worker.handle_exit(signal.SIGTERM, None)

    with closing(Log()) as log, suppress(BrokenPipeError):
        try:
            from diamond_pricer.api.app import create_app
            from diamond_pricer.api.server.worker import Worker
            from diamond_pricer.api.service import Service

            service = Service(settings, folder, log)
            worker = Worker(service, create_app(service), listener)
        except Exception as error:
            pipe.send(PricerError(f"A worker can't start: {error}"))
            return
        pipe.send(None)
        threading.Thread(target=stop_with_supervisor, daemon=True).start()
        worker.work()
