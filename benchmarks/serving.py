"""HTTP: each server on one core, and wrk on another, taking turns."""

import subprocess
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from statistics import median
from urllib.parse import urlencode

import httpx
import psutil

from benchmarks.common import ENVIRONMENT, FIELDS, PEERS, TURNS, check_prices, print_table, python_of, stock
from benchmarks.wrk import posts, wrk
from tests.commands import COMMAND
from tests.servers import eventually, free_port

OURS, CAREFUL = "diamond-pricer", "FastAPI with care"
LOADS = (1, 8, 32)
SECONDS = 2
_UVICORN = "--port {} --no-access-log --no-proxy-headers --no-server-header --loop uvloop --http httptools"
_MOSEC = "with_mosec.py --address 127.0.0.1 --port {} --log-level error"
# The environment, the arguments to its Python, and any variables.
_PEERS = {
    "FastAPI as in tutorials": ("tutorial", f"-m uvicorn tutorial:app {_UVICORN}", {}),
    CAREFUL: ("careful", f"-m uvicorn careful:app {_UVICORN}", {}),
    "MLServer": ("mlserver", "with_mlserver.py {}", {}),
    "BentoML": ("bentoml", "-m bentoml serve with_bentoml:Pricer --host 127.0.0.1 --port {}", {}),
    "mosec": ("mosec", _MOSEC, {"BATCH": "1"}),
    "mosec, batches of 8": ("mosec", _MOSEC, {"BATCH": "8"}),
    "mosec, batches of 32": ("mosec", _MOSEC, {"BATCH": "32"}),
}
_SAMPLE = stock(1000)
STONES = _SAMPLE[FIELDS].to_dicts()


@contextmanager
def started(name):
    port, variables = free_port(), {}
    command = [COMMAND, "serve", "--port", str(port)]
    if name != OURS:
        peer, arguments, variables = _PEERS[name]
        command = [python_of(peer), *arguments.format(port).split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(["taskset", "-c", "0", *command], cwd=PEERS, env=ENVIRONMENT | variables, **quiet)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:

            def answers():
                with suppress(httpx.TransportError):
                    return client.post("/price", json=STONES[0]).is_success

            eventually(answers, 90)
            check_prices(name, [client.post("/price", json=s).json()["price"] for s in STONES[:100]], _SAMPLE[:100])
            if name in (OURS, CAREFUL, "mosec"):
                results = client.post("/price/batch", json={"stones": STONES}).json()["results"]
                check_prices(name, [r["price"] if name == OURS else r for r in results], _SAMPLE)
        yield port, process
    finally:
        process.terminate()
        process.wait(60)


def timed(port, requests, connections):
    run = wrk(port, requests, connections, SECONDS, prefix=("taskset", "-c", "1"))
    assert run["refused"] == run["failed"] == 0, run
    return run


def _medians(runs, key):
    return {case: median(run[key] for run in turns) for case, turns in runs.items()}


def against_peers():
    names, runs = [OURS, *_PEERS], defaultdict(list)
    single, batch = posts("/price", STONES), posts("/price/batch", [{"stones": STONES}])
    with ExitStack() as stack:
        servers = {name: stack.enter_context(started(name)) for name in names}
        for _ in range(TURNS):
            for load in LOADS:
                for name, (port, _) in servers.items():
                    runs[name, load].append(timed(port, single, load))
            for name in (OURS, CAREFUL, "mosec"):
                runs[name, "batch"].append(timed(servers[name][0], batch, 2))
        memory = {n: sum(p.memory_info().rss for p in (s, *s.children(True))) / 2**20 for n, (_, s) in servers.items()}
    rate, p99 = _medians(runs, "rate"), _medians(runs, "p99_ms")

    def cell(name, load, scale=1):
        ratio = "" if name == OURS else f" ({rate[OURS, load] / rate[name, load]:.2f}×)"
        return f"{scale * rate[name, load]:,.0f}{ratio}"

    rows = ([name, *(cell(name, load) for load in LOADS), f"{memory[name]:.0f}"] for name in names)
    print_table("Requests a second", ["1 connection", "8", "32", "MiB"], rows)
    rows = ([name, *(f"{p99[name, load]:.2f}" for load in LOADS)] for name in (OURS, CAREFUL))
    print_table("p99, ms", ["1 connection", "8", "32"], rows)
    rows = ([name, cell(name, "batch", 1000)] for name in names if (name, "batch") in rate)
    print_table("1,000 stones a request", ["Stones a second"], rows)


def each_route():
    spoilt = [stone | {"clarity": "VVS!"} if place % 10 == 0 else stone for place, stone in enumerate(STONES)]
    cases = {
        "`POST /price`": (posts("/price", STONES), 8),
        "`GET /price`": ([f"GET /price?{urlencode(stone)} " for stone in STONES], 8),
        "`/cut-class`": (posts("/cut-class", STONES), 8),
        "`/explain`": (posts("/explain", STONES), 1),
        "`/price/batch`, 10 stones": (posts("/price/batch", [{"stones": STONES[:10]}]), 1),
        "`/price/batch`, 1,000": (posts("/price/batch", [{"stones": STONES}]), 1),
        "`/price/batch`, 1,000, a tenth bad": (posts("/price/batch", [{"stones": spoilt}]), 1),
        "`/price/batch`, 10,000": (posts("/price/batch", [{"stones": STONES * 10}]), 1),
        "`/cut-class/batch`, 1,000": (posts("/cut-class/batch", [{"stones": STONES}]), 1),
        **{f"`{path}`": ([f"GET {path} "], 1) for path in ("/models", "/metrics", "/health/ready")},
    }
    runs = defaultdict(list)
    with started(OURS) as (port, _):
        for _ in range(TURNS):
            for case, (requests, connections) in cases.items():
                runs[case].append(timed(port, requests, connections))
    rate, p99 = _medians(runs, "rate"), _medians(runs, "p99_ms")
    rows = ([case, str(load), f"{rate[case]:,.0f}", f"{p99[case]:.2f}"] for case, (_, load) in cases.items())
    print_table("Route", ["Connections", "Requests a second", "p99, ms"], rows)
