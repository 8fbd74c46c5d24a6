"""Options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Option

from diamond_pricer.errors import PricerError

Models = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        envvar="DIAMOND_PRICER_MODELS",
        help="The models folder. By default, one in your user data folder.",
    ),
]
Settings = Annotated[
    Path | None, Option(metavar="feeds.toml", help="Reading options by file pattern, and exchange rates.")
]
PriceBasis = Annotated[str | None, Option(metavar="total|per-carat", help="What a Price or Amount column holds.")]
Currency = Annotated[str | None, Option(metavar="CODE", help="The currency of prices that name none.")]
Origin = Annotated[str | None, Option(metavar="natural|lab-grown", help="The origin of stones that state none.")]
Column = Annotated[
    list[str] | None, Option(metavar="FIELD=HEADER", help="Read a field from this column. May be repeated.")
]
Sheet = Annotated[str | None, Option(metavar="S", help="A workbook's sheet, by name or number.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="A text file's encoding, such as cp1255 or gb18030.")]


@contextmanager
def train_extra() -> Iterator[None]:
    """Wraps the imports of the training package."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise PricerError(
            f"This command needs the train extra ({error.name} is missing). "
            'In a checkout of diamond-pricer, run: pip install ".[train]"'
        ) from None


def check_output(output: Path, source: Path | None) -> None:
    if source is not None and output.exists() and output.samefile(source):
        raise PricerError(f"{output} is the input file. Write to another name.")
    if output.is_dir():
        raise PricerError(f"{output} is a folder. Give a file's name.")
    if not output.absolute().parent.is_dir():
        raise PricerError(f"There is no folder {output.parent}.")
