"""The trade's names for columns, and where a file's header is."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache
from unicodedata import normalize

from diamond_pricer.stones.numbers import CURRENCY_CODES

# Under each field, names are parted by `|` into ranks: a column of an earlier rank wins over a later one.
# A name that stands under several fields is settled from the column's values.
HEADERS = {
    "id": "Stock #,Stock Number,Stock No,Stock ID,StockNum,StockRef,Stk No,Vendor Stock Number,SKU,ID"
    "|Lot #,Lot Number,Lot No,Packet No,Product ID,Stone ID,Stone No,Item #,Item No,Ref,Ref No",
    "shape": "Shape,Shape/Cut,Shape Name,Shp|Cut",
    "carat": "Carat,Carats,Carat Weight,Weight,Ct,Cts,Crt,Wt,Ct Wt,Carat Wt|Size",
    "color": "Color,Colour,Color Grade,Colour Grade,Col,Clr|DispColor",
    "fancy_color": "Fancy Color,Fancy Colour,Fancy Color Main Body,Fancy",
    "clarity": "Clarity,Clarity Grade,Purity,Cla,Clar,Clr|DispClarity",
    "cut": "Cut Grade,Make|Cut",
    "polish": "Polish,Pol,Polish Grade",
    "symmetry": "Symmetry,Sym,Symm,Symmetry Grade",
    "fluorescence": "Fluorescence Intensity,Fluor Intensity|Fluorescence,Fluor,Flour,Fluro,Fluo,Flo,Flr,Fl",
    "measurements": "Measurements,Measurement,Dimensions,Dimension,LxWxH,Meas|Size",
    "x": "x,Length,Meas Length,M1,Min Diameter",
    "y": "y,Width,Meas Width,M2,Max Diameter",
    "z": "z,Height,Meas Depth,M3|Depth",
    "depth": "Depth %,Depth Percent,Depth Percentage,Depth Pct,Dep%,Total Depth %,TD%|Depth,Total Depth,Dep,TD",
    "table": "Table %,Table Percent,Table Percentage,Table Pct,Tab%,Tbl%|Table,Tab,Tbl",
    "lab": "Lab,Grading Lab,Certifier,Certificate Lab,Cert Lab,Laboratory|Grading Report,Report,Cert,Certificate",
    "origin": "Origin,Diamond Type,Stone Type,Natural/Lab,Natural/Lab Grown,Lab Grown"
    "|Type,Growth Type,Growth Method,Growth Process,Category,Lab",
    "lab_grown": "Lab Grown,Lab Grown?,Is Lab Grown,Manmade,Lab?,Lab Created,Synthetic|Lab",
    "treated": "Treated,Treatment,Treatments,Enhancement,Enhanced,Clarity Enhanced",
    "quantity": "Qty,Quantity,Pcs,Pieces",
    "total_price": "Final Amount,Final Price,Net Amount,Net Value"
    "|Total,Total Price,Total Amt,Total Amount,Total Value|Amount,Amt,Value",
    "price_per_carat": "Price Per Carat,Price/Ct,Price/Carat,Price/Cts,Price Per Ct,Per Carat,Per Ct,$/ct,$/Carat,"
    "$/Cts,P/CT,PR/CT,PPC,Rate/Ct|RapNet Price|Cash Price",
    "price": "Price,Asking Price,Asking,Sale Price,Selling Price,Net Price",
    "currency": "Currency,Ccy,Currency Code",
    "date": "Price Date,Date,Listing Date,Listed,Updated,Last Updated",
}
_LABELS = {"id": "Stock number", "x": "Length", "y": "Width", "z": "Height", "lab_grown": "Lab-grown (yes or no)"}
# Every field that a column can be read as, with its name in a menu.
FIELD_LABELS = {name: _LABELS.get(name, name.replace("_", " ").capitalize()) for name in HEADERS}
HEADER_WITHIN = 50

CURRENCY = rf"(?i)(?:\b|_|\d)({CURRENCY_CODES}|RS)(?:\b|_|\d)|([A-Z]{{0,2}}\$|[€£₹¥])"
CURRENCY_SIGNS = {"US$": "USD", "C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "HK$": "HKD", "S$": "SGD"}
CURRENCY_SIGNS |= {"€": "EUR", "£": "GBP", "₹": "INR", "RS": "INR", "¥": "JPY"}
_HEADER_CURRENCY = re.compile(CURRENCY.replace("[A-Z]{0,2}", r"(?:\b[A-Z]{1,2})?"))


def header_key(header: str) -> str:
    return re.sub(r"[^\w%$/?]|_", "", normalize("NFKC", header).lower())


_MEANINGS: dict[str, dict[str, int]] = {}
for _field, _names in HEADERS.items():
    for _rank, _group in enumerate(_names.split("|")):
        for _name in _group.split(","):
            _MEANINGS.setdefault(header_key(_name), {})[_field] = _rank
# A slip of one letter turns a price into a list price, so only these long, distinct words may be misspelt.
_MAY_BE_MISSPELT = ("fluorescence", "fluorescenceintensity", "measurements", "symmetry", "clarity", "treatment")


def header_currency(header: str) -> str | None:
    found = _HEADER_CURRENCY.search(header)
    sign = (found[1] or found[2]).upper() if found else None
    return CURRENCY_SIGNS.get(sign, sign) if sign else None


@lru_cache(1024)
def meanings(header: str) -> dict[str, int]:
    """The fields that a header may stand for, each with its rank."""
    if len(header) > 60:
        return {}
    plain = header_key(_HEADER_CURRENCY.sub(" ", header))
    as_dollars = header_key(_HEADER_CURRENCY.sub("$", header))
    unitless = re.sub(r"(in)?(mm|cts?|carats?)$", "", plain) if "/" not in plain and "per" not in plain else plain
    for key in (header_key(header), plain, as_dollars):
        if key in _MEANINGS:
            return _MEANINGS[key]
    if unitless in _MEANINGS:
        found = _MEANINGS[unitless]
        if "price" in found and not plain.endswith("mm"):
            return {"price_per_carat": 0}
        # "Table mm" is no percentage, and "Total Carats" no price.
        fits = ("measurements", "x", "y", "z") if plain.endswith("mm") else ("carat",)
        return {field: rank for field, rank in found.items() if field in fits}
    close = get_close_matches(plain, _MAY_BE_MISSPELT, n=1, cutoff=0.8)
    if close and abs(len(close[0]) - len(plain)) <= 2:
        return {field: rank + 1 for field, rank in _MEANINGS[close[0]].items()}
    return {}


def find_header(rows: Iterable[Sequence[str | None]], named: Iterable[str]) -> tuple[int, int]:
    """The place of the row that names the most fields, and how many it names."""
    keys = {header_key(header) for header in named} - {""}
    counts = [len({cell for cell in row if cell and (meanings(cell) or header_key(cell) in keys)}) for row in rows]
    most = max(counts, default=0)
    return counts.index(most) if counts else 0, most


def holds_stock(rows: Iterable[Sequence[str | None]], named: Iterable[str]) -> bool:
    """Whether a sheet that starts with these rows lists stones. A sheet of the grades for its menus has no weight."""
    rows, named = list(rows), list(named)
    place, count = find_header(rows, named)
    keys = {header_key(header) for header in named}
    return count >= 3 and any(cell and ("carat" in meanings(cell) or header_key(cell) in keys) for cell in rows[place])
