"""What free text says that a stone is: a comment, a report number, a heading or a title."""

import re
from enum import IntFlag, auto
from functools import lru_cache
from unicodedata import normalize

import numpy as np
import polars as pl
from numpy.typing import NDArray

from diamond_pricer.stock.rows import cells

Claims = NDArray[np.int64]


class Claim(IntFlag):
    NATURAL = auto()
    LAB_GROWN = auto()
    TREATED = auto()
    # A way to grow a diamond, and a way to treat a natural one.
    HPHT = auto()
    NOT_DIAMOND = auto()
    SEVERAL = auto()
    FANCY = auto()


# The patterns are for text in lower case, with one space between words.
_LAB_GROWN = (
    r"\blab(?:oratory)?\.?\s*(?:gro?wn|growth|created|made|diamonds?|cultured)\b|\bman ?made\b|\b(?:lgdr?|cvd)\d*\b"
    r"|\b(?:created|cultured|cultivated|manufactured|engineered|artificial) diamonds?\b"
    r"|\bhpht (?:grown|growth)\b|\bas grown\b|chemical vapou?r|\bdiamond foundry\b"
    r"|\bs[yi]nth?[eé]ti[ckqs][a-zé]*|\bde (?:synth[eè]se|culture|laboratoire|laboratorio)\b"
    r"|\b(?:cread|creat|cultivad|coltivat)[oa]s? [ei]n laboratorio\b"
    r"|\bdiamant[ei]s? c[ou]ltiva[a-z]*|\bkweekdiamant[a-z]*"
    r"|\b(?:grown|created|made) in (?:a |the )?lab|\blabor(?:atorium)? ?(?:diamant|gez)[a-zéü]*|\bim labor\b"
    r"|培育|合成|人造|实验室钻|ラボグロウン|랩그로운|синтетич|выращен|лабораторн\w+ (?:брилл|алмаз)"
    r"|לאב גרואון|יהלומי? מעבדה"
)
_TREATED = (
    r"\btreated\b|\btreatments?\b|\b(?:clarity|colou?r|laser|hpht) enh[a-zé]*|\benhanc(?:ed|ements?)\b"
    r"|\b(?:laser ?)?drill[a-zé]*|\bldh\b|\b(?:fracture|glass|feather|crack) ?fill[a-zé]*|^filled$|\birradiat[a-zé]*"
    r"|\bcoat(?:ed|ing)\b|\bannealed\b|\bhpht process[a-zé]*|\b(?:clarity|colou?r) improved\b|\blaser holes?\b"
    r"|\bfilled (?:feather|fracture|crack)s?\b|\bfiller\b"
    r"|\byehuda\b|\bbellataire\b|\bge pol\b|\bc\.e\.|\bbehandelt\b|\btraité|\bpercé au laser\b|\btratt?a[dt][oa]\b"
)
_HPHT = r"\bhpht\b|\bhthp\b|\bhigh pressure,? high temperature\b"
_NOT_DIAMOND = r"\bmoi?ss?anite[a-zé]*|\bzircon[a-zé]*|\bsimulants?\b|\bsimulated\b|\bimitations?\b|莫桑"
_SEVERAL = (
    r"\bparcel of\b|^(?:\w+ )?parcels?$|\bmel[eé]e\b|\bpair of\b"
    r"|^(?:a |matched |matching )?pairs?$|\bsold as a pair\b"
    r"|\b(?:[2-9]|[1-9]\d+|two|three|four) ?(?:pcs|pieces|stones)\b"
    r"|\b(?:set|lot|layout) of (?:[2-9]|[1-9]\d+)\b(?![.,]\d)"
    r"|\b(?:price|weight) (?:for|of) (?:the )?pair\b|\bper pair\b|\bpair (?:total|weight)\b|^[2-9] ?pc$"
    r"|(?:^| )[2-9] ?x ?[\d.]+ ?cts?\b"
)
_FANCY = (
    r"\bfancy (?:(?:light|intense|vivid|deep|dark) )?"
    r"(?:yellow|pink|blue|green|brown|orang|purpl|violet|gr[ae]y|red\b|black|white)"
)
_NOT_NATURAL = r"\b(?:not|non) (?:a )?(?:natural|mined)(?: diamond| stone)?(?:$|[,.;])"
_PATTERNS = {
    # The report number of a lab-grown stone starts with LG.
    Claim.LAB_GROWN: rf"{_LAB_GROWN}|\blg ?\d{{7,}}|{_NOT_NATURAL}",
    Claim.TREATED: _TREATED,
    Claim.HPHT: _HPHT,
    Claim.NOT_DIAMOND: _NOT_DIAMOND + r"|\bnot (?:a )?(?:real )?diamond\b",
    Claim.SEVERAL: _SEVERAL,
    Claim.FANCY: _FANCY,
}
_JEWEL = r"(?:ring|earring|stud|pendant|necklace|bracelet)s?"
_KIND_OF_JEWEL = r"(?:(?:diamond|engagement|wedding|solitaire|halo|stud|tennis) )*"
# Elsewhere these are too short to trust: LG is also light green, and CZ a country.
_IN_DESCRIPTIONS = {
    Claim.LAB_GROWN: r"^(?:l[./]?g\.?(?:d\.?)?|lab|labo|labor|laboratorio|grown)$|\b(?:igi|gia|gcal|hrd)\W?lg\b"
    r"|(?:\blg\W?|^lab )(?:\d{4}|[\d.]+ ?ct|diamond|stone|stock|list|inventory)"
    # The last step of a shop's category.
    r"|> ?(?:lab|lg)$",
    # KM is a way of drilling.
    Claim.TREATED: r"\bce(?:$|[,;)])|^(?:km|ld|lasered)$",
    Claim.NOT_DIAMOND: r"\bcz\b|^(?:\w+ )?(?:sapphire|ruby|topaz|spinel|quartz|morganite|glass|gemstone)s?$"
    r"|^(?:rough|uncut|raw) diamond"
    rf"|^{_KIND_OF_JEWEL}{_JEWEL}$"
    rf"|\b(?:\d\d ?kt?|gold|platinum) (?:(?:white|yellow|rose|gold) )*{_KIND_OF_JEWEL}{_JEWEL}\b"
    rf"|\b{_JEWEL} in (?:\d\d ?kt?|platinum)\b",
}
# Natural is also the name of an inclusion, so it counts only where nothing else is said.
_LONGEST_HEADING = 200
# So few different texts are read sooner than the stems are compiled.
_FEW = 30
_STOCK_WORDS = (
    r"(?:diamonds?|stones?|stock|list|inventory|loose|certified|white|untreated|all|are|only|and|gia|igi|hrd)"
)
_NATURAL = rf"^(?:{_STOCK_WORDS}\W+)*(?:naturals?|naturel|(?:earth )?mined|天然)(?:\W+(?:{_STOCK_WORDS}|\d+))*\W*$"

