"""Opens the port, and keeps the workers running."""

import signal
import socket
import sys
import tempfile
import time
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path

from diamond_pricer.api.server.children import SPAWN
from diamond_pricer.api.settings import Settings
from diamond_pricer.api.telemetry.logs import Log
from diamond_pricer.errors import PricerError
from diamond_pricer.registry.store import DEFAULT_NAMES, Registry


def run(settings: Settings) -> None:
    if "*" in settings.cors_origins:
        raise PricerError("--cors-origins takes named origins, such as https://shop.example, and not *.")
    # A missing folder or a damaged model stops the service here, once, and not each worker over and over.
    registry = Registry.open(settings.models)
    for name in DEFAULT_NAMES:
        registry.load(registry.resolve(name))
    _allow_many_connections()
    with _listen(settings) as listener, tempfile.TemporaryDirectory(prefix="diamond-pricer-") as scratch:
        log = Log()
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        log.write("info", "listening", {"url": f"http://{host}:{listener.getsockname()[1]}"})
        if settings.workers == 1:
            _work(settings, listener, Path(scratch), log)
        else:
            _supervise(settings, listener, Path(scratch), log)
            log.finish()


def _work(settings: Settings, listener: socket.socket, scratch: Path, log: Log | None = None) -> None:
    # Imported here, since a supervisor has no use for FastAPI.
    from diamond_pricer.api.server.worker import work

    work(settings, listener, scratch, log)


def _allow_many_connections() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536)), hard))


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise PricerError(f"Can't listen on {settings.host}:{settings.port}: {cause}.") from None


def _supervise(settings: Settings, listener: socket.socket, scratch: Path, log: Log) -> None:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: signals.append(number))

    def start() -> BaseProcess:
        process = SPAWN.Process(target=_work, args=(settings, listener, scratch))
        process.start()
        log.write("info", "worker_started", {"pid": process.pid})
        return process

    workers = [start() for _ in range(settings.workers)]
    try:
        while not signals:
            for place, process in enumerate(workers):
                if not process.is_alive() and not signals:
                    log.write("error", "worker_died", {"pid": process.pid, "exit_code": process.exitcode})
                    workers[place] = start()
                    # A worker that can't start must not be restarted in a tight loop.
                    time.sleep(0.5)
            time.sleep(0.02)
    finally:
        # While any process holds the port, the system goes on accepting connections that nobody will serve.
        listener.close()
        for process in workers:
            process.terminate()
        for process in workers:
            process.join()
