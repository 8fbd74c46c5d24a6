"""What a title, a sheet's name or a section's heading says of the stones beneath it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from diamond_pricer.stock.rows.claims import Claim, claims_of, is_denial

_ORIGINS = Claim.NATURAL | Claim.LAB_GROWN
NOT_A_SHAPE = r"(?i)hearts?\W+(?:and )?arrows?|true hearts"
# "Rose" and "square" are too common as words.
SHAPE_NAMED = r"(?i)\b(round|princess|pear|oval|emerald|cushion|marquise|radiant|asscher|baguette|heart)(?:s?\b)"
# A key to the list's marks, as in "* = clarity enhanced", is about the marked stones only.
_LEGEND = re.compile(r"=|^\W*[*†]|^\s*[A-Z.]{1,4}\s*[:–-]\s|(?i:\b(?:marked|denotes?|indicates?|unless|except)\b)")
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
        new, claims = read_heading(text), self.claims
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
    plain = re.sub(r"(?i)\d+ ?(?:pcs|pieces|stones)\b|\btreatments?\b", " ", text).strip(" :-–()")
    claims = claims_of(plain, describes=True) & ~Claim.FANCY
    if Claim.LAB_GROWN in claims and re.search(r"(?i)(?<!not )(?<!non[- ])\b(?:natural|mined)\b", plain):
        claims |= Claim.NATURAL
    shapes = {shape.lower() for shape in re.findall(SHAPE_NAMED, re.sub(NOT_A_SHAPE, "", text))}
    # A company may be named for a shape, so one counts only among words for stock.
    others = re.sub(
        rf"{SHAPE_NAMED}|\b(?:cut|shaped?s?|brilliants?|diamonds?|stones?|stock|list|natural|lab|grown|cts?)\b",
        "",
        text,
    )
    is_shape = len(shapes) == 1 and not re.search(r"[^\W\d]{3}", others)
    return Heading(claims, min(shapes) if is_shape else None)


def read_titles(titles: Iterable[str], footnotes: Iterable[str]) -> Heading:
    """A footnote counts if it speaks of all the stones."""
    of_all = (note for note in footnotes if re.match(r"(?i)\W*(?:notes?\W+)?(?:all|these|the above|above)\b", note))
    headings = [read_heading(text) for text in (*titles, *of_all)]
    claims = Claim(0)
    for heading in headings:
        claims |= heading.claims
    shapes = {heading.shape for heading in headings if heading.shape}
    return Heading(claims, shapes.pop() if len(shapes) == 1 else None)
