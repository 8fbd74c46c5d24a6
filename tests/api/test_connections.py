"""HTTP as clients really send it: pipelined, half-closed, slow or oversized."""

import http.client
import json
import socket
import sys
import time
from contextlib import ExitStack
from urllib.parse import urljoin

import pytest

from tests.commands import SAMPLES
from tests.markets import made_up_stock
from tests.servers import Server, eventually
from tests.strategies import STONE

STOCK = (SAMPLES / "clean.csv").read_bytes()
QUOTE = json.dumps(STONE).encode()
USUAL_HEADERS = {"date", "x-request-id", "x-content-type-options", "cache-control"}
# As on a Windows machine whose registry has been changed by another program.
WRONG_TYPES = """
import mimetypes
from diamond_pricer.cli import main
for suffix in (".js", ".css", ".html", ".svg"):
    mimetypes.add_type("text/plain", suffix)
main()
"""


@pytest.fixture(scope="module")
def hasty():
    with Server("--request-seconds", 0.5, command=(sys.executable, "-c", WRONG_TYPES)) as server:
        yield server


def post(path, body, headers=""):
    return f"POST {path} HTTP/1.1\r\ncontent-length: {len(body)}\r\n{headers}\r\n".encode() + body


def read_reply(stream):
    """The next reply that is not an interim one: its status, headers and body."""
    status, headers = int(stream.readline().split()[1]), http.client.parse_headers(stream)
    return read_reply(stream) if status == 100 else (status, headers, stream.read(int(headers["content-length"])))


def test_a_request_behind_a_slow_file_is_not_timed_out(hasty):
    """The first file waits for the scorer to start, and this one is large."""
    with hasty.connect() as connection, connection.makefile("rb") as stream:
        following = post("/price", QUOTE)
        connection.sendall(post("/score/summary", made_up_stock(100_000).write_csv().encode()) + following[:20])
        assert read_reply(stream)[0] == 200
        connection.sendall(following[20:])
        assert read_reply(stream)[0] == 200


def test_a_large_batch_keeps_its_answer_when_another_request_follows(server):
    batch, following = post("/price/batch", json.dumps({"stones": [STONE] * 2000}).encode()), post("/price", QUOTE)
    with server.connect() as connection, connection.makefile("rb") as stream:
        connection.sendall(batch + following[:20])
        assert len(json.loads(read_reply(stream)[2])["results"]) == 2000
        connection.sendall(following[20:])
        assert read_reply(stream)[0] == 200


@pytest.mark.parametrize(
    "request_",
    [
        b"GET /health/live HTTP/1.1\r\nx-long: " + b"a" * 70_000,
        b"GET /health/live HTTP/1.1\r\nx-long: " + b"a" * 100_000 + b"\r\n\r\n",
        b"GET /health/live HTTP/1.1\r\n" + b"x-many: 0123456789\r\n" * 5000 + b"\r\n",
        b"GET /health/live?" + b"a" * 70_000 + b" HTTP/1.1\r\n\r\n",
    ],
    ids=["unfinished", "complete", "many", "address"],
)
def test_long_headers_are_refused(server, request_):
    with server.connect() as connection, connection.makefile("rb") as stream:
        connection.sendall(request_)
        status, headers, body = read_reply(stream)
    assert (status, json.loads(body)["code"], headers["connection"]) == (431, "headers_too_large", "close")
    assert set(headers) >= USUAL_HEADERS


def test_long_headers_are_refused_only_after_the_answer_before_them(server):
    with server.connect() as connection, connection.makefile("rb") as stream:
        connection.sendall(post("/score", STOCK) + post("/price", QUOTE, f"x-long: {'a' * 70_000}\r\n"))
        assert [read_reply(stream)[0] for _ in range(2)] == [200, 431]


def test_headers_within_the_limit_are_taken(client):
    assert client.post("/price", json=STONE, headers={"x-long": "a" * 60_000}).status_code == 200


