from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from diamond_pricer.cli import options
from diamond_pricer.cli.display import progress, say
from diamond_pricer.cli.stock_report import show_files, show_furthest
from diamond_pricer.errors import TrainingError

if TYPE_CHECKING:
    from diamond_pricer.stock.merging import MergedStock
    from diamond_pricer.stock.options import ReadingOptions
    from diamond_pricer.stones.kinds import Task


def train(
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE]...", help="Stock files. By default, the bundled stones.")
    ] = None,
    models: options.Models = None,
    task: Annotated[Literal["price", "cut"], Option(help="What the model answers.")] = "price",
    algorithm: Annotated[str, Option(metavar="A", help="network, or one of the study's, such as xgboost.")] = "network",
    from_scratch: Annotated[bool, Option("--from-scratch", help="Don't start from the general model.")] = False,
    name: Annotated[str | None, Option(metavar="N", help="The model's name. By default, the task's.")] = None,
    promote: Annotated[bool, Option("--promote", help="Make the new version live, if that is safe.")] = False,
    audit: Annotated[
        Path | None, Option(metavar="OUT", help="Write the file with each stone judged by a fold that never saw it.")
    ] = None,
    price_date: Annotated[str | None, Option(metavar="2027-01", help="The month that the prices are from.")] = None,
    market: Annotated[str | None, Option(metavar="TEXT", help="What the prices are, for the manifest.")] = None,
    price_cap: Annotated[
        float | None, Option(metavar="AMOUNT", help="The file leaves out every stone dearer than this.")
    ] = None,
    keep_listings: Annotated[bool, Option("--keep-listings", help="Let the model hold the file's stones.")] = False,
    settings: options.Settings = None,
    price_basis: options.PriceBasis = None,
    currency: options.Currency = None,
    origin: options.Origin = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
) -> None:
    """Train, cross-validate and store a new version of one model."""
    with options.train_extra():
        from diamond_training.data.bundled import for_bundled
        from diamond_training.recipe import Recipe
        from diamond_training.workflow import prepare, train_candidate
    from diamond_pricer.cli.training_report import show_candidate, show_set_aside
    from diamond_pricer.pricing.pricer import Pricer
    from diamond_pricer.registry.store import Registry
    from diamond_pricer.stock.audit import audit_stock
    from diamond_pricer.stock.formats.output import format_for
    from diamond_pricer.stock.options import ReadingOptions

    registry = Registry.open(models, must_exist=False)
    recipe = Recipe(
        name or task, task, algorithm, from_scratch, keep_listings or not files, market, price_date, price_cap
    )
    recipe = recipe if files else for_bundled(recipe)
    registry.check_name(recipe.name, task)
    if audit:
        if task == "cut":
            raise TrainingError("--audit judges prices, so it needs --task price.")
        for source in (*(files or ()), settings):
            options.check_output(audit, source)
        format_for(audit)

    stock = read_stock(
        files, ReadingOptions.parse(price_basis, currency, origin, column, sheet, encoding), settings, task
    )
    listings = prepare(registry, stock, recipe)
    show_set_aside(listings)
    with progress(None, "Training") as advance:
        candidate = train_candidate(
            registry, listings, recipe, lambda done, needed: advance(f"Fitted {done} of {needed}")
        )
    ref = candidate.store(registry)
    show_candidate(ref, candidate)
    if audit:
        price_model, cut_model = Pricer(registry).both_models(str(ref))
        judged = audit_stock(stock, price_model, cut_model, candidate.trained.held_out.table, listings.messages)
        judged.write(audit, format_for(audit))
        show_furthest(judged.furthest())
        say(f"Wrote {audit}.")

    by_hand = f"diamond-pricer models promote {ref}" + (f" --models {models}" if models else "")
    if not promote:
        say(f"{ref} is not live. To make it so: {by_hand}")
    elif candidate.objections:
        reasons = "; ".join(candidate.objections)
        raise TrainingError(f"{ref} was saved but not promoted: {reasons}. If that is as it should be: {by_hand}")
    else:
        registry.promote(ref)
        print(f"{ref} is live.")


def read_stock(files: list[Path] | None, given: "ReadingOptions", settings: Path | None, task: "Task") -> "MergedStock":
    """The files or else the bundled stones, with word of how they were read."""
    from diamond_pricer.stock.merging import merge_files
    from diamond_pricer.stock.options import ReadingOptions
    from diamond_training.data.bundled import bundled_stock
    from diamond_training.data.listings import MOST_ROWS

    if not files and (settings or given != ReadingOptions()):
        raise TrainingError("Reading options describe a FILE, and none was given.")
    stock = merge_files(files, given, settings, task, MOST_ROWS) if files else bundled_stock(task)
    show_files(stock)
    return stock
