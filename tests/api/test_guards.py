"""Keys, limits, and what reaches the log."""

import http.client
import io
import json
import os
import zipfile

import pytest

from tests.commands import SAMPLES, refusal
from tests.markets import made_up_stock
from tests.servers import Server, eventually
from tests.strategies import STONE

KEY = {"x-api-key": "second-secret"}
STOCK = (SAMPLES / "clean.csv").read_bytes()


@pytest.fixture(scope="module")
def guarded():
    limits = ["--max-batch", 3, "--max-file-mb", 1, "--max-unpacked-mb", 1, "--max-rows", 100, "--max-files", 1]
    access = ["--api-keys", "first-secret,second-secret", "--cors-origins", "https://shop.example"]
    with Server(*limits, "--max-requests", 3, *access) as server:
        yield server


def begin(server, path, length=100, more=""):
    """Sends a request's headers, and leaves its body to come."""
    connection = server.connect()
    head = f"POST {path} HTTP/1.1\r\nx-api-key: first-secret\r\ncontent-length: {length}\r\n{more}\r\n"
    connection.sendall(head.encode())
    return connection


def reply(connection):
    with connection, http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.load(response)["code"]


@pytest.mark.parametrize("path", ["/price", "/price/batch", "/explain", "/score", "/models", "/metrics", "/nothing"])
@pytest.mark.parametrize("headers", [{}, {"x-api-key": "first"}, {"authorization": "Basic first-secret"}])
def test_routes_need_a_key(guarded, path, headers):
    response = guarded.client.get(path, headers=headers)
    assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("headers", [KEY, {"authorization": "bearer first-secret"}])
def test_either_key_opens_them(guarded, headers):
    assert guarded.client.post("/price", json=STONE, headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["/health/live", "/health/ready", "/", "/docs", "/openapi.json", "/static/main.js"])
def test_probes_and_pages_need_none(guarded, path):
    response = guarded.client.get(path)
    assert response.status_code == 200
    assert response.headers["x-content-type-options"] == "nosniff"
    assert "default-src 'self'" in response.headers["content-security-policy"]


def test_the_key_is_checked_before_the_body_comes(guarded):
    connection = guarded.connect()
    connection.sendall(b"POST /score HTTP/1.1\r\ncontent-length: 1000\r\n\r\n")
    assert reply(connection) == (401, "unauthorized")


def test_only_named_origins_may_call(guarded, client):
    def allowed(caller, origin):
        headers = {
            "origin": origin,
            "access-control-request-method": "POST",
            "access-control-request-headers": "x-api-key",
        }
        return caller.options("/price", headers=headers).headers.get("access-control-allow-origin")

    assert allowed(guarded.client, "https://shop.example") == "https://shop.example"
    assert allowed(guarded.client, "https://other.example") is None
    assert allowed(client, "https://shop.example") is None


@pytest.mark.parametrize("path", ["/price", "/price/batch", "/score"])
def test_an_oversized_body_is_refused_declared_or_not(guarded, path):
    assert reply(begin(guarded, path, 10**9)) == (413, "too_large")
    chunked = guarded.client.post(path, content=iter([b" " * 100_000] * 60), headers=KEY)
    assert chunked.status_code == 413


def test_other_sizes_have_limits_too(guarded):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2_000_000)
    bodies = [
        ("/price/batch", json.dumps({"stones": [STONE] * 4})),
        ("/score", packed.getvalue()),
    ]
    assert [guarded.client.post(path, content=body, headers=KEY).status_code for path, body in bodies] == [413] * 2


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(("stones", "status"), [(100, 200), (101, 413)])
def test_the_row_limit_counts_stones_exactly(guarded, kind, stones, status):
    stock, body = made_up_stock(stones), io.BytesIO()
    if kind == "csv":
        body.write(b"Stock list\n\n" + stock.write_csv().encode().replace(b"\n", b"\n\n"))
    else:
        stock.write_excel(body, position="A5")
    assert guarded.client.post("/score", content=body.getvalue(), headers=KEY).status_code == status


@pytest.mark.parametrize(
    ("path", "count", "body"), [("/price", 3, json.dumps(STONE)), ("/score", 1, STOCK)], ids=["quotes", "files"]
)
def test_too_much_work_is_shed_while_probes_answer(guarded, path, count, body):
    def ask():
        return guarded.client.post(path, content=body, headers=KEY)

    def hold():
        # Waits until it is admitted: the scrape below is a request too, and could take its place.
        connection = begin(guarded, path, more="expect: 100-continue\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 100 ")
        return connection

    held = [hold() for _ in range(count)]
    eventually(lambda: "in_progress " + str(count + 1.0) in guarded.client.get("/metrics", headers=KEY).text)
    assert (ask().status_code, ask().headers["retry-after"]) == (503, "1")
    assert guarded.client.get("/health/ready").status_code == 200
    for connection in held:
        connection.close()
    assert eventually(lambda: ask().status_code == 200)


def test_the_log_has_request_ids_and_no_keys_or_stones(guarded):
    stone = STONE | {"id": "private-stone"}
    guarded.client.get("/price", params=stone, headers=KEY | {"x-request-id": "trace-1"})
    guarded.client.post("/price", json=stone | {"private-field": 1}, headers=KEY)
    guarded.client.get("/private-path?key=first-secret", headers={"x-api-key": "wrong-secret"})
    made = guarded.client.post("/price", json=stone, headers=KEY | {"x-request-id": '"}{'}).headers["x-request-id"]
    eventually(lambda: made in guarded.log_path.read_text())
    lines = [json.loads(line) for line in guarded.log_path.read_text().splitlines()]
    assert {"request_id": "trace-1", "route": "/price", "status": 200}.items() <= next(
        line for line in lines if line.get("request_id") == "trace-1"
    ).items()
    assert "private" not in str(lines)
    assert "secret" not in str(lines)


@pytest.mark.parametrize("keys", ["", " , "])
def test_a_keys_variable_with_no_key_stops_serve(keys):
    environment = os.environ | {"DIAMOND_PRICER_API_KEYS": keys}
    assert "holds no key" in refusal("serve", "--port", 0, env=environment, timeout=60)
