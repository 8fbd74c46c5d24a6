"""The objects that every interface answers with."""

from typing import Any, Literal

# Before Python 3.12, pydantic can describe only this TypedDict.
from typing_extensions import TypedDict


class StoneWarning(TypedDict):
    code: str
    message: str


class ModelName(TypedDict):
    name: str
    version: int


class Quote(TypedDict):
    """A fair price, and the range that holds 90% of real prices."""

    id: str | int | None
    price: float
    price_per_carat: float
    low: float
    high: float
    confidence: Literal["high", "medium", "low"]
    similar_stones: int
    asking_ratio: float | None
    asking_percentile: float | None
    verdict: Literal["fair", "low", "high", "implausible"] | None
    currency: str | None
    price_date: str | None
    warnings: list[StoneWarning]
    model: ModelName


class CutGrade(TypedDict):
    id: str | int | None
    cut: str
    probabilities: dict[str, float]
    warnings: list[StoneWarning]
    model: ModelName


class Part(TypedDict):
    """The first part is a typical stone's price. Each other says how far one thing moves it."""

    factor: Literal["typical", "carat", "color", "clarity", "cut", "shape", "fancy_color", "rest"]
    label: str
    amount: float


class Alternative(TypedDict):
    field: str
    direction: Literal["up", "down"]
    grade: str
    price: float
    change: float


class WeightPoint(TypedDict):
    carat: float
    price: float
    low: float
    high: float


class Explanation(TypedDict):
    quote: Quote
    stone: dict[str, Any]
    parts: list[Part]
    alternatives: list[Alternative]
    by_weight: list[WeightPoint]
    listings: list[dict[str, Any]]
