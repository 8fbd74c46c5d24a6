"""Faults that a user can put right. Each says what is wrong in words fit to show them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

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
    # A few of its cells.
    examples: list[str]


ReadingOption = Literal["price_basis", "currency", "origin", "column", "sheet", "encoding"]


class Choice(TypedDict):
    """`value` is what the option takes, and `label` what a person calls it."""

    value: str
    label: str


class Remedy(TypedDict):
    """The reading option that would settle a doubt, with its likely values. `field` is what a column is to give."""

    option: ReadingOption
    field: str | None
    choices: list[Choice]


class Note(TypedDict):
    """Something to know about a file. `cause` names no option, so that a web page can offer its own control."""

    cause: str
    remedy: Remedy | None


def remedy(option: ReadingOption, choices: Iterable[str] | Mapping[str, str] = (), field: str | None = None) -> Remedy:
    """The choices are values, or labels by value."""
    labels = choices if isinstance(choices, Mapping) else {value: value for value in choices}
    return Remedy(option=option, field=field, choices=[Choice(value=v, label=label) for v, label in labels.items()])


_PLACEHOLDERS = {"column": "HEADER", "currency": "CODE"}
_MOST_CHOICES_NAMED = 3


def in_words(note: Note) -> str:
    """A note for a terminal: its cause, and the option to type."""
    fix = note["remedy"]
    if fix is None:
        return note["cause"]
    option = f"--{fix['option'].replace('_', '-')} " + (f"{fix['field']}=" if fix["field"] else "")
    if not 0 < len(fix["choices"]) <= _MOST_CHOICES_NAMED:
        return f"{note['cause']} Give {option}{_PLACEHOLDERS.get(fix['option'], 'NAME')}."
    values = (choice["value"] for choice in fix["choices"])
    typed = (option + (quoted(value) if " " in value else value) for value in values)
    return f"{note['cause']} Give {' or '.join(typed)}."


def unread_columns(headers: Sequence[str | None]) -> list[ColumnReading]:
    return [
        ColumnReading(number=number, header=header or "", field=None, note=None, examples=[])
        for number, header in enumerate(headers, 1)
    ]


class StockFileError(PricerError):
    """A file that can't be read as it stands. `columns` lets a user correct how it was read."""

    code = "unreadable_file"

    def __init__(self, cause: str, remedy: Remedy | None = None, columns: Sequence[ColumnReading] = ()) -> None:
        super().__init__(cause)
        self.cause, self.remedy, self.columns = cause, remedy, list(columns)
        # Of a workbook: the sheet that `columns` are from, and every sheet's name.
        self.sheet: str | None = None
        self.sheets: list[str] = []

    def __str__(self) -> str:
        return in_words(Note(cause=self.cause, remedy=self.remedy))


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
