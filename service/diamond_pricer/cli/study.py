from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from diamond_pricer.cli import options
from diamond_pricer.cli.display import progress
from diamond_pricer.cli.train import read_stock


def study(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A stock file. By default, the bundled stones.")
    ] = None,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where the report goes.")] = Path("study"),
    quick: Annotated[bool, Option("--quick", help="Use a sample of the stones, and fewer folds.")] = False,
    search: Annotated[bool, Option("--search", help="Also search each algorithm's settings. Slow.")] = False,
    price_basis: options.PriceBasis = None,
    currency: options.Currency = None,
    origin: options.Origin = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
) -> None:
    """Compare the algorithms, and write a report."""
    with options.train_extra():
        from diamond_training.study.report import write_report
        from diamond_training.study.run import run_study
    from diamond_pricer.stock.options import ReadingOptions

    given = ReadingOptions.parse(price_basis, currency, origin, column, sheet, encoding)
    stock = read_stock([file] if file else None, given, None, "price")
    output.mkdir(parents=True, exist_ok=True)
    with progress(None, "Studying", log_steps=True) as advance:
        findings = run_study(stock, quick=quick, search=search, progress=advance)
    print(write_report(findings, output))
