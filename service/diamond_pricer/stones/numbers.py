"""Numbers and measurements as the trade types them."""

import re
from typing import Literal
from unicodedata import normalize

DecimalMark = Literal[".", ","]

# These patterns also run inside polars, so they keep to the syntax that both engines share.
CURRENCY_CODES = (
    "USD|EUR|GBP|INR|CAD|AUD|HKD|CHF|JPY|CNY|AED|ILS|SGD|ZAR|NZD|THB"
    "|SEK|NOK|DKK|PLN|CZK|HUF|RUB|KRW|TWD|MYR|IDR|VND|SAR|QAR|BRL|MXN|RMB|NIS"
)
CURRENCY_SYMBOLS = "€£₹¥₪₩₽฿"
UNITS = rf"(?i)^\s*(?:[A-Z]{{0,3}}[${CURRENCY_SYMBOLS}]|{CURRENCY_CODES}|Rs\.?)\s*"
# India closes a whole amount with /-.
UNITS += rf"|\s*(?:[${CURRENCY_SYMBOLS}%]|cts?\.?|carats?|mm|/-|{CURRENCY_CODES})?\s*$"
_SIZE = r"([0-9]{1,3}(?:[.,][0-9]{1,6})?|[.,][0-9]{1,6})"
_BETWEEN = r"(?:\s*(?:mm)?\s*[-–x×*|/]\s*|\s+)"
MEASUREMENTS = rf"(?i)^\s*{_SIZE}{_BETWEEN}{_SIZE}{_BETWEEN}{_SIZE}\s*(?:mm)?\s*$"

_GROUPERS = {".": ",'’ ", ",": ".'’ "}
# Groups of two are India's lakhs and crores: 12,34,567.
NUMBER = {
    mark: rf"^[-+]?(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    rf"|[1-9][0-9]{{0,2}}(?:[{groupers}][0-9]{{2,3}})*[{groupers}][0-9]{{3}}(?:[{mark}][0-9]*)?)$"
    for mark, groupers in _GROUPERS.items()
}
GROUPER = {mark: f"[{groupers}]" for mark, groupers in _GROUPERS.items()}

_DOUBTS = frozenset({"unknown", "?"})
_BLANKS = _DOUBTS | {"", "-", "--", "---", "–", "—", "n/a", "na", "n.a.", "#n/a", "null", "n.a"}
_LONGEST = 100
_is_plain = re.compile(r"[0-9]+\.?[0-9]*").fullmatch


def is_blank(text: str) -> bool:
    return text.strip().lower() in _BLANKS


def is_doubt(text: str) -> bool:
    """A blank by which its writer says that they don't know. No default may stand in for it."""
    return text.strip().lower() in _DOUBTS


def parse_number(text: str, decimal: DecimalMark = ".") -> float | None:
    """Read `.61`, `$2,274` or `61.5%`. None if the text is no number under this decimal mark."""
    if len(text) > _LONGEST:
        return None
    # Most numbers are plain, and need none of the slower patterns.
    if decimal == "." and _is_plain(text):
        return float(text)
    bare = re.sub(UNITS, "", normalize("NFKC", text)).strip()
    if not re.match(NUMBER[decimal], bare):
        return None
    return float(re.sub(GROUPER[decimal], "", bare).replace(",", "."))


def is_number(text: str) -> bool:
    """Under either decimal mark."""
    return parse_number(text) is not None or parse_number(text, ",") is not None


def parse_size(text: str) -> float | None:
    """A weight, millimetres or a percentage. None reaches a thousand, so a comma can only be a decimal mark."""
    return parse_number(text.replace(",", "."))


def parse_measurements(text: str) -> tuple[float, float, float] | None:
    """Read `6.42-6.46x3.98` and its kin, in millimetres. A lone `0` is three unknowns."""
    found = re.match(MEASUREMENTS, normalize("NFKC", text)) if len(text) <= _LONGEST else None
    if found is None:
        return (0.0, 0.0, 0.0) if is_blank(text) or parse_number(text) == 0 else None
    x, y, z = (float(size.replace(",", ".")) for size in found.groups())
    return x, y, z
