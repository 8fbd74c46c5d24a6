"""Reading requests and sending replies, on raw ASGI."""

from collections.abc import AsyncIterator, Collection
from urllib.parse import parse_qsl

import orjson
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from diamond_pricer.api.problems import MEDIA_TYPE, Refusal, invalid_request, problem_for
from diamond_pricer.errors import quoted

JSON = (b"content-type", b"application/json")
_HEADERS_BY_STATUS = {401: [(b"www-authenticate", b"Bearer")], 503: [(b"retry-after", b"1")]}


def too_large(most: int) -> Refusal:
    return Refusal("too_large", f"The body is over this route's limit of {most:,} bytes.")


def check_length(scope: Scope, most: int) -> int | None:
    """Refuse a body by its declared length, before any of it is asked for."""
    for name, value in scope["headers"]:
        if name == b"content-length":
            if int(value) > most:
                raise too_large(most)
            return int(value)
    return None


async def chunks(receive: Receive, most: int) -> AsyncIterator[bytes]:
    more, size = True, 0
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        more, size = message.get("more_body", False), size + len(message["body"])
        if size > most:
            raise too_large(most)
        yield message["body"]


async def read_body(scope: Scope, receive: Receive, most: int) -> bytes:
    check_length(scope, most)
    message = await receive()
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    body: bytes = message["body"]
    if len(body) > most:
        raise too_large(most)
    if not message.get("more_body"):
        return body
    try:
        return b"".join([body, *[chunk async for chunk in chunks(receive, most - len(body))]])
    except Refusal:
        raise too_large(most) from None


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


def problem_reply(scope: Scope, error: Exception) -> tuple[int, list[tuple[bytes, bytes]], bytes]:
    """Status, headers and body. It also notes the code in the scope, for the metrics and the log."""
    problem = problem_for(error)
    scope["problem"] = problem["code"]
    body = orjson.dumps(problem)
    headers = [(b"content-type", MEDIA_TYPE.encode()), (b"content-length", b"%d" % len(body))]
    return problem["status"], headers + _HEADERS_BY_STATUS.get(problem["status"], []), body


async def send_problem(scope: Scope, send: Send, error: Exception, *extra: tuple[bytes, bytes]) -> None:
    status, headers, body = problem_reply(scope, error)
    await send({"type": "http.response.start", "status": status, "headers": [*headers, *extra]})
    await send({"type": "http.response.body", "body": body})
