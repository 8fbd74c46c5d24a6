import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from diamond_pricer.cli import options
from diamond_pricer.cli.display import aligned, progress, say
from diamond_pricer.cli.stock_report import show_furthest, show_readings
from diamond_pricer.errors import PricerError

if TYPE_CHECKING:
    from diamond_pricer.stock.summary import Summary


def score(
    file: Annotated[Path, Argument(metavar="FILE", help="A stock file: CSV, TSV, a workbook, Parquet, JSON or XML.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="A .csv, .tsv, .xlsx or .parquet file.")
    ] = None,
    models: options.Models = None,
    model: Annotated[str | None, Option(metavar="NAME[:VERSION]", help="Use this model, not the live one.")] = None,
    min_priced: Annotated[
        float, Option(metavar="0.9", show_default=False, help="Fail if a smaller share of the rows is priced.")
    ] = 0,
    price_basis: options.PriceBasis = None,
    currency: options.Currency = None,
    origin: options.Origin = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
) -> None:
    """Price every stone in a stock file. Without -o, write CSV to stdout."""
    from diamond_pricer.pricing.pricer import Pricer
    from diamond_pricer.registry.store import Registry
    from diamond_pricer.stock.formats.output import format_for
    from diamond_pricer.stock.formats.source import tables_for
    from diamond_pricer.stock.options import ReadingOptions
    from diamond_pricer.stock.scoring import score_tables
    from diamond_pricer.stock.sheets import read_tables

    if not 0 <= min_priced <= 1:
        raise PricerError("--min-priced takes a share from 0 to 1, such as 0.9.")
    if output:
        options.check_output(output, file)
    kind = format_for(output) if output else "csv"
    price_model, cut_model = Pricer(Registry.open(models)).both_models(model)
    given = ReadingOptions.parse(price_basis, currency, origin, column, sheet, encoding)
    readings = read_tables(tables_for(file, given, kind), given)
    show_readings(readings)
    with progress(sum(reading.table.rows_about for reading in readings), "Scoring") as advance:
        target = output or sys.stdout.buffer
        summary = score_tables(
            readings, price_model, cut_model, target, kind, lambda scored: advance("Scoring", len(scored.stones))
        )
    _show_summary(summary)
    headings = sum(reason["rows"] for reason in summary["reasons"] if reason["code"] == "not_a_stone")
    priced, rows = summary["counts"]["ok"], summary["rows"] - headings
    if priced / max(rows, 1) < min_priced:
        raise PricerError(f"Only {priced:,} of {rows:,} rows were priced, which is under --min-priced {min_priced:g}.")


def _show_summary(summary: "Summary") -> None:
    for note in summary["notes"]:
        say(note)
    show_furthest([stone for stone in summary["furthest"] if stone["verdict"] not in (None, "fair")])
    counts = ", ".join(f"{rows:,} {status}" for status, rows in summary["counts"].items())
    prices = " from ".join(filter(None, (summary["currency"] or "prices", summary["price_date"])))
    say(f"{summary['rows']:,} rows: {counts}. Model {summary['model']}, {prices}.")
    if summary["reasons"]:
        say(aligned((f"{r['rows']:,}", r["status"], r["code"], r["field"] or "") for r in summary["reasons"]))
    if summary["verdicts"]:
        say("Asking prices: " + ", ".join(f"{rows:,} {word}" for word, rows in summary["verdicts"].items()) + ".")
