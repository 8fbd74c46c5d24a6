"""Faults that a user can put right. Each says what is wrong in words fit to show them."""

from typing_extensions import TypedDict


class Fault(TypedDict):
    field: str | None
    code: str
    message: str
    accepts: str | None


class PricerError(Exception):
    """The base of every error that this package raises on purpose."""

    code = "error"


class StoneError(PricerError):
    """A stone that gets no answer, with each field at fault."""

    def __init__(self, faults: list[Fault]) -> None:
        super().__init__(faults)
        self.faults = faults

    def __str__(self) -> str:
        return " ".join(fault["message"] for fault in self.faults)


class InvalidStone(StoneError):
    """The description can't be of a real stone."""

    code = "invalid_stone"


class UnsupportedStone(StoneError):
    """A real stone, but the model's data has nothing like it."""

    code = "unsupported_stone"


class UnknownModel(PricerError):
    code = "unknown_model"


class DamagedModel(PricerError):
    code = "damaged_model"


class ColumnReading(TypedDict):
    """How one column was read. One with no field is only carried through."""

    number: int
    header: str
    field: str | None
    note: str | None


class StockFileError(PricerError):
    code = "unreadable_file"
    # Set when the header was found, so that a user can correct how it was read.
    columns: list[ColumnReading] | None = None


class FileTooLarge(StockFileError):
    code = "too_large"


class TrainingError(PricerError):
    code = "training_failed"


def quoted(value: object) -> str:
    """A user's value, short and on one line, for use in a message."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    text = repr(value)
    return text if len(text) <= 40 else text[:39] + "…"
