"""What comes back from a training."""

from dataclasses import dataclass

from typing_extensions import TypedDict

from diamond_pricer.registry.manifest import Manifest
from diamond_pricer.stock.summary import RankedStone


class Comparison(TypedDict):
    """The live model's error on the training stones that it prices. If there is no figure, `reason` says why."""

    model: str
    stones: int
    mean_error_percent: float | None
    reason: str | None


class Report(TypedDict):
    """`mispriced` holds the first of the `mispriced_count` stones outside their range."""

    currency: str | None
    price_date: str | None
    price_date_assumed: bool
    stones: int
    mean_error_percent: float
    coverage_percent: float
    set_aside: dict[str, int]
    notes: list[str]
    comparison: Comparison
    # Reasons not to use the model, worded to follow a colon.
    objections: list[str]
    mispriced: list[RankedStone]
    mispriced_count: int


@dataclass(frozen=True)
class Trained:
    """A model that is in no registry yet."""

    manifest: Manifest
    files: dict[str, bytes]
    report: Report
    # Every row with its held-out quote, as Parquet, so that the server needs no file library to hold it.
    audit: bytes
