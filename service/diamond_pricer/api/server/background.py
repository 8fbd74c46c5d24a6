"""Processes that end with the one that started them."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable

# A forked copy of a process with threads can deadlock.
SPAWN = multiprocessing.get_context("spawn")


def when_orphaned(action: Callable[[], object]) -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            action()

    threading.Thread(target=watch, daemon=True).start()


def become_background_helper() -> None:
    """Give way to the workers, and leave it to the parent to say when to stop."""
    if hasattr(os, "nice"):
        os.nice(5)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    when_orphaned(lambda: os._exit(1))
