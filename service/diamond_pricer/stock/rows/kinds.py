"""What kind of stone each row is, by all that the file says of it: natural or not, treated or not, one or many."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from diamond_pricer.stock.layout.columns import Columns
from diamond_pricer.stock.layout.headers import header_words, is_about_something_else
from diamond_pricer.stock.layout.money import PRICES
from diamond_pricer.stock.layout.values import Values
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.claims import Claim, Claims, claims_in, claims_of, is_denial
from diamond_pricer.stock.rows.merged import is_merged
from diamond_pricer.stones import grades
from diamond_pricer.stones.faults import fault
from diamond_pricer.stones.messages import Mask, Message, RowMessages
from diamond_pricer.stones.numbers import is_blank, is_doubt

NO_CLAIM = Claim(0)
# What a yes and a no say under each field.
_YES_AND_NO = {
    "lab_grown": (Claim.LAB_GROWN, Claim.NATURAL),
    "natural": (Claim.NATURAL, Claim.LAB_GROWN),
    "treated": (Claim.TREATED, NO_CLAIM),
    "untreated": (NO_CLAIM, Claim.TREATED),
}
_DESCRIBING = frozenset(
    {"type", "kind", "category", "material", "gem", "gemstone", "product", "description", "desc", "title", "section"}
    | {"comment", "comments", "remark", "remarks", "note", "notes", "tags", "source", "class"}
    | {"group", "department", "collection", "segment"}
)
_OF_REPORT = frozenset({"lab", "report", "certificate", "inscription"})
# Where a stone was mined or cut, and its type by nitrogen. None of these says how it came to be.
_PLACES = re.compile(
    r"(?i)africa|angola|antwerp|arctic|argyle|australia|belgi|botswan|brazil|canad|china|congo|dubai|ghana|guinea|guyana"
    r"|india|israel|lesotho|liberia|mumbai|namibi|russi|sierra leone|surat|tanzania|united|venezuela|zimbabwe"
    r"|alrosa|de ?beers|diavik|ekati|rio tinto|\bdtc\b|\bmine\b|mixed|multiple|various|other|conflict|recycled|^none$"
    r"|kimberley|rough|responsib|ethical|^(?:ago|aus|bwa|can|ind|lso|nam|rus|sle|zaf|zwe)$"
    r"|^(?:ao|au|be|br|bw|ca|cd|cn|il|in|ls|ru|sl|us|usa|za|rsa|drc|zw)$|^(?:type )?ii?[ab]+$|^(?:loose )?diamonds?$"
)
_ORIGIN_CODES = {"N": Claim.NATURAL, "ND": Claim.NATURAL, "L": Claim.LAB_GROWN}
# A spreadsheet's error, or what may be a misspelt origin.
_SUSPECT = re.compile(r"(?i)^#|\blab|gro?wn|s[yi]nt|creat")
# Words for a check that a stone is natural, for a proof of its source, and for a check that found nothing.
_CHECKS = frozenset({"test", "tested", "testing", "screen", "screened", "screening", "check", "checked"})
_PROOFS = frozenset({"verified", "report", "certificate"})
_PASSED = re.compile(r"(?i)pass(?:ed)?|ok|clear|negative|done")
_PARCEL = "This is a pair or a parcel. List each stone at its own weight."


@dataclass(frozen=True)
class Kinds:
    lab_grown: Mask
    origin_stated: Mask
    treated: Mask
    # Some text calls the stone a fancy colour.
    fancy: Mask
    messages: RowMessages


@dataclass(frozen=True)
class KindReader:
    columns: Columns
    # The Origin and Type columns that hold countries and the like, among which a cell may yet say lab-grown.
    mixed: frozenset[int]
    # What the headers of the weight and the price say of every stone, as Lab Grown Price does.
    headed: Claim

    @classmethod
    def settle(cls, columns: Columns, sample: pl.DataFrame) -> "KindReader":
        origins = (place for place, name in columns.kinds.items() if name == "origin")
        mixed = frozenset(n for n in origins if _is_mixed(columns.headers[n], Values(sample[:, n])))
        named = {name: _names_lab_grown(columns.headers[place]) for name, place in columns.place.items()}
        # Beside another price, a Lab Grown Price is only for comparison.
        by_prices = {named[name] for name in PRICES if name in named} == {True}
        return cls(columns, mixed, Claim.LAB_GROWN if named["carat"] or by_prices else NO_CLAIM)

    def read(self, frame: pl.DataFrame, comments: Claims, above: Claims, default_origin: int | None) -> Kinds:
        """`above` is what the title and the section's heading say of each row, which its own cells may overrule."""
        said, messages = comments & ~Claim.NATURAL.value, RowMessages.none(frame.height)
        above = above | self.headed.value
        for place, name in self.columns.kinds.items():
            claims, messages = self._read_column(frame.to_series(place), place, name, messages)
            said |= claims
        for claims in self._search(frame):
            said |= claims & ~Claim.NATURAL.value
        if (quantity := self.columns.of(frame, "quantity")) is not None:
            said |= (cells.counts(quantity) > 1) * Claim.SEVERAL.value

        def where(claim: Claim, claims: Claims) -> Mask:
            return np.asarray(claims & claim.value > 0)

        natural, grown = where(Claim.NATURAL, said), where(Claim.LAB_GROWN, said)
        both = "The row says both that the stone is natural and that it is lab-grown. Correct one of them."
        messages = messages.adding_where(natural & grown, Message("invalid", "contradiction", "origin", both))
        own = natural | grown
        stated = own | where(Claim.NATURAL | Claim.LAB_GROWN, above)
        grown = np.where(own, grown, np.where(stated, where(Claim.LAB_GROWN, above), bool(default_origin)))
        said |= above
        for claim, message in (
            (
                Claim.NOT_DIAMOND,
                Message("unsupported", "not_a_diamond", None, "The file says that this is no loose, polished diamond."),
            ),
            (Claim.SEVERAL, Message("unsupported", "several_stones", "quantity", _PARCEL)),
        ):
            messages = messages.adding_where(where(claim, said), message)
        treated = where(Claim.TREATED, said) | (where(Claim.HPHT, said) & ~grown)
        return Kinds(grown, stated, treated, where(Claim.FANCY, said), messages)

    def _read_column(
        self, column: pl.Series, place: int, name: str, messages: RowMessages
    ) -> tuple[Claims, RowMessages]:
        texts, which = cells.distinct(column)
        if _reports_check(self.columns.headers[place], name):
            texts = ["" if _PASSED.fullmatch(text.strip()) or _yes_or_no(text) is not None else text for text in texts]
        readings = [_read_cell(text, name, place in self.mixed) for text in texts]
        if None in readings:
            field = "treated" if name in ("treated", "untreated") else "origin"
            faults = [
                [Message.of("invalid", fault(field, "unreadable", text))] if reading is None else []
                for text, reading in zip(texts, readings, strict=True)
            ]
            messages = messages.adding(np.arange(len(column)), which, faults)
        return np.array([reading or 0 for reading in readings], np.int64)[which], messages

    def _search(self, frame: pl.DataFrame) -> Iterator[Claims]:
        """The claims in the rest of the row, read or not."""
        for place, header in searched_columns(self.columns).items():
            column = frame.to_series(place)
            if (claims := claims_in(column, describes=describes_stone(header) or _cites_report(header))) is not None:
                yield claims
            # A yes under Moissanite says what the header says.
            if self.columns.field_at(place) is None and (claim := _claims_of_header(header)):
                texts, which = cells.distinct(column)
                # Under Parcel, a 1 may be the count.
                is_yes = [_yes_or_no(text) == 1 and not (claim == Claim.SEVERAL and text[0] == "1") for text in texts]
                yield np.array(is_yes, np.int64)[which] * claim.value


