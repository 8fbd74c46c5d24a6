"""The fields that a header's words suggest, and where a file's header is."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from diamond_pricer.stock.layout import money
from diamond_pricer.stock.layout.words import Vocabulary, header_key
from diamond_pricer.stones.fields import FIELDS, MEASUREMENTS
from diamond_pricer.stones.grades import CLARITY, COLOR, OFF_SCALE
from diamond_pricer.stones.money import CURRENCY, currency_in
from diamond_pricer.stones.numbers import is_number

HEADER_WITHIN = 50


class FileField(NamedTuple):
    label: str
    # As a stone field's: a name before a `|` wins over one after it. Columns of money have none, and go by their words.
    headers: str = ""


# What a column may hold besides a stone's own fields.
_FILE_FIELDS = {
    "total_price": FileField("Total price"),
    "price_per_carat": FileField("Price per carat"),
    "price": FileField("Price, total or per carat"),
    "list_price": FileField("List price per carat"),
    "list_total": FileField("List price, total"),
    "discount": FileField("Discount from list"),
    "currency": FileField("Currency", "Currency,Currency Code"),
    "measurements": FileField(MEASUREMENTS.label, MEASUREMENTS.headers),
    "fancy_modifier": FileField("Fancy colour's modifier", "Fancy Color Secondary Color,Fancy Color Modifier"),
    "fancy_overtone": FileField("Fancy colour's overtone", "Fancy Color Overtone,Fancy Overtone,Overtone,NFCO"),
    "lab_grown": FileField(
        "Lab-grown (yes or no)", "Lab Grown,Lab Created,Man Made,Manmade,Synthetic,LGD,CVD|Lab?,Is Lab,Lab,LG"
    ),
    "natural": FileField("Natural (yes or no)", "Natural,Is Natural,Natural?,Mined,Is Mined"),
    "untreated": FileField(
        "Untreated (yes or no)", "Untreated,No Treatment,Not Treated,Non Treated,Treatment Free,Enhancement Free"
    ),
    "quantity": FileField(
        "Quantity",
        "Quantity,Pcs,Pieces,Parcel Stones,Parcel Stone Count,Stone Count,Parcel Count,Number of Stones"
        ",Number of Pieces,Number of Pcs|Stones,Parcel",
    ),
    "id": FileField(
        "Stock number",
        "Stock #,Stock ID,Stock Ref,Vendor Stock Number,SKU,ID"
        "|Lot #,Lot ID,Packet #,Packet ID,Product ID,Stone ID,Stone #,Diamond ID,Item #,Item ID,Ref,Ref #"
        ",Reference,Reference #,SR|Stock,Lot,Packet",
    ),
    "report_number": FileField(
        "Report number", "Report #,Report ID,Certificate #,Certificate ID,Lab #,GIA #,IGI #,CN|Report,Certificate"
    ),
    "supplier": FileField("Supplier", "Supplier,Supplier Name|Dealer,Company,Owner,Supplier ID,Supplier Code"),
    "date": FileField(
        "Date", "Price Date,Date,Listing Date,Listed,Sale Date,Date Sold|Updated,Last Updated,Date Updated,Date Added"
    ),
}
_ALL_FIELDS = {name: FileField(field.label, field.headers) for name, field in FIELDS.items()} | _FILE_FIELDS
# Every field that a column can be read as, with its name in a menu.
FIELD_LABELS = {name: field.label for name, field in _ALL_FIELDS.items()}
HEADERS = {name: field.headers for name, field in _ALL_FIELDS.items() if field.headers}

# With one of these, a header is about something else: Crown Height is not the stone's, nor Table Inclusion its table.
_OTHER_SUBJECTS = frozenset(
    {"crown", "pavilion", "pav", "girdle", "culet", "star", "half", "angle", "ratio", "inclusion", "black", "open"}
    | {"indented", "marks", "lines", "alternative", "equivalent", "media"}
    | {"url", "link", "image", "img", "photo", "video", "file", "filename", "pdf", "comment", "comments", "symbols"}
    | {"country", "city", "location", "mine", "rough", "phone", "email", "address"}
    | {"pair", "matching", "side", "metal", "gold", "ring"}
    | {"g", "gram", "grams", "kg", "lb", "lbs", "oz", "pts", "points", "cm", "inches", "package"}
    | {"range", "group", "from", "to", "sort", "quote", "score", "rank", "days"}
)
_BOUNDS = frozenset({"low", "high", "min", "max", "from", "to"})
_UNITS = {"mm": ("measurements", "x", "y", "z"), "%": ("depth", "table", "discount")}
_FILLERS = frozenset({"of", "in", "the", "at", "mm", "%", "?", "$"})
_LONGEST_HEADER = 80
_CURRENCY = re.compile(CURRENCY.replace("[A-Z]{0,2}", r"(?:\b[A-Z]{1,2})?"))


class Match(NamedTuple):
    """How well a header names a field. The least is the best."""

    among_other_words: bool
    rank: int
    other_words: int = 0


_NAMES = [
    (field, rank, name)
    for field, names in HEADERS.items()
    for rank, group in enumerate(names.split("|"))
    for name in filter(None, group.split(","))
]
_VOCABULARY = Vocabulary([*(name for *_, name in _NAMES), *_OTHER_SUBJECTS, *_FILLERS, *money.WORDS, "diamond"])
_PHRASES = [(field, rank, header_key(name), _VOCABULARY.words(name)) for field, rank, name in _NAMES]


def header_currency(header: str) -> str | None:
    found = _CURRENCY.search(_spaced(header))
    return currency_in(found[0]) if found else None


def _spaced(header: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", header)


@lru_cache(4096)
def header_words(header: str) -> frozenset[str]:
    """Any currency among them is written `$`."""
    return _VOCABULARY.words(_CURRENCY.sub(" $ ", _spaced(header))) if len(header) <= _LONGEST_HEADER else frozenset()


def is_about_something_else(header: str) -> bool:
    words = header_words(header)
    return bool(words & _OTHER_SUBJECTS) or words >= {"fluorescence", "color"}


@lru_cache(4096)
def meanings(header: str) -> dict[str, Match]:
    """The fields that a header may stand for. The values under it have the last word."""
    words = header_words(header)
    if not words:
        return {}
    found = _named_outright(header, words)
    if not found and not is_about_something_else(header):
        found = _named_among(words)
        # Total Depth is no price, and Price Per Carat no weight.
        if not found.keys() - {"carat", "supplier", "id", "origin", "natural", "lab", "report_number"}:
            found = _named_money(words) or found
        elif "lab_grown" in found and money.names_price(words):
            found = _named_money(words)
    for unit, fields in _UNITS.items():
        if unit in words:
            found = {field: match for field, match in found.items() if field in fields}
    return found


def _named_outright(header: str, words: frozenset[str]) -> dict[str, Match]:
    key, found = header_key(header), dict[str, Match]()
    for field, rank, own_key, own_words in _PHRASES:
        unit = {"carat"} if field == "carat" and "$" not in words else set()
        if key == own_key or (own_words <= words and words - own_words <= _FILLERS - {"$"} | unit):
            found.setdefault(field, Match(False, rank))
    return found


def _named_among(words: frozenset[str]) -> dict[str, Match]:
    # The date of a report or of a delivery is not that of the price.
    within = [(field, rank, own) for field, rank, _, own in _PHRASES if own <= words and field != "date"]
    found: dict[str, Match] = {}
    for field, rank, own in within:
        # Natural Fancy Color names the fancy colour, and not the colour too.
        if not any(own < longer for *_, longer in within):
            match = Match(True, rank, len(words - own - _FILLERS))
            found[field] = min(match, found.get(field, match))
    return found


def _named_money(words: frozenset[str]) -> dict[str, Match]:
    others = len(words - money.WORDS - _FILLERS) if len(words) > 1 else 0
    return {field: Match(others > 0, rank, others) for field, rank in money.money_fields(words).items()}


Row = Sequence[str | None]


def find_header(rows: Iterable[Row], named: Iterable[str]) -> tuple[int, int]:
    """The place of the header among a file's first rows, and how many fields it names. Under two is no header."""
    rows, keys = list(rows), {header_key(header) for header in named} - {""}
    first_stone = next((place for place, row in enumerate(rows) if _is_stone(row)), len(rows))
    counts = [fields_named(row, keys) for row in rows[:first_stone]]
    if max(counts, default=0) < 3 and first_stone < len(rows):
        # A header in an unknown language is the widest row of words above the first stone.
        widths = [len({cell for cell in _filled(row) if not is_number(cell)}) for row in rows[:first_stone]]
        if max(widths, default=0) >= max(3, len(_filled(rows[first_stone])) / 2):
            return max(range(first_stone), key=lambda place: (widths[place], place)), 3
        counts += [fields_named(row, keys) * (not _is_stone(row)) for row in rows[first_stone:]]
    most = max(counts, default=0)
    return counts.index(most) if counts else 0, most


