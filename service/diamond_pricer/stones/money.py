"""Amounts of money as people type them, and the currencies that they name."""

import re

from diamond_pricer.stones.numbers import CURRENCY_CODES, CURRENCY_SYMBOLS, DecimalMark, is_blank, parse_number

_NAMES = {"RS": "INR", "RUPEE": "INR", "RUPEES": "INR", "EURO": "EUR", "EUROS": "EUR", "STERLING": "GBP", "YEN": "JPY"}
_NAMES |= {"円": "JPY", "YUAN": "CNY", "元": "CNY", "人民币": "CNY", "美元": "USD", "РУБ": "RUB"}
# These patterns also run inside polars.
CURRENCY = rf"(?i)(?:\b|_|\d)({CURRENCY_CODES}|{'|'.join(_NAMES)})(?:\b|_|\d)|([A-Z]{{0,2}}\$|[{CURRENCY_SYMBOLS}])"
# A decimal mark before three digits, as in 4.500, is as often a mark between thousands.
AMBIGUOUS = {mark: rf"^[^0-9.,]*[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}[^0-9.,]*$" for mark in ".,"}

CURRENCY_SIGNS = {"US$": "USD", "C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "HK$": "HKD", "S$": "SGD"}
CURRENCY_SIGNS |= {"NZ$": "NZD", "R$": "BRL", "€": "EUR", "£": "GBP", "₹": "INR", "¥": "JPY", "₪": "ILS"}
CURRENCY_SIGNS |= {"₩": "KRW", "₽": "RUB", "฿": "THB", "RMB": "CNY", "NIS": "ILS", **_NAMES}
_DOLLARS = frozenset({"USD", "CAD", "AUD", "NZD", "HKD", "SGD", "TWD", "MXN"})


def parse_amount(text: str, decimal: DecimalMark) -> float | None:
    """Raises ValueError if the text could be two amounts."""
    other: DecimalMark = "," if decimal == "." else "."
    if re.match(AMBIGUOUS[decimal], text):
        # An amount that is written out with its currency has no third decimal.
        if currency_in(text):
            return parse_number(text, other)
        raise ValueError("ambiguous")
    amount = parse_number(text, decimal)
    return parse_number(text, other) if amount is None else amount


def currency_in(text: str) -> str | None:
    """The currency named beside an amount. A bare `$` stays as it is, since it could be any dollar."""
    found = re.search(CURRENCY, text)
    sign = (found[1] or found[2]).upper() if found else None
    return CURRENCY_SIGNS.get(sign, sign) if sign else None


def read_currency(value: object) -> str | None:
    if value is None or (isinstance(value, str) and is_blank(value)):
        return None
    code = value.strip().upper() if isinstance(value, str) else ""
    if code not in CURRENCY_SIGNS and not re.fullmatch("[A-Z]{3}", code):
        raise ValueError("unreadable")
    return CURRENCY_SIGNS.get(code, code)


def could_be(written: str, currency: str) -> bool:
    """Whether an amount written with the one may be in the other."""
    return written == currency or (written == "$" and currency in _DOLLARS)


def one_currency(stated: str | None, written: str | None) -> str | None:
    """From a stone's `currency`, and that beside its amount. Raises ValueError if they differ."""
    # The yuan shares its sign with the yen.
    if stated and written and not could_be(written, stated) and (written, stated) != ("JPY", "CNY"):
        raise ValueError("contradiction")
    return stated or written
