"""What a user may say about a file, where the file doesn't say it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from diamond_pricer.errors import StockFileError, quoted
from diamond_pricer.stock.layout.headers import FIELD_NAMES
from diamond_pricer.stones.grades import ORIGIN
from diamond_pricer.stones.stone import read_currency


@dataclass(frozen=True)
class ReadingOptions:
    price_basis: str | None = None
    currency: str | None = None
    origin: int | None = None
    # By field. An empty header means that the file has no such column.
    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None

    @classmethod
    def parse(
        cls,
        price_basis: str | None = None,
        currency: str | None = None,
        origin: str | None = None,
        column: Iterable[str] | None = None,
        sheet: str | None = None,
    ) -> "ReadingOptions":
        if price_basis not in (None, "total", "per-carat"):
            raise StockFileError(f"--price-basis takes total or per-carat, not {quoted(price_basis)}.")
        if origin is not None and ORIGIN.rank(origin) is None:
            raise StockFileError(f"--origin takes natural or lab-grown, not {quoted(origin)}.")
        try:
            currency = read_currency(currency)
        except ValueError:
            raise StockFileError(f"--currency takes a code such as USD, not {quoted(currency)}.") from None
        columns = {}
        for pair in column or ():
            name, equals, header = pair.partition("=")
            name = name.strip().lower().replace("-", "_").replace("colour", "color")
            name = "total_price" if name == "asking_price" else name
            if not equals or name not in FIELD_NAMES:
                raise StockFileError(
                    f"--column takes FIELD=HEADER, not {quoted(pair)}. The fields are {', '.join(FIELD_NAMES)}."
                )
            columns[name] = header.strip()
        return cls(price_basis, currency, ORIGIN.rank(origin) if origin else None, columns, sheet)
