"""The command line: whole processes on all cores, start-up included."""

import logging
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks.common import ENVIRONMENT, OURS, PEERS, RELEASED, check_prices, print_table, program_of, stock
from tests.commands import COMMAND

COMMANDS = {OURS: COMMAND, RELEASED: program_of(RELEASED, "diamond-pricer")}
# It warns of each empty column.
logging.getLogger("fastexcel").setLevel(logging.ERROR)


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def measured(*command):
    """GNU time gives the peak memory: a child's own figure would include its parent's at the fork."""
    with tempfile.NamedTemporaryFile("r") as report:
        started = time.perf_counter()
        timed = ["/usr/bin/time", "-f", "%M", "-o", report.name, *map(str, command)]
        done = subprocess.run(timed, cwd=PEERS, env=ENVIRONMENT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return Cost(time.perf_counter() - started, int(report.read()) / 1024)


@contextmanager
def _scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def _figures(command):
    return measured(*command)._asdict()


def _costs(plan, commands):
    return plan.medians({name: partial(_figures, command) for name, command in commands.items()})


def _print_against_ours(title, costs):
    rows = (
        [name, f"{cost['seconds']:.2f}", f"{cost['seconds'] / costs[OURS]['seconds']:.2f}×", f"{cost['mebibytes']:.0f}"]
        for name, cost in costs.items()
    )
    print_table(title, ["Seconds", "Against ours", "MiB"], rows)


def against_scripts(plan):
    with _scratch() as folder:
        source, stones = folder / "stock.csv", stock(plan.rows(1_000_000))
        stones.write_csv(source)
        commands = {name: [command, "score", source, "-o"] for name, command in COMMANDS.items()}
        commands |= {f"{p} and XGBoost": [program_of(p), f"with_{p}.py", source] for p in ("pandas", "polars")}
        costs = _costs(plan, {name: [*command, folder / f"{name}.csv"] for name, command in commands.items()})
        for name in commands:
            check_prices(name, pl.read_csv(folder / f"{name}.csv", columns=["quote_price"])["quote_price"], stones)
    _print_against_ours("A million-row CSV", costs)


def workbooks(plan):
    with _scratch() as folder:
        stones = stock(plan.rows(100_000), seed=3)
        stones.write_csv(folder / "stock.csv")
        commands = {n: [c, "score", folder / "stock.csv", "-o", folder / f"{n}.xlsx"] for n, c in COMMANDS.items()}
        costs = _costs(plan, commands)
        for name in commands:
            check_prices(name, pl.read_excel(folder / f"{name}.xlsx")["quote_price"], stones)
        _print_against_ours("100,000 rows of CSV to a workbook", costs)

        source, stones = folder / "stock.xlsx", stones[:20_000]
        stones.write_excel(source)
        commands = {OURS: [COMMAND, "score", source, "-o", folder / f"{OURS}.xlsx"]}
        # openpyxl is handed our finished columns, so it only has to add them.
        measured(*commands[OURS])
        added = pl.read_excel(folder / f"{OURS}.xlsx").select("^quote_.*$")
        added.write_json(folder / "added.json")
        script = [program_of("openpyxl"), "with_openpyxl.py", source, folder / "added.json", folder / "openpyxl.xlsx"]
        commands["openpyxl"] = script
        costs = _costs(plan, commands)
        for name in commands:
            priced = pl.read_excel(folder / f"{name}.xlsx")
            assert priced.columns == [*stones.columns, *added.columns], name
            check_prices(name, priced["quote_price"], stones)
        _print_against_ours("A 20,000-row workbook, back as itself", costs)


def training(plan):
    with _scratch() as folder:
        source, unseen = folder / "stock.csv", stock(1000, seed=5)
        stock(plan.rows(5000), seed=4).write_csv(source)
        unseen.write_csv(folder / "unseen.csv")
        costs = _costs(plan, {name: [c, "train", source, "--models", folder / name] for name, c in COMMANDS.items()})
        for name, command in COMMANDS.items():
            model = ["--models", folder / name, "--model", "price:1"]
            measured(command, "score", folder / "unseen.csv", "-o", folder / "priced.csv", *model)
            priced = pl.read_csv(folder / "priced.csv", infer_schema_length=None).drop_nulls("quote_price")
            check_prices(name, priced["quote_price"], priced)
    _print_against_ours("Training on 5,000 stones", costs)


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


def _as_xml(stones):
    rows = ("".join(f"<{name}>{value}</{name}>" for name, value in row.items()) for row in stones.to_dicts())
    return "<stock>" + "".join(f"<stone>{row}</stone>\n" for row in rows) + "</stock>"


def each_command(plan):
    with _scratch() as folder:
        large = stock(plan.rows(100_000), seed=2)
        for name, stones in (("small", large[:10]), ("large", large)):
            stones.write_csv(folder / f"{name}.csv")
            stones.write_json(folder / f"{name}.json")
            stones.write_excel(folder / f"{name}.xlsx")
            (folder / f"{name}.xml").write_text(_as_xml(stones))
        large[:100].write_csv(folder / "hundred.csv")
        stock(plan.rows(1_000_000), seed=2).write_parquet(folder / "stock.parquet")
        trade_file(plan.rows(100_000)).write_csv(folder / "trade.csv")

        def score(source, kind="csv"):
            return ["score", folder / source, "-o", folder / f"out.{kind}"]

        commands = {
            "`--help`": ["--help"],
            "`models list`": ["models", "list"],
            "`price`": ["price", "--carat", 1.01, "--color", "G", "--clarity", "VS2"],
        }
        for size, rows in (("small", "10 rows"), ("large", "100,000 rows")):
            commands |= {f"`score`, {rows} of {k}": score(f"{size}.{k.lower()}") for k in ("CSV", "JSON", "XML")}
            feeds = [folder / f"{size}.csv", folder / f"{size}.json"]
            commands |= {
                f"`score`, {rows}, xlsx to CSV": score(f"{size}.xlsx"),
                f"`score`, {rows}, xlsx to xlsx": score(f"{size}.xlsx", "xlsx"),
                f"`merge`, two files of {rows}": ["merge", *feeds, "-o", folder / "merged.csv"],
                f"`evaluate`, {rows}": ["evaluate", folder / f"{size}.csv"],
            }
        commands |= {
            "`score`, 100,000 rows of a 60-column trade file": score("trade.csv"),
            "`score`, a million rows of Parquet": score("stock.parquet", "parquet"),
            "`train`, 100 stones": ["train", folder / "hundred.csv", "--models", folder / "models"],
        }
        costs = _costs(plan, {name: [COMMAND, *arguments] for name, arguments in commands.items()})
    rows = ([name, f"{cost['seconds']:.2f}", f"{cost['mebibytes']:.0f}"] for name, cost in costs.items())
    print_table("Command", ["Seconds", "MiB"], rows)
