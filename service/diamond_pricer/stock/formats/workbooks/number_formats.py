"""Turns a workbook's number into text that keeps what its format says of it, and all of its digits."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache, partial

from diamond_pricer.stones.numbers import CURRENCY_CODES, CURRENCY_SYMBOLS

Shower = Callable[[float], str]

# A workbook names its commonest formats by number alone. The dates in the gaps are East Asian and Thai.
BUILT_IN = {9: "0%", 10: "0.00%", 22: "y h", 46: "[h]"}
BUILT_IN |= dict.fromkeys([*range(14, 18), *range(27, 32), 36, *range(50, 59), *range(71, 75), 81], "y")
BUILT_IN |= dict.fromkeys([*range(18, 22), *range(32, 36), 45, 47], "h")

# Quoted text, an escaped or padding character, and a colour, condition or locale in brackets.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_CURRENCY = re.compile(rf"[{CURRENCY_SYMBOLS}]|\b(?:{CURRENCY_CODES}|Rs)\b|(?<![A-Za-z])[A-Z]{{1,2}}\$")
_LONGEST_FORMAT = 255


@lru_cache(1024)
def shower(number_format: str, counts_from_1904: bool = False) -> Shower:
    """The function that shows a number of this format."""
    number_format = number_format[:_LONGEST_FORMAT]
    code = _LITERAL.sub("", number_format).partition(";")[0].lower().replace("general", "")
    if re.search(r"\[[hms]+\]", number_format):
        return plain
    if re.search("[ymdhs]", code) and not re.search(r"#|(?<![s.0])0", code):
        start = datetime(1904, 1, 1) if counts_from_1904 else datetime(1899, 12, 30)
        return partial(_date, start, has_day=not re.search("[hs]", code) or bool(re.search("[yd]", code)))
    if "%" in code:
        return _percent
    # `_€` only leaves room for the sign.
    if currency := _CURRENCY.search(re.sub(r'_.|["\\]', "", number_format)):
        sign = currency[0] + " " * currency[0].isalpha()
        return lambda number: sign + plain(number)
    if zeros := re.fullmatch(r"(0{2,})(?:\.[0#]*)?", re.sub(r"[- ]", "", code)):
        return partial(_padded, len(zeros[1]))
    return plain


def plain(number: float) -> str:
    return repr(number).removesuffix(".0")


def _percent(number: float) -> str:
    # Multiplying the float would turn 0.616 into 61.60000000000001.
    return f"{Decimal(repr(number)).scaleb(2).normalize():f}%"


def _padded(digits: int, number: float) -> str:
    whole, point, fraction = plain(abs(number)).partition(".")
    return "-" * (number < 0) + whole.zfill(digits) + point + fraction


def _date(start: datetime, days: float, has_day: bool) -> str:
    try:
        moment = start + timedelta(milliseconds=round(days * 86_400_000))
    except (OverflowError, ValueError):
        return plain(days)
    text = moment.isoformat(" ", "milliseconds").removesuffix(".000")
    return text.removesuffix(" 00:00:00") if has_day or days >= 1 else text.partition(" ")[2]