def _reports_check(header: str, name: str) -> bool:
    """A yes under CVD Tested or Origin Verified says that the stone was looked at, and not what it is."""
    words = header_words(header)
    return bool(words & _CHECKS or (name in ("origin", "natural") and words & _PROOFS))


def _names_lab_grown(header: str) -> bool:
    """A header that names both origins, as Natural/Lab Grown Price does, says nothing of one stone."""
    words = header_words(header)
    return (Claim.LAB_GROWN in claims_of(header) or "lg" in words) and not words & {"natural", "mined"}


def _claims_of_header(header: str) -> Claim:
    """A yes under Pair is left alone: in the trade's lists it marks a single stone that has a match."""
    claims = claims_of(header.strip(" ?")) & ~(Claim.FANCY | Claim.HPHT)
    return claims if "parcel" in header_words(header) else claims & ~Claim.SEVERAL


def searched_columns(columns: Columns) -> Mapping[int, str]:
    """A seller's name says nothing of one stone, and nor do this program's own messages."""
    skipped = {*columns.kinds, *columns.dismissed, columns.place.get("supplier")}
    merged = is_merged(columns.headers)
    return {
        place: header
        for place, header in enumerate(columns.headers)
        if place not in skipped and not header.startswith("quote_") and not (merged and header == "message")
    }


