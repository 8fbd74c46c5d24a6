from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from diamond_pricer.cli import options
from diamond_pricer.cli.display import aligned, say
from diamond_pricer.cli.stock_report import show_files

if TYPE_CHECKING:
    from diamond_pricer.stock.merging import MergedStock


def merge(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Stock files, in any mix of formats and layouts.")],
    output: Annotated[Path, Option("--output", "-o", metavar="OUT", help="A .csv, .tsv, .xlsx or .parquet file.")],
    settings: options.Settings = None,
    price_basis: options.PriceBasis = None,
    currency: options.Currency = None,
    origin: options.Origin = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
) -> None:
    """Merge stock files into one table in the standard columns."""
    from diamond_pricer.stock.formats.output import format_for, write_table
    from diamond_pricer.stock.merged_table import MONEY_COLUMNS, TEXT_COLUMNS, merged_table
    from diamond_pricer.stock.merging import merge_files
    from diamond_pricer.stock.options import ReadingOptions

    for source in (*files, settings):
        options.check_output(output, source)
    kind = format_for(output)
    stock = merge_files(files, ReadingOptions.parse(price_basis, currency, origin, column, sheet, encoding), settings)
    show_files(stock)
    for file in stock.files:
        if file.date_doubt:
            say(f"{file.date_doubt} They are copied as they stand. In --settings, date_order says which comes first.")
    write_table(output, kind, merged_table(stock), MONEY_COLUMNS, TEXT_COLUMNS)
    _show_counts(stock)
    say(f"Wrote {len(stock):,} rows to {output}" + (f", in {stock.currency}." if stock.currency else "."))


def _show_counts(stock: "MergedStock") -> None:
    from diamond_pricer.stones.messages import STATUSES

    lines, start = [("File", "Rows", *STATUSES, "With a price")], 0
    for file in stock.files:
        own = slice(start, start + file.rows)
        counts = [*(stock.messages[own].having(status).sum() for status in STATUSES), (stock.asking[own] > 0).sum()]
        lines.append((file.name, *(f"{count:,}" for count in (file.rows, *counts))))
        start = own.stop
    say(aligned(lines))
    if reasons := stock.messages.counts().most_common():
        say(aligned((f"{rows:,}", status, code, field or "") for (status, code, field), rows in reasons))
