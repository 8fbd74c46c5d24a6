"""A process for long jobs, so that quotes never wait for them."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar, cast

from diamond_pricer.errors import PricerError
from diamond_pricer.files import remove_abandoned_folders

T = TypeVar("T")
# A forked copy of a process with threads can deadlock.
SPAWN = multiprocessing.get_context("spawn")


def stop_signals() -> list[signal.Signals]:
    """Windows has no SIGHUP, and nohup ignores it on purpose."""
    hears_hangup = hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if hears_hangup else [])]


class JobLost(PricerError):
    code = "busy"


class BackgroundProcess:
    """Runs one job at a time. The process starts with the first job. Cancelling a running job kills it."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._process: BaseProcess | None = None

    async def run(self, job: Callable[[], T]) -> T:
        async with self._turn:
            if not (self._process and self._process.is_alive()):
                self._pipe, far_end = SPAWN.Pipe()
                with far_end:
                    self._process = SPAWN.Process(target=_run_jobs, args=(far_end,))
                    self._process.start()
            try:
                result = await asyncio.to_thread(_ask, self._pipe, job)
            except (asyncio.CancelledError, JobLost):
                await asyncio.to_thread(self.stop)
                raise
        if isinstance(result, Exception):
            raise result
        return cast(T, result)

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.join()
            remove_abandoned_folders()


async def run_in_new_process(job: Callable[[], T]) -> T:
    """Returns once the process has gone."""
    process = BackgroundProcess()
    try:
        return await process.run(job)
    finally:
        await asyncio.to_thread(process.stop)


def _ask(pipe: Connection, job: Callable[[], Any]) -> Any:
    try:
        pipe.send(job)
        return pipe.recv()
    except (EOFError, OSError):
        raise JobLost("Work on the file stopped, perhaps for lack of memory. Try again.") from None


def _run_jobs(pipe: Connection) -> None:
    if hasattr(os, "nice"):
        os.nice(5)
    # A signal to the whole process group must leave the job to finish while the worker drains.
    for number in stop_signals():
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    while True:
        try:
            job = pipe.recv()
        except EOFError:
            return
        try:
            pipe.send(job())
        except Exception as error:
            pipe.send(error)


def _end_with_parent() -> None:
    cast(BaseProcess, multiprocessing.parent_process()).join()
    os._exit(1)
