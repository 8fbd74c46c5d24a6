"""What a title, a sheet's name or a section's heading says of the stones beneath it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from diamond_pricer.stock.rows.claims import Claim, claims_of, is_denial
from diamond_pricer.stones.grades import SHAPE

_ORIGINS = Claim.NATURAL | Claim.LAB_GROWN
# "Rose" and "square" are too common as words.
SHAPE_NAMED = r"(?i)\b(round|princess|pear|oval|emerald|cushion|marquise|radiant|asscher|baguette|heart)(?:s?\b)"
# A key to the list's marks, as in "* = clarity enhanced", is about the marked stones only.
_LEGEND = re.compile(
    r"(?i)^\s*\S{1,4}\s*(?<!=)=(?!=)|^\s*[*†]+[^*†]+$|\b(?:marked|denotes?|indicates?|unless|except)\b"
)
_STOCK_WORDS = (
    r"\b(?:cut|shaped?s?|brilliants?|diamonds?|stones?|stock|list|inventory|prices?|loose|certified|natural|lab|grown"
    r"|cts?|gia|igi|hrd|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t?ember|ober)?)\b"
)
# The codes that could be nothing else as the name of a sheet or a section.
_SHAPE_CODES = ("RD", "RBC", "OV", "MQ", "PS", "EM", "CU", "RAD")
_FANCY_COLORS = r"\bfancy\W*(?:colou?r(?:ed|s)?|yellows?|pinks?|blues?|browns?)\b"
_FANCY_SHAPES = r"\bfancy\W*(?:shape|cut)[sd]?\b"
_OF_ALL_STONES = (
    r"(?i)\W*(?:(?:(?:please )?notes?(?: that)?|n\.?b|remarks?)\W+)?"
    r"(?:the )?(?:all|these|above|(?:stones|diamonds) are)\b"
)
_LONGEST = 500


@dataclass(frozen=True)
class Heading:
    # Both origins at once mean that the list mixes them.
    claims: Claim = Claim(0)  # noqa: RUF009
    shape: str | None = None

    @property
    def mixes_origins(self) -> bool:
        return _ORIGINS in self.claims

    @property
    def definite_claims(self) -> Claim:
        return self.claims & ~_ORIGINS if self.mixes_origins else self.claims

    def followed_by(self, text: str) -> "Heading":
        """A heading changes only what it speaks of: the ovals under LAB GROWN are still lab-grown."""
        new, claims = read_section_heading(text), self.claims
        if new.claims & _ORIGINS:
            claims = Claim(0)
        elif new.claims or ends_section(text):
            claims &= _ORIGINS
        return Heading(claims | new.claims, new.shape or self.shape)


def ends_section(text: str) -> bool:
    return bool(re.search(r"(?i)\b(?:singles?|untreated)\b", text)) or is_denial(text)


def read_heading(text: str) -> Heading:
    if len(text) > _LONGEST or _LEGEND.search(text):
        return Heading()
    # "120 stones" counts the list, and Treatment may head a group of columns.
    plain = re.sub(r"(?i)\d+ ?(?:pcs?|pieces|stones)\b|\btreatments?\b|^(?:type|origin|category):", " ", text)
    claims = claims_of(plain.strip(" :-–()[]*=~#<>"), describes=True) & ~Claim.FANCY
    if Claim.LAB_GROWN in claims and re.search(r"(?i)(?<!not )(?<!non[- ])\b(?:natural|mined)\b", plain):
        claims |= Claim.NATURAL
    if _names_only(_FANCY_COLORS, text):
        claims |= Claim.FANCY
    if _names_only(_FANCY_SHAPES, text):
        # This is no shape, so a stone that names none of its own is refused, and not taken for a round.
        return Heading(claims, "fancy shapes")
    if text.strip().upper() in _SHAPE_CODES:
        return Heading(claims, SHAPE.name(SHAPE.rank(text) or 0))
    shapes = {shape.lower() for shape in re.findall(SHAPE_NAMED, text)}
    return Heading(claims, shapes.pop() if len(shapes) == 1 and _names_only(SHAPE_NAMED, text) else None)


def read_section_heading(text: str) -> Heading:
    """A title that starts with Natural may be a company's name, but a heading among the stones is not."""
    heading = read_heading(text)
    if re.match(r"(?i)\W*(?:natural|(?:earth\W?)?mined)\b", text):
        return Heading(heading.claims | Claim.NATURAL, heading.shape)
    return heading


def read_legend(notes: Iterable[str]) -> Claim:
    """What a star in a row says of its stone, by a note such as "* = clarity enhanced"."""
    claims = Claim(0)
    for note in notes:
        if re.match(r"\s*\*[^*]+$|.*\bmarked\b.*\*", note[:_LONGEST]):
            claims |= claims_of(note.strip(" *=:"), describes=True)
    return claims & ~Claim.NATURAL


def _names_only(pattern: str, text: str) -> bool:
    """A company may be named for a shape or a colour, so one counts only among words for stock."""
    rest, found = re.subn(pattern, "", text, flags=re.IGNORECASE)
    return found > 0 and not re.search(r"[^\W\d]{3}", re.sub(_STOCK_WORDS, "", rest, flags=re.IGNORECASE))


def read_titles(titles: Iterable[str], footnotes: Sequence[str]) -> Heading:
    """A footnote counts if it speaks of all the stones. Any other that speaks of lab-grown ones raises a doubt."""
    headings = [read_heading(title) for title in titles]
    for note in footnotes:
        if re.match(_OF_ALL_STONES, note):
            headings.append(read_heading(note.strip(" *†")))
    claims = Claim(0)
    for heading in headings:
        claims |= heading.claims
    if not claims & _ORIGINS and any(Claim.LAB_GROWN in claims_of(note) for note in footnotes):
        claims |= _ORIGINS
    shapes = {heading.shape for heading in headings if heading.shape}
    return Heading(claims, shapes.pop() if len(shapes) == 1 else None)
