"""What a scored file came to."""

from typing import Any

from typing_extensions import TypedDict

from diamond_pricer.errors import ColumnReading


class Reason(TypedDict):
    status: str
    code: str
    field: str | None
    rows: int


class Summary(TypedDict):
    model: str
    currency: str | None
    price_date: str | None
    columns: list[ColumnReading]
    notes: list[str]
    rows: int
    counts: dict[str, int]
    verdicts: dict[str, int]
    reasons: list[Reason]
    furthest: list[dict[str, Any]]
