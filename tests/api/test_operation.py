"""Two real workers, while models change and processes die."""

import json
import subprocess

import httpx
import psutil
import pytest

from diamond_pricer import Pricer
from diamond_pricer.registry.store import Ref, Registry
from tests.commands import COMMAND, SAMPLES, refusal
from tests.load import Load
from tests.markets import made_up_stock
from tests.servers import Server, eventually, free_port
from tests.strategies import STONE


def serving(server, version):
    return server.metric("live_model", name="price", model="price", version=str(version))


def worker(server):
    return psutil.Process(server.log("worker_started")[0]["pid"])


def promote_then_damage(models):
    """As when a disk or a copy spoils a version that was sound when it was checked."""
    (models / "price/2/model.onnx").write_bytes(b"spoilt")
    (models / "price/next").write_text('{"live": 2, "before": [1]}')
    (models / "price/next").replace(models / "price/live.json")


def test_promotions_and_rollbacks_under_load_lose_nothing(models):
    right = {version: Pricer.load(models).price(STONE, f"price:{version}")["price"] for version in (1, 2)}
    with Server("--models", models, workers=2) as server, Load(server, 4) as load:
        for _ in range(2):
            Registry(models).promote(Ref("price", 2))
            eventually(lambda: serving(server, 2) == 2)
            Registry(models).rollback("price")
            eventually(lambda: serving(server, 1) == 2)
    assert not load.unanswered
    quotes = [json.loads(body) for _, body in set(load.answers)]
    assert {quote["model"]["version"] for quote in quotes} == {1, 2}
    assert all(abs(quote["price"] - right[quote["model"]["version"]]) <= 1 for quote in quotes)


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_leaves_no_request_unanswered(workers):
    with Server("--drain-seconds", 1, workers=workers) as server, Load(server, 32) as load:
        server.process.terminate()
        eventually(lambda: server.client.get("/health/ready").status_code == 503)
        assert server.process.wait(60) == 0
    assert not load.unanswered
    assert {status for status, _ in load.answers} == {200}
    assert len(load.told_to_close) == 32


def test_sigterm_finishes_a_file_in_progress():
    stock = (SAMPLES / "clean.csv").read_bytes()
    with Server() as server:

        def upload():
            yield stock[:100]
            eventually(lambda: server.metric("requests_in_progress") == 2)
            server.process.terminate()
            eventually(lambda: server.log("stopping"))
            yield stock[100:]

        assert server.client.post("/score", content=upload()).text.count(",ok,") == 12
        assert server.process.wait(60) == 0


def test_a_killed_worker_is_replaced_and_the_counters_stay_right():
    with Server(workers=2) as server:
        with Load(server, 8) as load:
            pass
        server.client.close()
        server.client = httpx.Client(base_url=server.url, trust_env=False)
        worker(server).kill()
        eventually(lambda: len(server.log("model_live")) == 6)
        assert server.metric("workers") == 2
        assert server.metric("requests_total", route="/price") == len(load.answers)
        assert server.metric("stones_total", outcome="ok") == len(load.answers)


def test_a_quiet_service_logs_no_request_and_no_start():
    port = free_port()
    command = [COMMAND, "serve", "--port", str(port), "--workers", "2", "--drain-seconds", "0", "--quiet"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            with httpx.Client(transport=httpx.HTTPTransport(retries=8), timeout=60, trust_env=False) as client:
                assert client.post(f"http://127.0.0.1:{port}/price", json=STONE).status_code == 200
        finally:
            process.terminate()
        assert process.stderr.read() == b""


def test_a_port_in_use_gets_a_clear_message(server):
    assert "Address already in use" in refusal("serve", "--port", server.port)


def test_metrics_count_stones_from_every_route_under_bounded_labels(dealer_models):
    with Server("--models", dealer_models) as server:
        batch = {"stones": [STONE | {"asking_price": 10**6}, STONE | {"color": "Z"}, {}]}
        server.client.post("/price/batch", json=batch)
        server.client.post("/price/batch?what_if=true", json=batch)
        server.client.post("/score", content=made_up_stock(100, seed=1).write_csv())
        for path in ("/odd-1", "/models/odd-2", "/price?model=odd-3"):
            server.client.get(path)
        outcomes = [server.metric("stones_total", outcome=outcome) for outcome in ("ok", "unsupported", "invalid")]
        assert outcomes == [101, 1, 1]
        assert server.metric("refusals_total", reason="grade_below_data") == 1
        assert server.metric("asking_ratio_count") == 101
        assert server.metric("asking_ratio_bucket", le="1.5") == 100
        assert server.metric("model_price_age_seconds") < 32 * 86_400
        assert "odd" not in server.client.get("/metrics").text