def describes_stone(header: str) -> bool:
    words = header_words(header)
    return bool(words & _DESCRIBING) or words in ({"diamond"}, {"stone"})


def _cites_report(header: str) -> bool:
    return bool(header_words(header) & _OF_REPORT) and not is_about_something_else(header)


def _is_mixed(header: str, values: Values) -> bool:
    neutral = values.share(_is_neutral)
    if header_words(header) & {"origin", "growth", "grown"}:
        return neutral >= 0.5
    # Beside Diamond, any other word is another gem.
    if values.share(lambda cell: re.fullmatch(r"(?i)diamonds?", cell)) >= 0.5:
        return False
    stating = values.share(lambda cell: _read_cell(cell, "origin", True))
    return stating == 0 or stating < (1 - neutral) / 2


def _is_neutral(text: str) -> bool:
    return bool(_PLACES.search(text.strip())) or grades.LAB.rank(text) is not None


def _yes_or_no(text: str) -> int | None:
    # A spreadsheet may hold a yes or a no as 1.0 or 0.0.
    return grades.YES_NO.rank(text.removesuffix(".0"))


def says_lab_grown(text: str, name: str) -> bool:
    """`name` is the field of the cell's column."""
    return Claim.LAB_GROWN in (_read_cell(text, name, True) or NO_CLAIM)


@lru_cache(5000)
def _read_cell(text: str, name: str, mixed: bool) -> Claim | None:
    """What a cell says under a header of origin or treatment. None if it can't be read, which is never the default."""
    if is_blank(text) and (mixed or not (is_doubt(text) or text.lstrip().startswith("#"))):
        return NO_CLAIM
    if name in _YES_AND_NO and (answer := _yes_or_no(text)) is not None:
        return _YES_AND_NO[name][1 - answer]
    claims = claims_of(text, describes=True)
    if name in ("treated", "untreated"):
        return _read_treatment(text, claims & ~Claim.NATURAL)
    if (origin := grades.ORIGIN.rank(text)) is not None:
        return Claim.LAB_GROWN if origin else Claim.NATURAL
    if claims & Claim.HPHT and not claims & (Claim.TREATED | Claim.NATURAL):
        claims |= Claim.LAB_GROWN
    if claims or is_denial(text):
        return claims
    if name == "origin" and text.strip().upper() in _ORIGIN_CODES:
        return _ORIGIN_CODES[text.strip().upper()]
    says_nothing = name == "origin" and (_is_neutral(text) or (mixed and not _SUSPECT.search(text)))
    return NO_CLAIM if says_nothing else None


def _read_treatment(text: str, claims: Claim) -> Claim | None:
    if text.strip().upper() == "HPHT":
        # Feeds of lab-grown stones give the way of growing in this column.
        return Claim.HPHT
    if (treated := grades.TREATED.rank(text)) is not None:
        return claims & ~Claim.HPHT | Claim.TREATED if treated else claims & Claim.LAB_GROWN
    # A column of treated colours gives the colour that the stone was made.
    if grades.COLOR.rank(text) == grades.OFF_SCALE:
        return Claim.TREATED
    return claims if claims or is_denial(text) else None
