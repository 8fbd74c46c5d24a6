"""A user's prices as the page sends them: one line of JSON, and then the bytes of each file that it lists."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, NotRequired

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from typing_extensions import TypedDict

from diamond_pricer.api.problems import invalid_request
from diamond_pricer.errors import Fault, InvalidStone, StockFileError, TrainingError
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stones import faults
from diamond_pricer.stones.fields import describe
from diamond_pricer.stones.stone import Stones, check_stone

_MOST_FILES, _MOST_TYPED_STONES = 200, 1000
TypedStones = Annotated[list[dict[str, Any]], Field(max_length=_MOST_TYPED_STONES)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Options(_Strict):
    """As the query of `POST /score` has them."""

    price_basis: str | None = None
    currency: str | None = None
    origin: str | None = None
    column: list[str] | None = None
    sheet: str | None = None
    encoding: str | None = None


class _File(_Strict):
    name: str = Field(min_length=1, max_length=255)
    size: int = Field(ge=0)
    options: _Options = _Options()


class _Contents(_Strict):
    files: list[_File] = Field([], max_length=_MOST_FILES)
    stones: TypedStones = []
    currency: str | None = None
    price_date: str | None = None


class TypedStone(TypedDict):
    """How a typed stone was read, or why it can't be."""

    stone: NotRequired[dict[str, Any]]
    errors: NotRequired[list[Fault]]


@dataclass(frozen=True)
class UploadedFile:
    name: str
    content: bytes
    options: ReadingOptions


@dataclass(frozen=True)
class Upload:
    files: list[UploadedFile]
    # In standard spellings, each with its asking price.
    stones: list[dict[str, Any]]
    # The currency of prices that state none.
    currency: str | None
    price_date: str | None


def read_typed(given: dict[str, Any]) -> TypedStone:
    try:
        stone = check_stone(given, "price")
    except InvalidStone as error:
        return TypedStone(errors=error.faults)
    if not stone.asking_price > 0:
        return TypedStone(errors=[faults.fault("asking_price", "missing")])
    offer = {"id": stone.id, "asking_price": stone.asking_price, "currency": stone.currency}
    return TypedStone(stone=describe(Stones.of([stone]).rows[0]) | offer)


def read_upload(body: bytes) -> Upload:
    line, _, rest = body.partition(b"\n")
    contents = _read_contents(line)
    if sum(file.size for file in contents.files) != len(rest):
        raise invalid_request("files", "contradiction", "The files' sizes don't add up to the body's.", None)
    if not contents.files and not contents.stones:
        raise TrainingError("There are no prices yet. Drop a file, or type in a few stones.")
    currency = _options_of(_Options(currency=contents.currency), "Currency").currency
    files, start = [], 0
    for file in contents.files:
        options = _options_of(file.options, file.name)
        options = replace(options, currency=options.currency or currency)
        files.append(UploadedFile(file.name, rest[start : start + file.size], options))
        start += file.size
    return Upload(files, [_checked(stone) for stone in contents.stones], currency, contents.price_date)


def _read_contents(line: bytes) -> _Contents:
    try:
        return _Contents.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))[:40]
        message = f"{name or 'The first line'}: {first['msg']}."
        raise invalid_request(name or None, "unreadable", message, None) from None


def _options_of(options: _Options, owner: str) -> ReadingOptions:
    try:
        return ReadingOptions.parse(**options.model_dump())
    except StockFileError as error:
        raise TrainingError(f"{owner}: {error.cause}") from None


def _checked(given: dict[str, Any]) -> dict[str, Any]:
    read = read_typed(given)
    if "errors" in read:
        raise TrainingError(f"{str(given.get('id') or 'A typed stone')[:40]}: {InvalidStone(read['errors'])}")
    return read["stone"]