def test_a_request_that_never_ends_is_timed_out_and_a_connection_at_rest_is_not(hasty):
    with hasty.connect() as resting, resting.makefile("rb") as answers:
        resting.sendall(post("/price", QUOTE))
        assert read_reply(answers)[0] == 200
        beginnings = (b"", post("/price", QUOTE)[:20], post("/price", QUOTE)[:-1], post("/score", STOCK)[:-1])
        slow = [hasty.connect() for _ in beginnings]
        for connection, beginning in zip(slow, beginnings, strict=True):
            connection.sendall(beginning)
        for connection in slow:
            with connection, connection.makefile("rb") as stream:
                status, headers, body = read_reply(stream)
                assert (status, json.loads(body)["code"], stream.read()) == (408, "too_slow", b"")
                assert set(headers) >= USUAL_HEADERS
        resting.sendall(post("/price", QUOTE))
        assert read_reply(answers)[0] == 200
    assert eventually(lambda: hasty.metric("errors_total", code="too_slow") == 4)


def test_a_file_has_longer_to_arrive(hasty):
    def upload():
        yield STOCK[:100]
        time.sleep(1.2)
        yield STOCK[100:]

    assert hasty.client.post("/score", content=upload()).status_code == 200


@pytest.mark.parametrize(
    "requests",
    [
        [post("/price", QUOTE)],
        [post("/price/batch", json.dumps({"stones": [STONE] * 2000}).encode())],
        [post("/score", STOCK)],
        [b"GET /static/main.js HTTP/1.1\r\n\r\n", b"GET /models HTTP/1.1\r\n\r\n", post("/price", QUOTE)],
    ],
    ids=["quote", "batch", "file", "pipelined"],
)
def test_a_half_closed_client_gets_its_replies(server, requests):
    with server.connect() as connection, connection.makefile("rb") as stream:
        connection.sendall(b"".join(requests))
        connection.shutdown(socket.SHUT_WR)
        assert [read_reply(stream)[0] for _ in requests] == [200] * len(requests)
        assert stream.read() == b""


@pytest.mark.parametrize("piece", [7, 10_000])
def test_a_client_that_offers_http_2_is_answered_in_http_1(server, pricer, piece):
    """Java's own client does so by default."""
    offer = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"
    requests = post("/price", QUOTE, offer) * 2
    with server.connect() as connection, connection.makefile("rb") as stream:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for start in range(0, len(requests), piece):
            connection.sendall(requests[start : start + piece])
            time.sleep(0.002)
        assert [json.loads(read_reply(stream)[2]) for _ in range(2)] == [pricer.price(STONE)] * 2


def test_head_works_wherever_get_does(client):
    described = [path for path, methods in client.get("/openapi.json").json()["paths"].items() if "get" in methods]
    paths = [path.format(name="bundled-cut", version=1) for path in described]
    for path in [*paths, "/", "/docs", "/openapi.json", "/static/main.js"]:
        # An id that holds "no-store" must not be taken for the header of that name.
        asked = {"params": STONE if path == "/price" else None, "headers": {"x-request-id": "casino-store-1"}}
        head, get = client.head(path, **asked), client.get(path, **asked)
        assert (head.status_code, head.content) == (200, b""), path
        assert head.headers["content-type"] == get.headers["content-type"]
        assert path == "/metrics" or int(head.headers["content-length"]) == len(get.content)
    assert client.head("/score").status_code == 405
    allowed = [client.delete(path).headers["allow"] for path in ("/price", "/models", "/static/main.js", "/score")]
    assert allowed == ["GET, HEAD, POST", "GET, HEAD", "GET, HEAD", "POST"]


def test_a_crowd_of_connections_each_get_their_own_answers(server):
    """There are more than share one model call, and more than are accepted one by one."""
    with ExitStack() as stack:
        crowd = [stack.enter_context(server.connect()) for _ in range(200)]
        for number, connection in enumerate(crowd):
            connection.sendall(post("/price", json.dumps(STONE | {"id": number}).encode()) * 2)
        for number, connection in enumerate(crowd):
            with connection.makefile("rb") as stream:
                assert [json.loads(read_reply(stream)[2])["id"] for _ in range(2)] == [number, number]


def test_the_dashboards_files_have_their_types_whatever_the_system_says(hasty):
    paths = ("/", "/static/main.js", "/static/style.css", "/static/icon.svg")
    types = [hasty.client.get(path).headers["content-type"].partition(";")[0] for path in paths]
    assert types == ["text/html", "text/javascript", "text/css", "image/svg+xml"]


def test_the_reference_calls_the_service_under_whatever_prefix_it_is_reached_by(client):
    (base,) = client.get("/openapi.json").json()["servers"]
    assert urljoin("https://shop.example/pricer/openapi.json", base["url"]) == "https://shop.example/pricer/"
