"""What uvicorn's connection lacks: limits on headers and on time, half-closed clients, and offers of HTTP/2.

A request that passes a limit gets the error in its scope, as `limit_passed`. The app then answers it in its turn.
"""

import asyncio
from collections.abc import Callable
from itertools import chain
from typing import Any, Literal

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from diamond_pricer.api.problems import RequestError

_MOST_HEADER_BYTES = 65_536
_TOO_LONG = ("headers_too_large", f"The headers are over {_MOST_HEADER_BYTES:,} bytes.")
# An upload, or the reading of a reply, may take this many times as long as a request.
_FILE_PATIENCE = 10
_HALF_CLOSED_SECONDS = 0.7

Awaited = Literal["headers", "body", "answer", "next request", "reading"]


class Connection(HttpToolsProtocol):
    _in_headers = _half_closed = _refused = False
    # Bytes received since the parser last finished some headers or gave some of a body.
    _unparsed = 0
    _awaited: tuple[Awaited, object] | None = None
    _awaited_since = 0.0

    def __init__(self, *given: Any, on_open: Callable[[], None], **named: Any) -> None:
        super().__init__(*given, **named)
        asyncio.get_running_loop().call_soon(on_open)

    def data_received(self, data: bytes) -> None:
        self._unparsed += len(data)
        while data and not self._refused:
            try:
                self.parser.feed_data(data)
                break
            except HttpParserUpgrade as upgrade:
                data = self._without_upgrade() + data[upgrade.args[0] :]
            except HttpParserError:
                self.send_400_response("Invalid HTTP request received.")
                return
        if self._unparsed > _MOST_HEADER_BYTES and not self._refused:
            self._refuse(RequestError(*_TOO_LONG))

    def on_message_begin(self) -> None:
        self._in_headers = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        if self.parser.should_upgrade() and self.parser.get_method() != b"CONNECT":
            # `data_received` parses this request again, without its offer.
            return
        too_long = len(self.url) + sum(map(len, chain.from_iterable(self.headers))) > _MOST_HEADER_BYTES
        # httptools can't split an address that is longer than the limit.
        self._in_headers, self._unparsed, self.url = False, 0, self.url[: _MOST_HEADER_BYTES - 1]
        super().on_headers_complete()
        if too_long:
            self._refuse(RequestError(*_TOO_LONG))

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self._in_headers:
            super().on_message_complete()

    def on_response_complete(self) -> None:
        """`check_time` closes idle connections. uvicorn's own timer stops for good at the first stray byte."""
        if self.pipeline:
            super().on_response_complete()
        else:
            self.flow.resume_reading()

    def eof_received(self) -> bool:  # type: ignore[override]
        """A client may stop sending and still wait for its reply. Returning True keeps the connection open."""
        self._half_closed = bool(self.cycle) and not self.cycle.response_complete
        if self._half_closed:
            self.cycle.keep_alive = False
        return self._half_closed and (bool(self.pipeline) or not self.cycle.more_body)

    def check_time(self, now: float, seconds: float) -> None:
        """Called a few times a second, which costs less than a timer for each request."""
        awaited = self._awaiting()
        if self._awaited != (awaited, self.cycle):
            self._awaited, self._awaited_since = (awaited, self.cycle), now
        waited = now - self._awaited_since
        if awaited in ("headers", "body"):
            seconds *= _FILE_PATIENCE if awaited == "body" and "upload" in self.scope else 1
            if waited > seconds:
                self._refuse(RequestError("too_slow", f"The request did not arrive within {seconds:g} seconds."))
        elif awaited == "reading" and waited > seconds * _FILE_PATIENCE:
            self.transport.abort()
        elif awaited == "next request" and waited > self.timeout_keep_alive:
            self.transport.close()
        elif awaited == "answer" and self._half_closed and waited > _HALF_CLOSED_SECONDS:
            self._check_client_is_there()

    def _awaiting(self) -> Awaited:
        cycle = self.cycle
        if self.transport.is_closing() or self.transport.get_write_buffer_size():
            return "reading"
        if cycle and not cycle.response_complete:
            if self.pipeline or not cycle.more_body:
                return "answer"
            return "reading" if self._refused or cycle.response_started else "body"
        return "headers" if self._in_headers or not cycle else "next request"

    def _check_client_is_there(self) -> None:
        """A client that has left looks half-closed until something is sent to it. HTTP/1.1 allows interim replies."""
        if not (self.pipeline or self.cycle.response_started) and self.cycle.scope["http_version"] == "1.1":
            self.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    def _without_upgrade(self) -> bytes:
        """The headers again, for a new parser: httptools skips the body of a request that offers HTTP/2."""
        version = self.parser.get_http_version().encode()
        lines = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
        lines += [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = HttpRequestParser(self)
        # CONNECT is an upgrade whatever its headers say. It is already being answered.
        return b"\r\n".join([*lines, b"\r\n"]) if self._in_headers else b""

    def _refuse(self, error: RequestError) -> None:
        self._refused = True
        if self._in_headers or not self.cycle:
            # The headers are unfinished, so an empty request takes their place.
            self.parser = HttpRequestParser(self)
            self.parser.feed_data(b"GET /- HTTP/1.1\r\n\r\n")
        self.cycle.scope["limit_passed"], self.cycle.keep_alive = error, False  # type: ignore[typeddict-unknown-key]
        self.cycle.message_event.set()
