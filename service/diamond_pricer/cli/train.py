from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from diamond_pricer.cli import options
from diamond_pricer.cli.display import progress, say, show_columns
from diamond_pricer.errors import TrainingError


def train(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A stock file. By default, the bundled stones.")
    ] = None,
    models: options.Models = None,
    task: Annotated[Literal["price", "cut"], Option(help="What the model answers.")] = "price",
    algorithm: Annotated[str, Option(metavar="A", help="network, or one of the study's, such as xgboost.")] = "network",
    name: Annotated[str | None, Option(metavar="N", help="The model's name. By default, the task's.")] = None,
    promote: Annotated[bool, Option("--promote", help="Make the new version live.")] = False,
    audit: Annotated[
        Path | None, Option(metavar="OUT", help="Write the file with each stone judged by a fold that never saw it.")
    ] = None,
    price_date: Annotated[str | None, Option(metavar="2027-01", help="The month that the prices are from.")] = None,
    market: Annotated[str | None, Option(metavar="TEXT", help="What the prices are, for the manifest.")] = None,
    price_cap: Annotated[
        float | None, Option(metavar="AMOUNT", help="The file leaves out every stone dearer than this.")
    ] = None,
    keep_listings: Annotated[bool, Option("--keep-listings", help="Let the model hold the file's stones.")] = False,
    price_basis: options.PriceBasis = None,
    currency: options.Currency = None,
    origin: options.Origin = None,
    column: options.Column = None,
    sheet: options.Sheet = None,
) -> None:
    """Train, cross-validate and store a new version of one model."""
    with options.train_extra():
        from diamond_training import train as training
        from diamond_training.audit import live_error, write_audit
        from diamond_training.data.dates import find_price_date
        from diamond_training.data.listings import Market, open_source, read_listings
    from diamond_pricer.cli.report import show_metrics, show_set_aside
    from diamond_pricer.pricing.pricer import Pricer
    from diamond_pricer.registry.store import Registry
    from diamond_pricer.stock.formats.output import format_for
    from diamond_pricer.stock.options import ReadingOptions

    registry = Registry.open(models, must_exist=False)
    recipe = training.Recipe(name or task, task, algorithm, keep_listings or file is None)
    recipe.check(private_data=file is not None)
    registry.check_name(recipe.name, task)
    if price_cap is not None and not 0 < price_cap < 1e12:
        raise TrainingError("--price-cap takes an amount above 0.")
    if audit:
        if task == "cut":
            raise TrainingError("--audit judges prices, so it needs --task price.")
        options.check_output(audit, file)
        format_for(audit)

    source = open_source(file, ReadingOptions.parse(price_basis, currency, origin, column, sheet), task)
    show_columns(source.reading.describe())
    for note in source.reading.notes() if task == "price" else ():
        say(note)
    cap = price_cap or source.market.cap
    listings = read_listings(source.reading, task, cap)
    show_set_aside(listings)
    month = None
    if task == "price":
        month, why = find_price_date(source.reading, price_date or source.market.date)
        say(f"Price date: {month} ({why}).")
        say(f"Currency: {listings.currency or 'not stated; --currency records it'}.")

    with progress(training.fits_needed(listings), "Training", log_steps=True) as advance:
        trained = training.train(source, listings, Market(market or source.market.name, month, cap), recipe, advance)
    ref = registry.add(trained.manifest, trained.files)
    pricer = Pricer(registry)
    show_metrics(ref, trained.manifest, live_error(pricer, recipe.name, listings))
    if audit:
        write_audit(audit, pricer, ref, source.reading, listings, trained.held_out)
        say(f"Wrote {audit}.")
    if not promote:
        say(
            f"{ref} is not live. To make it so: diamond-pricer models promote {ref}"
            + (f" --models {models}" if models else "")
        )
    elif weakness := trained.weakness():
        raise TrainingError(f"{ref} was saved but not promoted: {weakness}. Check the file and how it was read.")
    else:
        registry.promote(ref)
        print(f"{ref} is live.")
