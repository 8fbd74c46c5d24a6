"""Keeps other sites' pages away from the server. The token is checked after this, as an API key is."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from diamond_pricer.api.problems import RequestError
from diamond_pricer.api.routes.exchange import send_problem

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


class LoopbackGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (objection := _objection(Headers(scope=scope))):
            await send_problem(scope, send, RequestError("forbidden", objection))
        else:
            await self._app(scope, receive, send)


def _objection(headers: Headers) -> str | None:
    hosts = headers.getlist("host")
    # Any site can point its own name at 127.0.0.1, but the browser then sends that name.
    if len(hosts) != 1 or _without_port(hosts[0].lower()) not in _LOOPBACK_NAMES:
        return "This server answers only to a loopback address, such as 127.0.0.1."
    if any(origin != f"http://{hosts[0]}" for origin in headers.getlist("origin")):
        return "This server answers only its own pages."
    return None


def _without_port(host: str) -> str:
    """Any port will do, so that the page also works through an SSH tunnel."""
    name, _, port = host.rpartition(":")
    return name if port.isdecimal() else host
