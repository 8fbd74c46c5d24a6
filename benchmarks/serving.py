"""HTTP: each server on one core, and wrk on another, taking turns."""

import subprocess
import sys
import sysconfig
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from statistics import geometric_mean
from typing import NamedTuple
from urllib.parse import urlencode

import httpx
import psutil
import pytest

from benchmarks.commands import COMMANDS
from benchmarks.common import (
    ENVIRONMENT,
    FIELDS,
    HOME,
    OURS,
    PEERS,
    check_prices,
    print_table,
    program_of,
    stock,
)
from benchmarks.wrk import posts, wrk
from diamond_pricer import Pricer
from tests.commands import ROOT
from tests.servers import eventually, free_port

LOADS = (1, 8, 32)
_SAMPLE = stock(1000)
STONES = _SAMPLE[FIELDS].to_dicts()
_A_TENTH_BAD = [stone | {"clarity": "VVS!"} if place % 10 == 0 else stone for place, stone in enumerate(STONES)]


class Contender(NamedTuple):
    program: object
    # With {} for the port.
    arguments: str
    variables: tuple[tuple[str, str], ...] = ()


def _on_uvicorn(python, module):
    options = "--port {} --no-access-log --no-proxy-headers --no-server-header --loop uvloop --http httptools"
    return Contender(python, f"-m uvicorn {module}:app {options}")


def _on_mosec(script, suffix="", **variables):
    arguments = script + " --address 127.0.0.1 --port {} --log-level error"
    names = {1: "mosec", 8: "mosec, batches of 8", 32: "mosec, batches of 32"}
    return {
        name + suffix: Contender(program_of("mosec"), arguments, (("BATCH", str(batch)), *variables.items()))
        for batch, name in names.items()
    }


_RELEASES = {name: Contender(command, "serve --port {}") for name, command in COMMANDS.items()}
# These serve our checks, model and quote, on our libraries, so that only the server differs.
_SAME_WORK = {
    "FastAPI with care, our quote": _on_uvicorn(sys.executable, "careful_quote"),
    **_on_mosec("mosec_quote.py", ", our quote", PYTHONPATH=f"{ROOT / 'service'}:{sysconfig.get_path('purelib')}"),
}
_ONE_NUMBER = {
    "FastAPI as in tutorials": _on_uvicorn(program_of("tutorial"), "tutorial"),
    "FastAPI with care": _on_uvicorn(program_of("careful"), "careful"),
    "MLServer": Contender(program_of("mlserver"), "with_mlserver.py {}"),
    "BentoML": Contender(program_of("bentoml"), "-m bentoml serve with_bentoml:Pricer --host 127.0.0.1 --port {}"),
    **_on_mosec("with_mosec.py"),
}


class Running(NamedTuple):
    port: int
    process: psutil.Popen
    client: httpx.Client