_TERM = rf"(?:{_LAB_GROWN}|{_TREATED}|{_HPHT}|{_NOT_DIAMOND}|\bfill(?:ed|ing)\b|\b(?:ce|lg|cz|heat|heated)\b)"
_TERMS = rf"{_TERM}(?: {_TERM}){{0,2}}"
_LIST = rf"{_TERMS}(?:(?:, {_TERMS}){{0,4}},? ?(?:or|nor|/) ?(?:(?:clarity|colou?r) )?{_TERM}){{0,3}}"
_BETWEEN = (
    r"(?:(?:an?|any|been|be|known|detect\w+|indications?|evidence|signs?|traces?|of|clarity|colou?r|laser|or|other"
    r"|post|growth|artificial[a-zé]*|sell|stock|carry|contains?|includes?|deal|in|undergone|subjected|to) ){0,6}"
)
_NEGATION = (
    r"(?:\b(?:no|not|non|un|nicht|pas|não|never|neither|without|zero|free (?:of|from)|(?:tested|screened) for)|n['’]t)"
)
_ENDS = r" ?(?:$|[,.;|)\n])"
# Where the words stand without saying so of this stone.
_DENIED = "|".join(
    (
        rf"{_NEGATION} (?:[a-z]+ ?(?:or|nor|/) ?)?{_BETWEEN}{_LIST}",
        rf"{_LIST} ?[:=?]? ?(?:no|n|none|false|0|nil|n/a|free|negative|tested|screened|no(?:t|ne) detected){_ENDS}",
        rf"\bpassed {_LIST} (?:screen|test)\w*",
        rf"\b(?:also|available) (?:available )?(?:in|as) {_LIST}",
        rf"{_LIST}(?: \w+)? (?:also available|(?:available )?on request|alternatives?|equivalents?)",
        rf"\b(?:ask (?:us )?(?:about|for)|also (?:buy|sell|stock|carry|offer|supply)) (?:our )?{_LIST}",
        # Reports say this of most lab-grown stones.
        r"\bpost growth treatments?\b",
        r"\benhanced (?:brilliance|sparkle|fire|light|video|image|photo|media|listing)|非(?:培育|合成|人造)",
    )
)
# Of a link, only the plain words of its path count. Its host and its random letters say nothing of one stone.
_LINK = r"(?i)(?:https?://|www\.)[^/\s]*(?:\S*?(lab.?grown|lab.?created|lab.diamond|moissanite|\blg\d{7,}))?\S*"
_GAP = r"[ \t\xa0\u200b_\-–—]"

