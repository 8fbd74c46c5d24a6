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

from diamond_pricer.api.problems import MethodNotAllowed, RequestError
from diamond_pricer.api.routes.exchange import send_problem
from diamond_pricer.api.routes.stones import Handler
from diamond_pricer.api.service import Service
from diamond_pricer.errors import PricerError

_PROBES = frozenset({"/health/live", "/health/ready"})
_KEYLESS = _PROBES | {"/", "/docs", "/openapi.json", "/static"}
_MONITORING = _PROBES | {"/metrics"}
_LABELS = _KEYLESS | _MONITORING | {"/fields", "/models", "/score", "/score/fields", "/score/summary"}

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
    """Digests all have one length, so the time taken to compare them doesn't reveal the length of a key."""
    return hashlib.sha256(key).digest()


class Gateway:
    def __init__(self, service: Service, app: ASGIApp, stone_routes: Mapping[str, Mapping[str, Handler]]) -> None:
        """The stone routes are called directly: FastAPI's stack would take longer than pricing does."""
        self._service, self._app, self._stone_routes = service, app, stone_routes
        self._keys = [_digest(key.encode()) for key in service.settings.api_keys]
        self._id_prefix, self._numbers = secrets.token_hex(6).encode(), itertools.count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, service, route, method = perf_counter(), self._service, scope["path"], scope["method"]
        if method == "HEAD":
            # The server keeps its own scope, and so still leaves the body out.
            scope = {**scope, "method": "GET"}
        handlers, own_headers = self._stone_routes.get(route), _ANSWER_HEADERS
        if handlers is None:
            route, own_headers = _route_label(route), _PAGE_HEADERS
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if not (request_id and _is_request_id(request_id)):
            request_id = b"%s-%x" % (self._id_prefix, next(self._numbers))
        status = 0

        def reply(message: Message) -> Awaitable[None]:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message["headers"], *own_headers, (b"x-request-id", request_id)]
            return send(message)

        service.in_progress += 1
        try:
            if "limit_passed" in scope:
                raise scope["limit_passed"]
            if self._keys and route not in _KEYLESS:
                self._check_key(headers)
            if service.in_progress > service.settings.max_requests and route not in _MONITORING:
                raise RequestError("busy", "Too many requests are in progress. Try again shortly.")
            if handlers is None:
                await self._app(scope, receive, reply)
            elif method in handlers:
                body = await handlers[method](scope, receive)
                content = ((b"content-type", b"application/json"), (b"content-length", b"%d" % len(body)))
                await reply({"type": "http.response.start", "status": 200, "headers": content})
                await send({"type": "http.response.body", "body": body})
            else:
                raise MethodNotAllowed(handlers)
        except ClientDisconnect:
            pass
        except Exception as error:
            if not isinstance(error, PricerError):
                service.log.failure(error, request_id.decode())
            if not status:
                await send_problem(scope, reply, error)
        finally:
            service.in_progress -= 1
            # 499 is the customary status for a request that got no reply.
            self._record(method, route, scope.get("problem"), status or 499, request_id, started)

    def _check_key(self, headers: dict[bytes, bytes]) -> None:
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        given = _digest(token.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b""))
        # Unlike `any`, `sum` compares every key, and so takes the same time whichever matches.
        if not sum(hmac.compare_digest(given, key) for key in self._keys):
            raise RequestError("unauthorized", "Send a valid API key, as Authorization: Bearer KEY or X-API-Key: KEY.")

    def _record(self, method: str, route: str, code: str | None, status: int, request_id: bytes, since: float) -> None:
        service, seconds = self._service, perf_counter() - since
        service.metrics.request(route, status, seconds)
        if status < 400 and (route in _MONITORING or not service.settings.access_log):
            return
        # The route's label and never its address, since a query string can hold a stone.
        line = {
            "request_id": request_id.decode(),
            "method": method,
            "route": route,
            "status": status,
            "microseconds": int(seconds * 1e6),
        }
        if status >= 400 and code:
            line["code"] = code
            service.metrics.count("errors", route, code)
        service.log.write("info" if status < 500 else "warning", "request", line)


def _route_label(path: str) -> str:
    """Labels are few and fixed, so that a client can't add series to the metrics."""
    if path in _LABELS:
        return path
    if path.startswith("/models/"):
        return "/models/{name}"
    return "/static" if path.startswith("/static/") else "other"