def fields_named(row: Row, keys: Iterable[str] = ()) -> int:
    """How many fields a row names, if it is taken as a header. `keys` are those of the headers that a user gave."""
    given = {header_key(cell) for cell in _filled(row)}.intersection(keys)
    return len(given) + len({min(meanings(c)) for c in _filled(row) if meanings(c) and header_key(c) not in given})


def holds_stock(rows: Iterable[Row], named: Iterable[str]) -> bool:
    """Whether a sheet that starts with these rows lists stones. A sheet of the grades for its menus has no weight."""
    rows, named = list(rows), list(named)
    place, count = find_header(rows, named)
    if count < 3:
        return False
    keys, header = {header_key(header) for header in named}, _filled(rows[place])
    weighed = any("carat" in meanings(cell) or header_key(cell) in keys for cell in header)
    graded = any("clarity" in meanings(cell) or header_key(cell) in keys for cell in header)
    return (weighed and graded) or any(map(_is_stone, rows[place + 1 :]))


def stands_beside_stock(rows: Iterable[Row]) -> bool:
    """Whether a sheet with weights and clarities is a grid of prices by weight, or a list that has no colours."""
    rows = list(rows)
    place, _ = find_header(rows, ())
    header = _filled(rows[place])
    weights = [words for words in map(header_words, header) if words & {"carat", "weight", "size"}]
    if len(weights) > 1 and all(words & _BOUNDS for words in weights):
        return True
    has_colors = any(meanings(cell).keys() & {"color", "fancy_color"} for cell in header)
    return not has_colors and not any(_starts_with_color(cell) for row in rows[place + 1 :] for cell in _filled(row))


def _starts_with_color(cell: str) -> bool:
    return COLOR.rank(re.split(r"[\s/,]", cell.strip()[:_LONGEST_HEADER])[0]) is not None


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell and cell.strip()]


def _is_stone(row: Row) -> bool:
    """It has a clarity, and a number that could be a weight."""
    short = [cell for cell in _filled(row) if len(cell) < 12]
    weighed = any(re.fullmatch(r"(?i)\s*(\d{0,2}[.,]\d+|[1-9])\s*(cts?)?\s*", cell) for cell in short)
    return weighed and any(CLARITY.rank(cell) not in (None, OFF_SCALE) for cell in short)