# Every match of `_PATTERNS` holds one of these, however it was typed. polars finds them quickly.
_STEMS = (
    r"(?is)lab.{0,12}(?:gro?w|made|diam|gez)|laborato|i[mn].{1,5}lab|man.{0,3}made|created|c[ou]lt[iu]"
    r"|manufactured|engineered|artificial|foundry|kweek|实验室|랩그로운|лабораторн"
    r"|grow[nt]|lgd|cvd|lg.{0,3}\d{7}|vapou?r|s[yi]nt|no[tn].{1,12}(?:natural|mined|diamond)"
    r"|培育|合成|人造|ラボ|синтет|выращен|לאב|מעבדה"
    r"|treat|enh|drill|ldh|fill|irradiat|coat|anneal|yehuda|bellataire|ge.pol|c\.e\.|behandelt|traité|hpht|hthp"
    r"|improved|laser.{0,3}hole|percé|tratt?a[dt]|x.{1,8}ct|layout"
    r"|pressure|anite|zircon|simula|imitation|莫桑|parcel|mel[eé]e|pair|pc|(?:set|lot).{1,3}of|pieces|stones|fancy"
    # Full-width letters.
    r"|[\uff21-\uff5a]"
)
_STEMS_IN_DESCRIPTIONS = "|".join([_STEMS, *_IN_DESCRIPTIONS.values()])


@lru_cache(20_000)
def claims_of(text: str, describes: bool = False) -> Claim:
    """`describes` is for text that is there to say what the stone is, such as a Type column's or a title."""
    said = _plain(text)
    patterns = [*_PATTERNS.items(), *(_IN_DESCRIPTIONS.items() if describes else ())]
    if any(re.search(pattern, said) for _, pattern in patterns):
        said = re.sub(_DENIED, ";", said)
    found = {claim for claim, pattern in patterns if re.search(pattern, said)}
    if describes and len(said) < _LONGEST_HEADING and re.match(_NATURAL, said):
        found.add(Claim.NATURAL)
    return Claim(sum(found))


def is_denial(text: str) -> bool:
    """Whether the text only says what the stone is not, as "no indication of treatment" does."""
    return bool(re.search(_DENIED, _plain(text))) and not claims_of(text)


def claims_in(column: pl.Series, *, describes: bool = False) -> Claims | None:
    """The claims of each cell, as bits, or None if no cell makes one."""
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        return None
    text = cells.as_text(column)
    suspects = cells.different_words(text)
    alike = suspects
    if len(suspects) > _FEW:
        stems = _STEMS_IN_DESCRIPTIONS if describes else _STEMS
        suspects = suspects.filter(suspects.str.strip_chars().str.contains(stems))
        # With links and digits made alike, a column of report numbers or descriptions has few different texts.
        alike = suspects.str.replace_all(_LINK, " $1 ").str.replace_all("[0-9]{7,}", "0000000")
        alike = alike.str.replace_all(r"[0-9]*\.[0-9]+", "0.0")
    found = {cell: claims.value for cell in alike.unique() if (claims := claims_of(cell, describes))}
    if not found:
        return None
    return text.replace_strict(suspects, alike.replace_strict(found, default=0), default=0).fill_null(0).to_numpy()


def _plain(text: str) -> str:
    unlinked = re.sub(_LINK, r" \1 ", normalize("NFKC", text))
    return re.sub(f"{_GAP}+|(?<=[a-z]{{2}})(?=[A-Z][a-z])", " ", unlinked).lower().strip()