@contextmanager
def _started(name):
    port, (program, arguments, variables) = free_port(), (_RELEASES | _SAME_WORK | _ONE_NUMBER)[name]
    command = ["taskset", "-c", "0", program, *arguments.format(port).split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(command, cwd=PEERS, env=ENVIRONMENT | dict(variables), **quiet)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:

            def is_answering():
                assert process.poll() is None, f"{name} has ended: {command}"
                with suppress(httpx.TransportError):
                    return client.post("/price", json=STONES[0]).is_success

            eventually(is_answering, 90)
            _check_answers(name, [client.post("/price", json=stone).json() for stone in STONES[:100]])
            yield Running(port, process, client)
    finally:
        process.terminate()
        process.wait(60)


@cache
def _our_quotes():
    pricer = Pricer.load(HOME / "no-models")
    return [pricer.price(stone) for stone in STONES]


def _check_answers(name, answers):
    prices = [answer["price"] if isinstance(answer, dict) else answer for answer in answers]
    check_prices(name, prices, _SAMPLE[: len(prices)])
    if name == OURS or name in _SAME_WORK:
        for answer, quote in zip(answers, _our_quotes(), strict=False):
            assert (answer.keys(), answer["price"]) == (quote.keys(), pytest.approx(quote["price"], abs=1)), name


def _timed(plan, port, requests, connections):
    run = wrk(port, requests, connections, plan.seconds, prefix=("taskset", "-c", "1"))
    assert run["refused"] == run["failed"] == 0, run
    return run


def _single_quotes(plan, title, names):
    """In brackets is our rate over theirs."""
    requests = posts("/price", STONES)
    with ExitStack() as stack:
        servers = {name: stack.enter_context(_started(name)) for name in names}
        runs = plan.medians(
            {(n, load): partial(_timed, plan, servers[n].port, requests, load) for load in LOADS for n in names}
        )
        processes = {name: [server.process, *server.process.children(True)] for name, server in servers.items()}
        memory = {name: sum(process.memory_info().rss for process in processes[name]) / 2**20 for name in names}

    def row(name):
        rates = {load: runs[name, load]["rate"] for load in LOADS}
        ratios = {load: runs[OURS, load]["rate"] / rates[load] for load in LOADS}
        cells = [f"{rates[load]:,.0f}" + f" ({ratios[load]:.2f}×)" * (name != OURS) for load in LOADS]
        return [name, *cells, f"{geometric_mean(ratios.values()):.2f}×", f"{memory[name]:.0f}"]

    print_table(title, ["1 connection", "8", "32", "Geometric mean", "MiB"], map(row, names))
    rows = ([name, *(f"{runs[name, load]['p99_ms']:.2f}" for load in LOADS)] for name in names)
    print_table("p99, ms", ["1 connection", "8", "32"], rows)


def quotes(plan):
    _single_quotes(plan, "Requests a second, for the same work", [*_RELEASES, *_SAME_WORK])


def against_peers(plan):
    _single_quotes(plan, "Requests a second, against one number", [OURS, *_ONE_NUMBER])


def batches(plan):
    trials = {}
    with ExitStack() as stack:
        for name in (*_RELEASES, "mosec", "FastAPI with care", "mosec, our quote", "FastAPI with care, our quote"):
            server = stack.enter_context(_started(name))
            _check_answers(name, server.client.post("/price/batch", json={"stones": STONES}).json()["results"])
            trials[name] = partial(_timed, plan, server.port, posts("/price/batch", [{"stones": STONES}]), 2)
            if name == OURS:
                spoilt = {"stones": _A_TENTH_BAD}
                results = server.client.post("/price/batch", json=spoilt).json()["results"]
                assert sum("error" in result for result in results) == len(STONES) // 10
                trials[f"{OURS}, a tenth bad"] = partial(_timed, plan, server.port, posts("/price/batch", [spoilt]), 2)
        rates = {name: run["rate"] * len(STONES) for name, run in plan.medians(trials).items()}
    rows = ([name, f"{rate:,.0f}", f"{rates[OURS] / rate:.2f}×"] for name, rate in rates.items())
    print_table("1,000 stones a request", ["Stones a second", "Ours over it"], rows)


def each_route(plan):
    cases = {
        "`POST /price`": (posts("/price", STONES), 8),
        "`GET /price`": ([f"GET /price?{urlencode(stone)} " for stone in STONES], 8),
        "`/cut-class`": (posts("/cut-class", STONES), 8),
        "`/explain`": (posts("/explain", STONES), 1),
        "`/price/batch`, 10 stones": (posts("/price/batch", [{"stones": STONES[:10]}]), 1),
        "`/price/batch`, 1,000": (posts("/price/batch", [{"stones": STONES}]), 1),
        "`/price/batch`, 10,000": (posts("/price/batch", [{"stones": STONES * 10}]), 1),
        "`/cut-class/batch`, 1,000": (posts("/cut-class/batch", [{"stones": STONES}]), 1),
        **{f"`{path}`": ([f"GET {path} "], 1) for path in ("/models", "/metrics", "/health/ready")},
    }
    with _started(OURS) as server:
        runs = plan.medians({case: partial(_timed, plan, server.port, *load) for case, load in cases.items()})
    rows = (
        [case, str(connections), f"{runs[case]['rate']:,.0f}", f"{runs[case]['p99_ms']:.2f}"]
        for case, (_, connections) in cases.items()
    )
    print_table("Route", ["Connections", "Requests a second", "p99, ms"], rows)
