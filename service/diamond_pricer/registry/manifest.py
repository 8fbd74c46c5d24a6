"""What a model says about itself. Any client may read it, so it holds no listing and no path."""

from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from diamond_pricer.stones.kinds import Task

# Each field that format 2 added has a default, so manifests of format 1 are read as they are.
FORMAT_VERSION = 2

PRICE_OUTPUTS = ("price", "price_per_carat", "low", "high", "similar_stones", "doubt")
# `doubt` counts from 0.
CONFIDENCE = ("high", "medium", "low")
# A float32 holds 24 bits exactly. Two are left spare, for the sums that build them.
FLAGS_PER_OUTPUT = 22
FRESH_MONTHS = 24


def flag_outputs(flags: int) -> list[str]:
    """The names of the outputs that hold this many flags."""
    return ["flags", *(f"flags_{number}" for number in range(2, (flags - 1) // FLAGS_PER_OUTPUT + 2))]


def end_of(month: str, months_on: int = 0) -> float:
    """The timestamp at which a month such as 2027-01 ends, or the month `months_on` after it."""
    year, number = divmod(int(month[:4]) * 12 + int(month[5:7]) + months_on, 12)
    return datetime(year, number + 1, 1, tzinfo=UTC).timestamp()


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Support(Record):
    """One market of a model, and the stones in it that the model can answer for."""

    origins: list[str]
    fancy: bool = Field(default=False, description="Whether this is the market of fancy colours.")
    stones: int
    carat_seen: tuple[float, float]
    carat: tuple[float, float] = Field(description="Weights outside these are refused.")
    grades: dict[str, list[str]] = Field(description="The values seen of each graded input, worst first.")
    proportions: dict[str, tuple[float, float]] = Field(description="The usual depth and table.")
    typical: dict[str, Any] = Field(description="A made-up stone in the middle of the data.")
    grades_priced: dict[str, list[str]] = Field(
        default={}, description="The values priced, where more than those seen."
    )
    price_date: str | None = Field(default=None, description="If not the model's own.")
    fresh_months: int = Field(default=FRESH_MONTHS, description="For how long its prices give verdicts.")
    error_quantiles: list[float] = Field(
        default=[], description="Held-out errors in log price over half the range, at even steps from 0 to 100%."
    )

    def priced(self, field: str) -> list[str]:
        return self.grades_priced.get(field) or self.grades.get(field, [])


class Flag(Record):
    """What one bit of the graph's flags means."""

    code: str
    field: str | None
    refuses: bool


class Distribution(Record):
    """Shares of the training stones in each bin. A value belongs to the bin after the last edge it reaches."""

    edges: list[float]
    shares: list[float]


class Probe(Record):
    """A made-up row, and the answer that it got when the model was made."""

    row: list[float | None]
    answer: list[float]


class Data(Record):
    source: str
    rows: int
    set_aside: dict[str, int]
    sha256: str
    files_sha256: list[str] = []

    def includes(self, sha256: str) -> bool:
        """Whether the file with this checksum was trained on."""
        return sha256 in (self.sha256, *self.files_sha256)


class GraphInterface(Record):
    opset: int
    sha256: str
    columns: list[str]
    ranks: dict[str, list[str]]
    outputs: list[str]
    flags: list[Flag]


class Manifest(Record):
    format_version: int
    name: str
    version: int
    task: Task
    algorithm: str
    monotone: bool
    general: bool = Field(default=False, description="Whether it is of the market at large, and of no one seller.")
    starts_from: str | None = Field(default=None, description="The general model that training began with.")
    parameters: dict[str, Any]
    seed: int
    created: str
    libraries: dict[str, str]
    onnx: GraphInterface
    data: Data
    listings_sha256: str | None
    market: str | None
    currency: str | None
    price_date: str | None
    price_date_assumed: bool = False
    price_cap: float | None
    inputs: list[str]
    support: list[Support]
    protocol: str
    metrics: dict[str, Any]
    distributions: dict[str, Distribution]
    probes: list[Probe]

    @property
    def label(self) -> str:
        return f"{self.name}:{self.version}"

    @property
    def searches_neighbours(self) -> bool:
        return self.algorithm == "knn"

    def stale_from(self, market: Support) -> float:
        """The timestamp from which a market's prices are too old for verdicts."""
        return end_of(market.price_date or self.price_date or self.created, market.fresh_months)
