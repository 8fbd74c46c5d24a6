"""What a user may say about a file, where the file doesn't say it."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from diamond_pricer.errors import StockFileError, quoted, remedy
from diamond_pricer.stock.layout.headers import FIELD_LABELS
from diamond_pricer.stones.grades import ORIGIN
from diamond_pricer.stones.money import read_currency

PRICE_BASES = ("total", "per-carat")


@dataclass(frozen=True)
class ReadingOptions:
    price_basis: str | None = None
    currency: str | None = None
    origin: int | None = None
    # By field. An empty header means that the file has no such column.
    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    # Python's own name for it.
    encoding: str | None = None

    @classmethod
    def parse(
        cls,
        price_basis: str | None = None,
        currency: str | None = None,
        origin: str | None = None,
        column: Iterable[str] | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> "ReadingOptions":
        if price_basis not in (None, *PRICE_BASES):
            raise StockFileError(f"{quoted(price_basis)} is no price basis.", remedy("price_basis", PRICE_BASES))
        if origin is not None and ORIGIN.rank(origin) is None:
            raise StockFileError(f"{quoted(origin)} is no origin.", remedy("origin", ORIGIN.names))
        try:
            currency = read_currency(currency)
        except ValueError:
            cause = f"{quoted(currency)} is no currency code, such as USD."
            raise StockFileError(cause, remedy("currency")) from None
        return cls(
            price_basis,
            currency,
            ORIGIN.rank(origin) if origin else None,
            dict(map(_named_column, column or ())),
            sheet,
            _encoding(encoding) if encoding else None,
        )


def _named_column(pair: str) -> tuple[str, str]:
    name, equals, header = pair.partition("=")
    name = name.strip().lower().replace("-", "_").replace("colour", "color")
    name = "total_price" if name == "asking_price" else name
    if not equals or name not in FIELD_LABELS:
        raise StockFileError(
            f"A column is named as FIELD=HEADER, not {quoted(pair)}. The fields are {', '.join(FIELD_LABELS)}."
        )
    return name, header.strip()


def _encoding(name: str) -> str:
    try:
        # This also rejects the codecs that are not for text, such as base64.
        "a".encode(name)
    except (LookupError, ValueError):
        cause = f"{quoted(name)} is no text encoding, such as utf-8 or cp1255."
        raise StockFileError(cause, remedy("encoding")) from None
    return codecs.lookup(name).name
