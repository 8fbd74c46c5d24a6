"""Reading requests and sending replies, on raw ASGI."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import orjson
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from diamond_pricer.api.problems import MEDIA_TYPE, MethodNotAllowed, RequestError, invalid_request, problem_for
from diamond_pricer.errors import quoted

T = TypeVar("T")
_BY_STATUS = {401: [(b"www-authenticate", b"Bearer")], 503: [(b"retry-after", b"1")]}


def _too_large(most: int) -> RequestError:
    return RequestError("too_large", f"The body is over this route's limit of {most:,} bytes.")


def check_length(scope: Scope, most: int) -> int | None:
    """Refuse a body by its declared length, before any of it is asked for."""
    for name, value in scope["headers"]:
        if name == b"content-length":
            if int(value) > most:
                raise _too_large(most)
            return int(value)
    return None


async def _receive_body(scope: Scope, receive: Receive, most: int, keep: Callable[[bytes], Any]) -> None:
    check_length(scope, most)
    more, size = True, 0
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        if "limit_passed" in scope:
            raise scope["limit_passed"]
        more, size = message["more_body"], size + len(message["body"])
        if size > most:
            raise _too_large(most)
        if writing := keep(message["body"]):
            await writing


async def read_body(scope: Scope, receive: Receive, most: int) -> bytes:
    chunks: list[bytes] = []
    await _receive_body(scope, receive, most, chunks.append)
    return b"".join(chunks)


def allow_upload_time(request: Request) -> None:
    """`Connection.check_time` then gives the body longer to arrive."""
    request.scope["upload"] = True


async def save_body(request: Request, path: Path, most: int) -> None:
    allow_upload_time(request)
    with path.open("wb") as file:
        await _receive_body(request.scope, request.receive, most, lambda chunk: asyncio.to_thread(file.write, chunk))


async def while_connected(request: Request, work: Awaitable[T]) -> T:
    """The result of the work, which is cancelled if the client leaves. The body must have been read."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait((working, leaving), return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        leaving.cancel()
        await asyncio.wait((working,))
    if working.cancelled():
        raise ClientDisconnect
    return working.result()


def read_query(scope: Scope, known: Collection[str] | None, repeatable: Collection[str] = ()) -> dict[str, str]:
    """A misspelt `model` must not pass as the default, so names outside `known` are refused."""
    query: dict[str, str] = {}
    for name, value in parse_qsl(scope["query_string"].decode(errors="replace"), keep_blank_values=True):
        if known is not None and name not in known:
            message = f"{quoted(name)} is not a parameter of this route."
            raise invalid_request(name[:40], "unknown_field", message, ", ".join(known))
        if name in query and name not in repeatable:
            raise invalid_request(name[:40], "repeated", f"{quoted(name)} is given twice.", "one value")
        query[name] = value
    return query


async def send_problem(scope: Scope, send: Send, error: Exception) -> None:
    """It also notes the problem's code in the scope, for the metrics and the log."""
    problem = problem_for(error)
    scope["problem"], status, body = problem["code"], problem["status"], orjson.dumps(problem)
    headers = [(b"content-type", MEDIA_TYPE.encode()), (b"content-length", b"%d" % len(body))]
    if isinstance(error, MethodNotAllowed):
        headers.append((b"allow", error.allowed.encode()))
    await send({"type": "http.response.start", "status": status, "headers": headers + _BY_STATUS.get(status, [])})
    await send({"type": "http.response.body", "body": body})
