"""What a scored file came to."""

from typing import Any

from typing_extensions import TypedDict


class ColumnReading(TypedDict):
    """How one column was read. One with no field is only carried through."""

    number: int
    header: str
    field: str | None
    note: str | None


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
