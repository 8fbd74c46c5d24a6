"""The command line: whole processes on all cores, start-up included."""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import polars as pl

from benchmarks.common import ENVIRONMENT, PEERS, TURNS, check_prices, print_table, python_of, stock
from tests.commands import COMMAND


def measured(*command):
    """Seconds, and peak memory in MiB. A child's own peak would include its parent's at the fork."""
    with tempfile.NamedTemporaryFile("r") as report:
        started = time.perf_counter()
        timed = ["/usr/bin/time", "-f", "%M", "-o", report.name, *map(str, command)]
        subprocess.run(timed, cwd=PEERS, env=ENVIRONMENT, check=True, capture_output=True)
        return time.perf_counter() - started, int(report.read()) / 1024


def _in_turns(commands, turns=TURNS):
    runs = [[measured(*command) for command in commands.values()] for _ in range(turns)]
    return {
        name: [*map(median, zip(*own, strict=True))]
        for name, own in zip(commands, zip(*runs, strict=True), strict=True)
    }


def against_scripts():
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "stock.csv"), Path(scratch, "priced.csv")
        stones = stock(1_000_000)
        stones.write_csv(source)
        commands = {"diamond-pricer": [COMMAND, "score", source, "-o", target]}
        commands |= {f"{p} and XGBoost": [python_of(p), f"with_{p}.py", source, target] for p in ("pandas", "polars")}
        for name, command in commands.items():
            measured(*command)
            check_prices(name, pl.read_csv(target, columns=["quote_price"])["quote_price"].fill_null(0), stones)
        results = _in_turns(commands)
    ours = results["diamond-pricer"][0]
    rows = (
        [name, f"{seconds:.2f}", f"{seconds / ours:.2f}×", f"{memory:.0f}"]
        for name, (seconds, memory) in results.items()
    )
    print_table("A million-row CSV", ["Seconds", "Against ours", "MiB"], rows)


def trade_file(rows):
    """Sixty columns, with the trade's codes, typed measurements and dollar signs."""
    return stock(rows, seed=1).select(
        pl.format("S-{}", pl.int_range(rows)).alias("Stock #"),
        pl.lit("RB").alias("Shape"),
        pl.col("carat", "color", "clarity", "cut"),
        pl.format("{}%", "depth").alias("Dep%"),
        pl.format("{}%", "table").alias("Tab%"),
        pl.format("{}-{}x{}", "x", "y", "z").alias("Measurements"),
        pl.format("${}", (pl.col("total_price") / pl.col("carat")).round(2)).alias("$/ct"),
        *(
            pl.format("note, {}" if n % 10 == 0 else "{}", pl.int_range(rows) * n % 997).alias(f"Extra {n}")
            for n in range(50)
        ),
    )


def each_command():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for rows in (10, 100, 5000, 100_000):
            stock(rows, seed=2).write_csv(folder / f"{rows}.csv")
        stock(100_000, seed=2).write_excel(folder / "stock.xlsx")
        stock(1_000_000, seed=2).write_parquet(folder / "stock.parquet")
        trade_file(100_000).write_csv(folder / "trade.csv")

        def score(source, kind):
            return [COMMAND, "score", folder / source, "-o", folder / f"out.{kind}"]

        commands = {
            "`--help`": [COMMAND, "--help"],
            "`models list`": [COMMAND, "models", "list"],
            "`score`, 10 rows of CSV": score("10.csv", "csv"),
            "`score`, 100,000 rows of CSV": score("100000.csv", "csv"),
            "`score`, 100,000 rows of a 60-column trade file": score("trade.csv", "csv"),
            "`score`, 100,000 rows, xlsx to CSV": score("stock.xlsx", "csv"),
            "`score`, 100,000 rows, xlsx to xlsx": score("stock.xlsx", "xlsx"),
            "`score`, a million rows of Parquet": score("stock.parquet", "parquet"),
            **{
                f"`train`, {n:,} stones": [COMMAND, "train", folder / f"{n}.csv", "--models", folder / "m"]
                for n in (100, 5000)
            },
        }
        results = _in_turns(commands, turns=3)
    print_table(
        "Command", ["Seconds", "MiB"], ([name, f"{s:.2f}", f"{memory:.0f}"] for name, (s, memory) in results.items())
    )
