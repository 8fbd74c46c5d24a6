"""Two workers under more than they should be given. Needs wrk.

Set MEMORY_CGROUP to a cgroup's folder, and the servers run inside it.
"""

import http.client
import json
import os
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from acceptance.clients import ask_on_many_connections
from benchmarks.common import FIELDS, stock
from benchmarks.wrk import posts, wrk
from diamond_pricer import Pricer
from diamond_pricer.registry.store import Ref, Registry
from tests.api.test_operation import promote_then_damage, serving
from tests.load import Load
from tests.servers import Server, eventually
from tests.strategies import STONE

STONES = stock(1000)[FIELDS].to_dicts()
GB = 10**9


@pytest.fixture
def capped():
    def join_cgroup():
        if folder := os.environ.get("MEMORY_CGROUP"):
            Path(folder, "cgroup.procs").write_text(str(os.getpid()))

    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 10_000), hard))
    with Server(workers=2, preexec_fn=join_cgroup) as server:
        yield server
        assert server.log("worker_died") == server.log("failure") == []


def memory_of(server):
    total = 0
    for process in server.processes():
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


@contextmanager
def watching(server):
    """Probes on a new connection each time, as Kubernetes does, and notes the memory."""
    waits, memory, done = [], [], threading.Event()

    def watch():
        while not done.wait(0.05):
            connection, started = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30), time.perf_counter()
            connection.request("GET", "/health/ready")
            assert connection.getresponse().status == 200
            waits.append(1000 * (time.perf_counter() - started))
            connection.close()
            memory.append(memory_of(server))

    with ThreadPoolExecutor(1) as pool:
        watcher = pool.submit(watch)
        try:
            yield waits
        finally:
            done.set()
        watcher.result()
    print(f"\nprobes: median {np.median(waits):.0f} ms, slowest {max(waits):.0f} ms; memory {max(memory) / 1e6:.0f} MB")
    assert max(memory) < GB


def test_fifty_model_changes_under_load(models):
    right = {version: Pricer.load(models).price(STONE, f"price:{version}")["price"] for version in (1, 2)}
    registry, delays = Registry(models), []
    with Server("--models", models, workers=2) as server, Load(server, 16) as load:
        for change in range(48):
            registry.rollback("price") if change % 2 else registry.promote(Ref("price", 2))
            started = time.perf_counter()
            eventually(lambda change=change: serving(server, 2 - change % 2) == 2)
            delays.append(time.perf_counter() - started)
        promote_then_damage(models)
        eventually(lambda: server.metric("model_load_failing") == 2)
        registry.rollback("price")
        eventually(lambda: server.metric("model_load_failing") == 0)
    print(f"\n{len(load.answers):,} answers; the slowest change took {max(delays):.2f} s")
    assert not load.unanswered
    quotes = [json.loads(body) for _, body in set(load.answers)]
    assert all(abs(quote["price"] - right[quote["model"]["version"]]) <= 1 for quote in quotes)
    assert max(delays) < 2


def test_two_thousand_connections_get_right_answers(capped, pricer):
    # This client is too slow for the probes' times to mean anything; wrk is used for those.
    with watching(capped):
        replies = ask_on_many_connections(capped.port, STONES, connections=2000, each=25)
    prices = [pricer.price(stone)["price"] for stone in STONES]
    assert len(replies) == 50_000
    for place, status, answer in replies:
        assert abs(answer["price"] - prices[place]) <= 1 if status == 200 else answer["code"] == "busy"


def test_probes_answer_among_two_thousand_busy_connections(capped):
    with watching(capped) as waits:
        run = wrk(capped.port, posts("/price", STONES), 2000, 15)
    print(run)
    assert run["failed"] == 0
    assert max(waits) < 100


@pytest.mark.parametrize("path", ["/score", "/price/batch"])
@pytest.mark.parametrize("headers", [{"content-length": GB}, {}], ids=["declared", "chunked"])
def test_ten_gigabyte_uploads(capped, path, headers):
    def upload(_):
        # This client sends everything before it reads, which is the hardest case.
        connection = http.client.HTTPConnection("127.0.0.1", capped.port, timeout=60)
        connection.request("POST", path, iter([b" " * 10**6] * 1000), headers)
        code = json.load(connection.getresponse())["code"]
        connection.close()
        return code

    with watching(capped) as waits, ThreadPoolExecutor(10) as pool:
        assert set(pool.map(upload, range(10))) <= {"too_large", "busy"}
    assert max(waits) < 100


def test_quotes_stay_quick_while_a_large_file_is_scored(capped):
    body = stock(500_000).write_csv().encode()
    with watching(capped), ThreadPoolExecutor(1) as pool:
        scoring, runs = pool.submit(capped.client.post, "/score", content=body), []
        while not scoring.done():
            runs.append(wrk(capped.port, posts("/price", STONES), 2, 1))
    print(f"p99 in each second, ms: {[run['p99_ms'] for run in runs]}")
    assert scoring.result().content.count(b"\n") == 500_001
    assert max(run["p99_ms"] for run in runs) < 20


def test_memory_is_flat_through_a_ten_minute_soak(models):
    mixed = posts("/price", STONES) + posts("/cut-class", STONES[:200]) + posts("/explain", STONES[:10])
    mixed += posts("/price/batch", [{"stones": STONES[:200]}]) + posts("/price", [{"color": str(n)} for n in range(50)])
    mixed += ["GET /metrics ", "GET /nothing "]
    body, registry, memory, requests = stock(2000).write_csv(), Registry(models), [], 0
    with Server("--models", models, "--no-access-log", workers=2) as server:
        for step in range(60):
            run = wrk(server.port, mixed, 16, 10)
            assert run["failed"] == 0
            requests += run["requests"]
            registry.rollback("price") if step % 2 else registry.promote(Ref("price", 2))
            server.client.post("/score", content=body).raise_for_status()
            memory.append(memory_of(server) / 1e6)
        assert server.log("failure") == []
    early, late = np.median(memory[6:18]), np.median(memory[-12:])
    print(f"\n{requests:,} requests; {early:.0f} MB in minutes 2 and 3, {late:.0f} MB in the last two")
    assert late < 1.05 * early
