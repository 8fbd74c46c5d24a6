"""What the words of a header say about a column of money."""

PRICES = ("total_price", "price_per_carat", "price")
MONEY = (*PRICES, "list_price", "list_total", "discount")
# A price on other terms counts only in a file that has no plain one.
OTHER_TERMS_RANK = 3

_PRICE = frozenset({"price", "asking", "ask", "rate", "$"})
_TOTAL = frozenset({"total", "amount", "value"})
_LIST = frozenset({"rap", "list", "base"})
DISCOUNT = frozenset({"discount", "back", "off", "less", "down", "below"})
_FINAL = frozenset({"final", "net", "discounted", "after"})
_OTHER_TERMS = frozenset({"cash", "memo", "index", "cod", "wire", "retail"})
# Money that nobody is asked to pay for the stone today.
_NOT_ASKED = frozenset(
    {"cost", "purchase", "buy", "buying", "bid", "margin", "markup", "profit", "commission", "fee", "tax", "shipping"}
    | {"old", "previous", "prev", "was", "original", "compare", "change", "difference", "diff", "avg", "average"}
    | {"msrp", "rrp", "insurance", "insured", "appraisal", "appraised", "estimate", "estimated", "predicted", "fair"}
    | {"exchange", "fx", "conversion", "log", "median"}
)
# With one of these, a price excluding tax or a buy-now price is asked after all.
_QUALIFIERS = frozenset({"incl", "including", "excl", "excluding", "ex", "before", "now"})
# IDEX's asking price per carat and total price.
_CODES = {"ap": "price_per_carat", "tp": "total_price"}
# Alone, one of these heads a price.
_TERMS_OF_SALE = frozenset({"sell", "selling", "wholesale"})
_NEUTRAL = _TERMS_OF_SALE | frozenset(
    {
        "carat",
        "per",
        "p",
        "c",
        "pr",
        "%",
        "rapnet",
        "cents",
        "sale",
        "sales",
        "sold",
        "our",
        "special",
        "offer",
        "promo",
    }
)
WORDS = _PRICE | _TOTAL | _LIST | DISCOUNT | _FINAL | _OTHER_TERMS | _NOT_ASKED | _QUALIFIERS | _NEUTRAL


def money_fields(words: frozenset[str]) -> dict[str, int]:
    """The fields of money that these words may name, each with its rank. A currency among them is written `$`."""
    if len(words) == 1 and words <= _CODES.keys():
        return {_CODES[min(words)]: 1}
    if len(words) == 1 and words <= _TERMS_OF_SALE:
        return {"price": OTHER_TERMS_RANK}
    if words - _FINAL == {"%"} or words == {"rap", "per"}:
        return {"discount": OTHER_TERMS_RANK}
    if words & _NOT_ASKED - ({"tax", "buy"} if words & _QUALIFIERS else set()):
        return {}
    rank = OTHER_TERMS_RANK if words & _OTHER_TERMS else 0 if words & _FINAL else 1
    is_amount = bool(words & (_PRICE | _TOTAL)) or _says_per_carat(words)
    if (words & DISCOUNT and "after" not in words) or "%" in words:
        is_discount = words & (DISCOUNT | _LIST | {"rapnet"}) and ("%" in words or not words & (_TOTAL | {"$"}))
        # A Discount Price is the percentage in some feeds, and the price after it in others.
        may_be_price = "price" in words and "%" not in words
        return ({"discount": rank} if is_discount else {}) | (_asking(words, rank) if may_be_price else {})
    if words & _LIST and not words & _FINAL:
        is_total = words & _TOTAL and not _says_per_carat(words)
        return {"list_total" if is_total else "list_price": 0 if "rap" in words else 1}
    return _asking(words, rank) if is_amount else {}


def states_basis(words: frozenset[str]) -> bool:
    """Whether the words say total or per carat outright. An Amount is only usually the total."""
    return "total" in words or _says_per_carat(words) or words <= _CODES.keys()


def may_be_list_price(words: frozenset[str]) -> bool:
    """A Rate or a Price may be, unless its other words say that it is the seller's own."""
    own = _FINAL | _OTHER_TERMS | _NEUTRAL - {"p", "c", "pr", "per"} | {"asking", "ask"}
    return not words & own


def names_price(words: frozenset[str]) -> bool:
    """An Amount, a Total or a Value may be of anything."""
    return bool(words & _PRICE) or _says_per_carat(words)


def _says_per_carat(words: frozenset[str]) -> bool:
    if words >= {"p", "per", "c"}:
        return True
    return "carat" in words and bool(words & {"per", "p", "pr"} or (words & _PRICE and not words & _TOTAL))


def _asking(words: frozenset[str], rank: int) -> dict[str, int]:
    if _says_per_carat(words):
        return {"price_per_carat": rank}
    if words & {"carat", "weight"} and not words & _PRICE:
        return {}
    if "total" in words or words >= {"per", "stone"}:
        return {"total_price": rank}
    if "rate" in words and words & _FINAL:
        return {"price_per_carat": rank}
    if words & _TOTAL or "final" in words:
        return {"total_price": rank if rank != 1 and words & _TOTAL else max(rank, 2)}
    if words & {"rapnet", "cash", "rate"}:
        return {"price_per_carat": max(rank, 2)}
    return {"price": rank if words & (_PRICE - {"$"}) else max(rank, 2)}
