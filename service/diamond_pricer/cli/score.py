import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from diamond_pricer.cli import options
from diamond_pricer.cli.display import aligned, progress, say, show_columns

if TYPE_CHECKING:
    from diamond_pricer.stock.summary import Summary


def score(
    file: Annotated[Path, Argument(metavar="FILE", help="A stock file: CSV, TSV, xlsx, xls or Parquet.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="A .csv, .tsv, .xlsx or .parquet file.")
    ] = None,
    models: options.Models = None,
    model: Annotated[str | None, Option(metavar="NAME[:VERSION]", help="Use this model, not the live one.")] = None,
    price_basis: options.PriceBasis = None,
    currency: options.Currency = None,
    origin: options.Origin = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
) -> None:
    """Price every stone in a stock file. Without -o, write CSV to stdout."""
    from diamond_pricer.files import whole_file
    from diamond_pricer.pricing.pricer import Pricer
    from diamond_pricer.registry.store import Registry
    from diamond_pricer.stock.formats.output import format_for, write
    from diamond_pricer.stock.formats.source import open_table
    from diamond_pricer.stock.options import ReadingOptions
    from diamond_pricer.stock.reading import Reading
    from diamond_pricer.stock.scoring import Scorer

    if output:
        options.check_output(output, file)
    kind = format_for(output) if output else "csv"
    chosen = Pricer(Registry.open(models)).both_models(model)
    given = ReadingOptions.parse(price_basis, currency, origin, column, sheet)
    reading = Reading(open_table(file, given), given)
    show_columns(reading.describe())
    scorer = Scorer(reading, *chosen)
    with (
        whole_file(output) if output else nullcontext(sys.stdout.buffer) as target,
        progress(reading.table.rows_about, "Scoring") as advance,
    ):
        frames = scorer.frames(lambda scored: advance("Scoring", scored.quotes.height))
        write(target, kind, scorer.headers, frames, reading)
        target.flush()
    show_summary(scorer.summary())


def show_summary(summary: "Summary") -> None:
    for note in summary["notes"]:
        say(note)
    counts = ", ".join(f"{rows:,} {status}" for status, rows in summary["counts"].items())
    prices = " from ".join(filter(None, (summary["currency"] or "prices", summary["price_date"])))
    say(f"{summary['rows']:,} rows: {counts}. Model {summary['model']}, {prices}.")
    if summary["reasons"]:
        say(aligned((f"{r['rows']:,}", r["status"], r["code"], r["field"] or "") for r in summary["reasons"]))
    if summary["verdicts"]:
        say("Asking prices: " + ", ".join(f"{rows:,} {word}" for word, rows in summary["verdicts"].items()) + ".")
