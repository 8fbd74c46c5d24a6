"""Python calls, and the calls over HTTP that wrk can't time."""

import json
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import partial

import httpx

import diamond_pricer
from benchmarks.common import ENVIRONMENT, HOME, print_table, stock
from benchmarks.serving import STONES
from diamond_pricer.stones.stone import Stones, check_stone
from tests.commands import COMMAND
from tests.servers import Server, eventually

_NO_MODELS = HOME / "no-models"


def _timed(call):
    started = time.perf_counter()
    call()
    return {"seconds": time.perf_counter() - started}


def _seconds(plan, calls, warm_up=True):
    for call in calls.values() if warm_up else ():
        call()
    runs = plan.medians({name: partial(_timed, call) for name, call in calls.items()})
    return {name: run["seconds"] for name, run in runs.items()}


def each_call(plan):
    os.environ["PEER_MODELS"] = str(HOME)
    from benchmarks.peers.stone import Stone

    pricer = diamond_pricer.Pricer.load(_NO_MODELS)
    model = pricer.model("price").model
    rows = [model.binding.to_model(Stones.of([check_stone(stone, "price")]).rows) for stone in STONES]
    calls = {
        "pydantic and a bare ONNX Runtime call": lambda: [
            (Stone.model_validate(stone), model.runtime(row)) for stone, row in zip(STONES, rows, strict=True)
        ],
        "`Pricer.price`": lambda: [pricer.price(stone) for stone in STONES],
        "`Pricer.cut_class`": lambda: [pricer.cut_class(stone) for stone in STONES],
        "`Pricer.explain`": lambda: [pricer.explain(stone) for stone in STONES],
    }
    per_stone = {name: seconds / len(STONES) for name, seconds in _seconds(plan, calls).items()}
    print_table("One stone", ["µs"], ([name, f"{1e6 * seconds:.1f}"] for name, seconds in per_stone.items()))

    small, large = stock(10), stock(plan.rows(1_000_000))
    with Server("--models", _NO_MODELS) as server:

        def upload(body):
            server.client.post("/score", content=body).raise_for_status()

        calls = {
            "`score`, 10 rows of polars": partial(diamond_pricer.score, small, _NO_MODELS),
            "`score`, a million rows of polars": partial(diamond_pricer.score, large, _NO_MODELS),
            "`score`, a million rows of pandas": partial(diamond_pricer.score, large.to_pandas(), _NO_MODELS),
            "`POST /score`, 10 rows": partial(upload, small.write_csv()),
            "`POST /score`, 100,000 rows": partial(upload, large[:100_000].write_csv()),
        }
        whole = _seconds(plan, calls)
    whole["`serve`, from start to ready"] = plan.medians({"start": _start})["start"]["seconds"]
    print_table("Call", ["ms"], ([name, f"{1000 * seconds:,.0f}"] for name, seconds in whole.items()))


def _start():
    started = time.perf_counter()
    with Server("--models", _NO_MODELS):
        return {"seconds": time.perf_counter() - started}


@contextmanager
def _page():
    """A client of `diamond-pricer open`, with its token."""
    with tempfile.TemporaryDirectory() as models:
        command, variables = [COMMAND, "open", "--no-browser"], ENVIRONMENT | {"DIAMOND_PRICER_MODELS": models}
        with subprocess.Popen([*command, "--port", "0"], env=variables, stdout=subprocess.PIPE, text=True) as process:
            try:
                address, _, token = process.stdout.readline().strip().partition("#token=")
                with httpx.Client(base_url=address, headers={"x-api-key": token}, timeout=60, trust_env=False) as page:
                    yield page
            finally:
                process.terminate()


def _train(page, file):
    contents = json.dumps({"files": [{"name": "stock.csv", "size": len(file), "options": {}}]})
    page.post("/training", content=contents.encode() + b"\n" + file).raise_for_status()
    eventually(lambda: time.sleep(0.1) or page.get("/training").json()["state"] != "running", 600)
    assert (status := page.get("/training").json())["state"] == "finished", status


def training_from_the_page(plan):
    files = {rows: stock(plan.rows(rows), seed=6).write_csv().encode() for rows in (20, 5000)}
    with _page() as page:
        calls = {f"{rows:,} stones": partial(_train, page, file) for rows, file in files.items()}
        runs = _seconds(plan, calls, warm_up=False)
    print_table("Training from the page", ["Seconds"], ([name, f"{seconds:.2f}"] for name, seconds in runs.items()))
