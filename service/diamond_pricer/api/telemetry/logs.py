"""JSON logs on stderr. Lines are queued, so a slow reader of the log never holds up an answer."""

import logging
import os
import threading
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson

_AS_LINE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z
_MOST_QUEUED_BYTES = 4_000_000
# A pipe keeps a write whole up to this size, so that workers' lines don't mix.
_ATOMIC_BYTES = 4096


class Log(logging.Handler):
    """Also takes the libraries' warnings."""

    def __init__(self, quiet: bool = False) -> None:
        super().__init__(logging.WARNING)
        self.dropped, self._quiet = 0, quiet
        self._queue = bytearray()
        self._closing = threading.Event()
        self._writer = threading.Thread(target=self._write_until_closed, daemon=True)
        self._writer.start()

    def write(self, level: str, event: str, details: dict[str, Any]) -> None:
        if self._quiet and level == "info":
            return
        if len(self._queue) >= _MOST_QUEUED_BYTES:
            self.dropped += 1
            return
        line = {"time": datetime.now(UTC), "level": level, "event": event, **details}
        self._queue.extend(orjson.dumps(line, option=_AS_LINE))

    def failure(self, error: BaseException, request_id: str | None = None) -> None:
        # The error's own text may quote a stone, so only its type and place are kept.
        frames = [f"{f.filename}:{f.lineno} in {f.name}" for f in traceback.extract_tb(error.__traceback__)]
        self.write("error", "failure", {"request_id": request_id, "error": type(error).__name__, "at": frames[-12:]})

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            self.failure(record.exc_info[1])
        else:
            self.write(record.levelname.lower(), "server", {"message": record.getMessage()})

    def close(self) -> None:
        super().close()
        self._closing.set()
        self._writer.join(timeout=1)

    def _write_until_closed(self) -> None:
        while not self._closing.wait(0.05):
            self._write_queued()
        self._write_queued()

    def _write_queued(self) -> None:
        text, start = bytes(self._queue), 0
        del self._queue[: len(text)]
        with suppress(OSError):
            while start < len(text):
                end = text.rfind(b"\n", start, start + _ATOMIC_BYTES) + 1 or start + _ATOMIC_BYTES
                start += os.write(2, text[start:end])
