import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option

from diamond_pricer.cli import options
from diamond_pricer.cli.display import aligned, say
from diamond_pricer.cli.stock_report import show_files

if TYPE_CHECKING:
    from diamond_pricer.stock.evaluation import Evaluation
    from diamond_pricer.stock.summary import Accuracy


def evaluate(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Stock files with asking prices.")],
    model: Annotated[
        list[str] | None, Option(metavar="NAME[:VERSION]", help="By default, the live one. May be repeated.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with shares as fractions.")] = False,
    models: options.Models = None,
    settings: options.Settings = None,
    price_basis: options.PriceBasis = None,
    currency: options.Currency = None,
    origin: options.Origin = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
) -> None:
    """Measure one price model, or several, against a file's asking prices."""
    from diamond_pricer.pricing.pricer import Pricer
    from diamond_pricer.pricing.served import PriceModel
    from diamond_pricer.registry.store import Registry
    from diamond_pricer.stock.evaluation import evaluate_models
    from diamond_pricer.stock.merging import merge_files
    from diamond_pricer.stock.options import ReadingOptions

    pricer = Pricer(Registry.open(models))
    chosen = [cast(PriceModel, pricer.model("price", reference)) for reference in model or ["price"]]
    stock = merge_files(files, ReadingOptions.parse(price_basis, currency, origin, column, sheet, encoding), settings)
    show_files(stock)
    stock.require_prices()
    evaluation = evaluate_models(stock, chosen)
    print(json.dumps(evaluation, indent=2) if as_json else _report(evaluation))
    for result in evaluation["models"]:
        for note in result["notes"]:
            say(note)


def _report(evaluation: "Evaluation") -> str:
    tables = []
    for result in evaluation["models"]:
        lines = [(result["model"], "", "Stones", "Mean error", "Bias", "In range"), ("all", "", *_figures(result))]
        if result["shared"]["priced"] != result["priced"]:
            lines.append(("priced by every model", "", *_figures(result["shared"])))
        for segment, values in result["segments"].items():
            lines += [(segment, value[:40], *_figures(accuracy)) for value, accuracy in values.items()]
        refused = f"\nIt refused {result['refused']:,} of the stones." if result["refused"] else ""
        tables.append(aligned(lines, indent="") + refused)
    return "\n\n".join(tables)


def _figures(accuracy: "Accuracy") -> tuple[str, str, str, str]:
    if not accuracy["priced"]:
        return "0", "", "", ""
    error, bias, coverage = accuracy["mean_error"], accuracy["bias"], accuracy["coverage"]
    return f"{accuracy['priced']:,}", f"{error:.1%}", f"{bias:+.1%}", f"{coverage:.1%}"
