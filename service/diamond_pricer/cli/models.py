from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diamond_pricer.cli import options
from diamond_pricer.cli.display import aligned
from diamond_pricer.errors import PricerError

if TYPE_CHECKING:
    from diamond_pricer.registry.store import Registry

app = typer.Typer(help="List models, and change which is live.", no_args_is_help=True, rich_markup_mode=None)


def _registry(folder: Path | None) -> "Registry":
    from diamond_pricer.registry.store import Registry

    return Registry.open(folder)


@app.command("list")
def list_models(models: options.Models = None) -> None:
    """List every model, with its live version and its error."""
    from diamond_pricer.registry.catalogue import catalogue

    registry = _registry(models)
    rows = [("NAME", "LIVE", "VERSIONS", "ALGORITHM", "PRICES", "HELD OUT")]
    for entry in catalogue(registry):
        scores, versions = entry["metrics"], entry["versions"]
        held_out = entry["damage"] or (
            f"{scores['accuracy_percent']}% right" if entry["task"] == "cut" else f"{scores['mean_error_percent']}% off"
        )
        prices = " ".join(filter(None, (entry["currency"], entry["price_date"])))
        span = ",".join(map(str, versions)) if len(versions) < 6 else f"{versions[0]}..{versions[-1]}"
        rows.append(
            (entry["name"], str(entry["live"] or "-"), span, entry["algorithm"] or "-", prices or "-", held_out)
        )
    print(aligned(rows, indent=""))
    print(f"\nprice is {registry.resolve('price')} and cut is {registry.resolve('cut')}.")
    print(f"Your models folder is {registry.folder}.")


@app.command()
def show(model: Annotated[str, typer.Argument(metavar="NAME[:VERSION]")], models: options.Models = None) -> None:
    """Print a model's manifest, as JSON."""
    registry = _registry(models)
    print(registry.manifest(registry.resolve(model)).model_dump_json(indent=2))


@app.command()
def promote(model: Annotated[str, typer.Argument(metavar="NAME:VERSION")], models: options.Models = None) -> None:
    """Check a version, and make it live. Running services follow within two seconds."""
    if ":" not in model:
        raise PricerError(f"Say which version to promote, as in {model}:1.")
    registry = _registry(models)
    registry.promote(registry.resolve(model))
    print(f"{model} is live.")


@app.command()
def rollback(name: Annotated[str, typer.Argument(metavar="NAME")], models: options.Models = None) -> None:
    """Go back to the version that was live before."""
    if ":" in name:
        raise PricerError("rollback takes a name alone. To choose a version, use promote.")
    print(f"{_registry(models).rollback(name)} is live.")
