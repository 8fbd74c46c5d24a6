"""`diamond-pricer open`, over HTTP: who may use it, and what a training leaves behind."""

import json
import re
import sys
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.commands import refusal
from tests.markets import made_up_stock
from tests.servers import eventually
from tests.web.local import LocalServer

# What a browser needs before it has the token. None of it comes from the user's models or files.
PUBLIC = {"/health/live", "/health/ready"}
STOCK = made_up_stock(2000).write_csv().encode()


def body_of(files=None, **contents):
    listed = [{"name": name, "size": len(content)} for name, content in (files or {}).items()]
    return json.dumps({"files": listed, **contents}).encode() + b"\n" + b"".join((files or {}).values())


def routes_of(server):
    paths = server.client.get("/openapi.json").json()["paths"]
    return [(method, path.format(name="price", version=2)) for path in paths for method in paths[path]]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def holds_stock(folder):
    return any(STOCK[:500] in content for content in files_in(folder).values())


def start_learning(server):
    """Gives the process that trains."""
    assert server.client.post("/training", content=body_of({"stock.csv": STOCK})).status_code == 202
    eventually(lambda: server.client.get("/training").json()["progress"] is not None, 90)
    (trainer,) = (
        child for child in psutil.Process(server.process.pid).children() if "spawn_main" in str(child.cmdline())
    )
    return trainer


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_no_route_answers_without_the_token_or_to_another_site(dealer):
    routes, before, port = routes_of(dealer), files_in(dealer.models), dealer.url.rpartition(":")[2]
    assert {("post", "/training"), ("post", "/models/price/2/promote"), ("get", "/models")} < set(routes)
    strangers = [
        ({"authorization": "Bearer wrong"}, 401),
        ({"authorization": ""}, 401),
        ({"origin": "https://shop.example"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"host": f"shop.example:{port}"}, 403),
        ({"host": f"localhost.shop.example:{port}", "origin": f"http://localhost.shop.example:{port}"}, 403),
    ]
    for headers, status in strangers:
        for method, path in routes:
            content = body_of({"stock.csv": STOCK[:999]}) if method == "post" else None
            answer = dealer.client.request(method, path, headers=headers, content=content)
            assert answer.status_code == (200 if path in PUBLIC and status == 401 else status), (headers, path)
            assert "access-control-allow-origin" not in answer.headers
    assert files_in(dealer.models) == before
    assert dealer.client.get("/training").json() == {"state": "none"}
    own = {"host": f"localhost:{port}", "origin": f"http://localhost:{port}"}
    assert dealer.client.get("/models", headers=own).status_code == 200


def test_serve_has_none_of_the_routes_that_change_things(dealer, server):
    added = set(routes_of(dealer)) - set(routes_of(server))
    assert len(added) >= 7
    assert {server.client.request(method, path).status_code for method, path in added} <= {404, 405}


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"not json", "The first line"),
        (body_of(), "no prices yet"),
        (body_of({"a.csv": b"abc"}) + b"d", "don't add up"),
        (body_of({"a.csv": b"abc"}, currency="dollars"), "Currency: 'dollars'"),
        (body_of(stones=[{"id": "Stone 2", "carat": 1, "color": "G", "clarity": "VS2"}]), "Stone 2: asking_price"),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(dealer, body, words):
    answer = dealer.client.post("/training", content=body)
    assert (answer.status_code, words in answer.json()["detail"]) == (422, True), answer.text


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("/training/promote", "conflict"),
        ("/models/price/9/promote", "unknown_model"),
        ("/models/bundled-price/1/promote", "conflict"),
        ("/models/cut/rollback", "conflict"),
    ],
)
def test_a_change_that_cannot_be_made_says_so(dealer, path, code):
    assert dealer.client.post(path).json()["code"] == code


def test_a_training_that_fails_says_why_and_a_files_name_is_no_path(dealer):
    name = str(dealer.temporary / "planted.csv")
    dealer.client.post("/training", content=body_of({name: b"Carat,Color,Clarity,Total\n1,G,VS2,5000\n"}))
    failure = eventually(lambda: dealer.client.get("/training").json().get("failure"), 90)
    assert "needs 5 usable stones, and has 1" in failure
    assert list(dealer.temporary.rglob("planted.csv")) == []


def test_a_training_that_is_cancelled_or_killed_leaves_nothing(tmp_path):
    with LocalServer(tmp_path / "models") as server:
        trainer = start_learning(server)
        assert server.client.delete("/training").json() == {"state": "none"}
        assert has_ended(trainer)
        assert not holds_stock(server.temporary)

        start_learning(server).kill()
        assert "stopped" in eventually(lambda: server.client.get("/training").json().get("failure"))
        assert not holds_stock(server.temporary)

        trainer = start_learning(server)
        server.process.kill()
        eventually(lambda: has_ended(trainer))
        assert not holds_stock(server.temporary)
    assert files_in(server.models) == {}


def test_it_prints_its_address_opens_the_browser_and_listens_on_loopback_alone(tmp_path):
    browser, opened = tmp_path / "browser.py", tmp_path / "opened"
    browser.write_text(f"import sys, pathlib; pathlib.Path({str(opened)!r}).write_text(sys.argv[1])")
    with LocalServer(tmp_path / "models", options=(), BROWSER=f"{sys.executable} {browser} %s") as server:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/#token=[\w-]{32}", server.address)
        assert eventually(lambda: opened.exists() and opened.read_text()) == server.address
        sockets = psutil.Process(server.process.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        assert httpx.get(f"{server.url}/models", headers={"x-api-key": server.token}, trust_env=False).is_success
        assert "Can't listen" in refusal("open", "--no-browser", "--port", server.url.rpartition(":")[2])
    assert server.process.returncode == 0
    assert list(server.temporary.iterdir()) == []
