"""What a model says about itself. Any client may read it, so it holds no listing and no path."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from diamond_pricer.stones.stone import Task

FORMAT_VERSION = 1

PRICE_OUTPUTS = ("price", "price_per_carat", "low", "high", "similar_stones", "doubt", "flags")
# `doubt` counts from 0.
CONFIDENCE = ("high", "medium", "low")


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Support(Part):
    """The stones that a model can answer for, among those of the given origins."""

    origins: list[str]
    stones: int
    carat_seen: tuple[float, float]
    carat: tuple[float, float] = Field(description="Weights outside these are refused.")
    grades: dict[str, list[str]] = Field(description="The values seen of each graded input, worst first.")
    proportions: dict[str, tuple[float, float]] = Field(description="The usual depth and table.")
    typical: dict[str, Any] = Field(description="A made-up stone in the middle of the data.")


class Flag(Part):
    """What one bit of the graph's `flags` output means."""

    code: str
    field: str | None
    refuses: bool


class Distribution(Part):
    """Shares of the training stones in each bin. A value belongs to the bin after the last edge it reaches."""

    edges: list[float]
    shares: list[float]


class Probe(Part):
    """A made-up row, and the answer that it got when the model was made."""

    row: list[float | None]
    answer: list[float]


class Data(Part):
    source: str
    rows: int
    set_aside: dict[str, int]
    sha256: str


class Graph(Part):
    opset: int
    sha256: str
    columns: list[str]
    ranks: dict[str, list[str]]
    outputs: list[str]
    flags: list[Flag]


class Manifest(Part):
    format_version: int
    name: str
    version: int
    task: Task
    algorithm: str
    monotone: bool
    parameters: dict[str, Any]
    seed: int
    created: str
    libraries: dict[str, str]
    onnx: Graph
    data: Data
    listings_sha256: str | None
    market: str | None
    currency: str | None
    price_date: str | None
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
