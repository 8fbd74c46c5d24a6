"""Python calls, and the calls over HTTP that wrk can't time."""

import os
import time
from statistics import median

import diamond_pricer
from benchmarks.common import HOME, TURNS, print_table, stock
from benchmarks.serving import STONES
from diamond_pricer.registry.store import BUNDLED
from diamond_pricer.stones.stone import Stones, check_stone
from tests.servers import Server


def _seconds(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def _in_turns(calls):
    turns = [[_seconds(call) for call in calls.values()] for _ in range(TURNS + 1)][1:]
    return dict(zip(calls, map(median, zip(*turns, strict=True)), strict=True))


def each_call():
    import onnxruntime

    os.environ["PEER_MODELS"] = str(HOME)
    from benchmarks.peers.stone import Stone

    models, options = HOME / "no-models", onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    pricer = diamond_pricer.Pricer.load(models)
    graph = BUNDLED / pricer.model("price").label.replace(":", "/") / "model.onnx"
    session = onnxruntime.InferenceSession(graph, options)
    rows = [
        {"stones": pricer.model("price").model.binding.to_model(Stones.of([check_stone(stone, "price")]).rows)}
        for stone in STONES
    ]
    per_stone = _in_turns(
        {
            "pydantic and a bare ONNX Runtime call": lambda: [
                (Stone.model_validate(stone), session.run(None, row)) for stone, row in zip(STONES, rows, strict=True)
            ],
            "`Pricer.price`": lambda: [pricer.price(stone) for stone in STONES],
            "`Pricer.cut_class`": lambda: [pricer.cut_class(stone) for stone in STONES],
            "`Pricer.explain`": lambda: [pricer.explain(stone) for stone in STONES],
        }
    )
    print_table(
        "One stone", ["µs"], ([name, f"{1e6 * seconds / len(STONES):.1f}"] for name, seconds in per_stone.items())
    )

    small, large = stock(10), stock(1_000_000)
    in_pandas, files = large.to_pandas(), [frame.write_csv().encode() for frame in (small, large[:100_000])]

    def start_and_stop():
        started = time.perf_counter()
        with Server("--models", models):
            return time.perf_counter() - started

    with Server("--models", models) as server:
        whole = _in_turns(
            {
                "`score`, 10 rows of polars": lambda: diamond_pricer.score(small, models),
                "`score`, a million rows of polars": lambda: diamond_pricer.score(large, models),
                "`score`, a million rows of pandas": lambda: diamond_pricer.score(in_pandas, models),
                "`POST /score`, 10 rows": lambda: server.client.post("/score", content=files[0]).raise_for_status(),
                "`POST /score`, 100,000 rows": lambda: server.client.post(
                    "/score", content=files[1]
                ).raise_for_status(),
            }
        )
    whole["`serve`, from start to ready"] = median(start_and_stop() for _ in range(TURNS))
    print_table("Call", ["ms"], ([name, f"{1000 * seconds:,.0f}"] for name, seconds in whole.items()))
