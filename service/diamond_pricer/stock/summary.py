"""What a scored file came to. The server imports these without loading polars."""

from typing import Any

from typing_extensions import TypedDict

from diamond_pricer.errors import ColumnReading, Note


class Reason(TypedDict):
    status: str
    code: str
    field: str | None
    rows: int


class Accuracy(TypedDict):
    """Fair prices against asking prices, over the `priced` stones that have both. Shares are fractions."""

    priced: int
    mean_error: float | None
    bias: float | None
    coverage: float | None


class Totals(Accuracy):
    """With the sums of those stones' asking and fair prices."""

    asking_price: float
    price: float


class RankedStone(TypedDict):
    """`row` is the number that a spreadsheet shows."""

    sheet: str | None
    row: int
    id: str | None
    supplier: str | None
    stone: dict[str, Any]
    asking_price: float
    price: float
    low: float
    high: float
    confidence: str
    similar_stones: int
    asking_ratio: float
    asking_percentile: float | None
    asking_gap: float
    verdict: str | None


class SheetReading(TypedDict):
    name: str | None
    columns: list[ColumnReading]


class Summary(TypedDict):
    """`columns` are those of the first of `sheets_read`. `noted` has the `notes` as data."""

    model: str
    currency: str | None
    price_date: str | None
    columns: list[ColumnReading]
    sheets: list[str]
    sheets_read: list[SheetReading]
    notes: list[str]
    noted: list[Note]
    rows: int
    counts: dict[str, int]
    verdicts: dict[str, int]
    reasons: list[Reason]
    totals: Totals
    furthest: list[RankedStone]
