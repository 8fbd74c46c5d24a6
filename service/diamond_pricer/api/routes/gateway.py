"""What every request passes through: its id, the key check, the limit on work, metrics and the log."""

import hashlib
import hmac
import itertools
import re
import secrets
from collections.abc import Awaitable, Mapping
from time import perf_counter

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from diamond_pricer.api.problems import Refusal
from diamond_pricer.api.routes.exchange import send_problem
from diamond_pricer.api.service import Service
from diamond_pricer.errors import PricerError

PROBES = frozenset({"/health/live", "/health/ready"})
_OPEN = PROBES | {"/", "/docs", "/openapi.json", "/static"}
_WATCHERS = PROBES | {"/metrics"}
_LABELS = _OPEN | _WATCHERS | {"/models", "/score", "/score/summary"}

_ANSWER_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
_PAGE_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-cache, private"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-frame-options", b"DENY"),
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
]
_is_request_id = re.compile(rb"[\w.:-]{1,100}").fullmatch


def _digest(key: bytes) -> bytes:
    """Digests are all one length, so comparing them gives away nothing of a key's."""
    return hashlib.sha256(key).digest()


class Gateway:
    def __init__(self, service: Service, app: ASGIApp, stone_routes: Mapping[str, ASGIApp]) -> None:
        """The stone routes are called directly: FastAPI's stack would take longer than pricing does."""
        self._service, self._app, self._stone_routes = service, app, stone_routes
        self._keys = [_digest(key.encode()) for key in service.settings.api_keys]
        self._ids = map((secrets.token_hex(6).encode() + b"-%x").__mod__, itertools.count(1))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, service, route = perf_counter(), self._service, scope["path"]
        app, extra = self._stone_routes.get(route), _ANSWER_HEADERS
        if app is None:
            app, extra, route = self._app, _PAGE_HEADERS, _route_label(route)
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if not (request_id and _is_request_id(request_id)):
            request_id = next(self._ids)
        status = 0

        def reply(message: Message) -> Awaitable[None]:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message["headers"], *extra, (b"x-request-id", request_id)]
            return send(message)

        service.in_progress += 1
        try:
            if self._keys and route not in _OPEN:
                self._check_key(headers)
            if service.in_progress > service.settings.max_requests and route not in _WATCHERS:
                raise Refusal("busy", "Too many requests are in progress. Try again shortly.")
            await app(scope, receive, reply)
        except ClientDisconnect:
            # 499 is the customary status for a client that left.
            status = 408 if scope.get("problem") == "too_slow" else 499
        except Exception as error:
            if not isinstance(error, PricerError):
                service.log.failure(error, request_id.decode())
            if not status:
                await send_problem(scope, reply, error)
        finally:
            service.in_progress -= 1
            self._record(scope, route, status, request_id, perf_counter() - started)

    def _check_key(self, headers: dict[bytes, bytes]) -> None:
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        given = _digest(token.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b""))
        if not sum(hmac.compare_digest(given, key) for key in self._keys):
            raise Refusal("unauthorized", "Send a valid API key, as Authorization: Bearer KEY or X-API-Key: KEY.")

    def _record(self, scope: Scope, route: str, status: int, request_id: bytes, seconds: float) -> None:
        service = self._service
        service.meter.request(route, status, seconds)
        if status < 400 and (route in _WATCHERS or not service.settings.access_log):
            return
        # The route's label and never its address, since a query string can hold a stone.
        line = {
            "request_id": request_id.decode(),
            "method": scope["method"],
            "route": route,
            "status": status,
            "microseconds": int(seconds * 1e6),
        }
        if status >= 400 and "problem" in scope:
            line["code"] = scope["problem"]
            service.meter.count("errors", route, scope["problem"])
        service.log.write("info" if status < 500 else "warning", "request", line)


def _route_label(path: str) -> str:
    if path in _LABELS:
        return path
    if path.startswith("/models/"):
        return "/models/{name}"
    return "/static" if path.startswith("/static/") else "other"
