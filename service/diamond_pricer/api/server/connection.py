"""uvicorn's connection, with the two limits that it lacks: on the size of headers, and on time."""

import asyncio
import re
from collections.abc import Callable
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from diamond_pricer.api.problems import Refusal
from diamond_pricer.api.routes.exchange import problem_reply

MOST_HEADER_BYTES = 65_536
_FILE_PATIENCE = 10


class _OneWrite:
    """uvicorn writes a reply's head and then its body. Sent together, they cost one packet and not two."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._write, self._head = transport, transport.write, b""
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        head, self._head = self._head, b""
        # Every answer of the stone routes has a body, and they alone are marked no-store.
        if not head and data.startswith(STATUS_LINE[200]) and b"no-store" in data and data.endswith(b"\r\n\r\n"):
            self._head = data
        else:
            self._write(head + data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class Connection(HttpToolsProtocol):
    _header_bytes = 0
    # The request that was last seen, whether it had its answer, and since when both have been so.
    _awaited: object = None
    _was_answered: object = None
    _since = 0.0

    def __init__(self, *given: Any, on_open: Callable[[], None], **named: Any) -> None:
        super().__init__(*given, **named)
        self._on_open = on_open

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _OneWrite(transport)))
        self._on_open()

    def data_received(self, data: bytes) -> None:
        if (self.cycle is None or self.cycle.response_complete) and b"h2c" in data:
            # httptools drops the body of a request that offers HTTP/2, as Java's client does by default.
            head, gap, body = data.partition(b"\r\n\r\n")
            data = re.sub(rb"(?i)\r\nupgrade: *h2c(?=\r|$)", b"", head) + gap + body
        super().data_received(data)
        if self.cycle is not None and self.cycle.scope is self.scope:
            self._header_bytes = 0
            return
        self._header_bytes += len(data)
        if self._header_bytes > MOST_HEADER_BYTES:
            self._refuse(Refusal("headers_too_large", f"The headers are over {MOST_HEADER_BYTES:,} bytes."))

    def on_response_complete(self) -> None:
        """As uvicorn's, but `check_time` takes the place of its keep-alive timer."""
        if self.pipeline:
            super().on_response_complete()
        else:
            self.flow.resume_reading()

    def check_time(self, now: float, seconds: float) -> None:
        """Called a few times a second. That costs less than a timer for each request."""
        cycle = self.cycle
        in_headers = cycle is None or cycle.scope is not self.scope
        if self._awaited is not (self.scope or self) or self._was_answered != (cycle and cycle.response_complete):
            self._awaited, self._was_answered, self._since = self.scope or self, cycle and cycle.response_complete, now
        waited = now - self._since
        if self.flow.write_paused:
            if waited > seconds * _FILE_PATIENCE:
                self.transport.abort()
        elif in_headers or (cycle.more_body and not cycle.response_started):
            seconds *= _FILE_PATIENCE if not in_headers and cycle.scope["path"].startswith("/score") else 1
            if waited > seconds:
                self._refuse(Refusal("too_slow", f"The request did not arrive within {seconds:g} seconds."))
        elif cycle.response_complete and waited > self.timeout_keep_alive:
            self.transport.close()

    def _refuse(self, refusal: Refusal) -> None:
        if not self.transport.is_closing():
            status, headers, body = problem_reply(self.scope or {}, refusal)  # type: ignore[arg-type]
            head = b"".join(b"%s: %s\r\n" % header for header in (*headers, (b"connection", b"close")))
            self.transport.write(STATUS_LINE[status] + head + b"\r\n" + body)
            self.transport.close()
