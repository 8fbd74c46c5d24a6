"""The files to merge, and the settings file that says how to read each."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path, PurePath
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from diamond_pricer.errors import PricerError, StockFileError, quoted
from diamond_pricer.stock.currencies import ExchangeRates
from diamond_pricer.stock.dates import DateOrder
from diamond_pricer.stock.options import ReadingOptions

_Currency = Annotated[str, StringConstraints(pattern="^[A-Za-z]{3}$", to_upper=True)]


@dataclass(frozen=True)
class Feed:
    """One supplier's file."""

    path: Path
    # What messages call the file, and the supplier of each row that names none.
    name: str
    options: ReadingOptions = field(default_factory=ReadingOptions)
    supplier: str | None = None
    date_order: DateOrder | None = None


class _FeedSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    supplier: str | None = None
    date_order: DateOrder | None = None
    price_basis: str | None = None
    currency: _Currency | None = None
    origin: str | None = None
    columns: dict[str, str] = {}
    sheet: str | int | None = None
    encoding: str | None = None

    def reading_options(self) -> ReadingOptions:
        return ReadingOptions.parse(
            price_basis=self.price_basis,
            currency=self.currency,
            origin=self.origin,
            column=[f"{name}={header}" for name, header in self.columns.items()],
            sheet=None if self.sheet is None else str(self.sheet),
            encoding=self.encoding,
        )


class Settings(BaseModel):
    """A settings file: the reading options by file pattern, and the exchange rates."""

    model_config = ConfigDict(extra="forbid", strict=True)

    currency: _Currency | None = None
    rates: dict[_Currency, Annotated[float, Field(gt=0, allow_inf_nan=False)]] = {}
    feeds: dict[Annotated[str, StringConstraints(pattern=r"[^./]")], _FeedSettings] = {}

    @classmethod
    def read(cls, path: Path) -> "Settings":
        try:
            settings = cls.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
        except ValidationError as error:
            first = error.errors()[0]
            key = " > ".join(str(part) for part in first["loc"] if part != "[key]")
            why = "There is no such setting" if first["type"] == "extra_forbidden" else first["msg"]
            raise PricerError(f"{path}: {key}: {why}.") from None
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise PricerError(f"{path} is not TOML in UTF-8: {error}.") from None
        if settings.rates and not settings.currency:
            raise PricerError(f'{path} has rates, so it must begin with their currency, as in currency = "USD".')
        if settings.rates.get(settings.currency or "", 1) != 1:
            raise PricerError(f"{path} gives {settings.currency} a rate against itself that is not 1.")
        for pattern, given in settings.feeds.items():
            try:
                given.reading_options()
            except StockFileError as error:
                raise PricerError(f"{path}: feeds > {pattern}: {error}") from None
        return settings

    def exchange_rates(self) -> ExchangeRates | None:
        return ExchangeRates(self.currency, self.rates) if self.currency else None

    def feeds_of(self, paths: Sequence[Path], options: ReadingOptions) -> list[Feed]:
        """A pattern's settings win over the command's options, and a later pattern's over an earlier one's."""
        names = Counter(path.name for path in paths)
        feeds = []
        for path in paths:
            feed = Feed(path, path.name if names[path.name] == 1 else path.as_posix(), options)
            for pattern, given in self.feeds.items():
                if _matches(path, pattern):
                    feed = replace(
                        feed,
                        options=_overlaid(feed.options, given.reading_options()),
                        supplier=given.supplier or feed.supplier,
                        date_order=given.date_order or feed.date_order,
                    )
            feeds.append(feed)
        return feeds

    def unmatched(self, paths: Sequence[Path]) -> list[str]:
        """A note on each pattern that fits no file: it is mistyped, or its feed didn't arrive."""
        return [
            f"No file matches the settings for {quoted(pattern)}."
            for pattern in self.feeds
            if not any(_matches(path, pattern) for path in paths)
        ]


def _matches(path: Path, pattern: str) -> bool:
    return PurePath(str(path.absolute()).lower()).match(pattern.lower())


def _overlaid(options: ReadingOptions, over: ReadingOptions) -> ReadingOptions:
    given = {each.name: value for each in fields(over) if (value := getattr(over, each.name)) is not None}
    return replace(replace(options, **given), columns={**options.columns, **over.columns})
