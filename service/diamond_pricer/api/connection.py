"""Adds to uvicorn's connections the two limits that they lack: on the size of headers, and on time."""

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from diamond_pricer.api.exchange import problem_reply
from diamond_pricer.api.problems import Refusal

MOST_HEADER_BYTES = 65_536
_FILE_PATIENCE = 10


class Connection(HttpToolsProtocol):
    _header_bytes = 0
    # What the client was last seen to be slow with, and since when.
    _awaited: object = None
    _since = 0.0

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.cycle is not None and self.cycle.scope is self.scope:
            self._header_bytes = 0
            return
        self._header_bytes += len(data)
        if self._header_bytes > MOST_HEADER_BYTES:
            self._refuse(Refusal("headers_too_large", f"The headers are over {MOST_HEADER_BYTES:,} bytes."))

    def check_time(self, now: float, seconds: float) -> None:
        """Called a few times a second. That costs less than a timer for each request."""
        cycle = self.cycle
        idle = self.timeout_keep_alive_task is not None
        working = cycle is not None and not cycle.response_complete and not cycle.more_body
        if (idle or working) and not self.flow.write_paused:
            self._awaited = None
            return
        in_headers = cycle is None or cycle.scope is not self.scope
        if self._awaited is not (self.scope or self):
            self._awaited, self._since = self.scope or self, now
        if not in_headers and not cycle.response_complete and cycle.scope["path"].startswith("/score"):
            seconds *= _FILE_PATIENCE
        if now - self._since <= seconds:
            return
        if self.flow.write_paused or (not in_headers and cycle.response_started):
            self.transport.abort()
        else:
            self._refuse(Refusal("too_slow", f"The request did not arrive within {seconds:g} seconds."))

    def _refuse(self, refusal: Refusal) -> None:
        if not self.transport.is_closing():
            status, headers, body = problem_reply(self.scope or {}, refusal)  # type: ignore[arg-type]
            head = b"".join(b"%s: %s\r\n" % header for header in (*headers, (b"connection", b"close")))
            self.transport.write(STATUS_LINE[status] + head + b"\r\n" + body)
            self.transport.close()
