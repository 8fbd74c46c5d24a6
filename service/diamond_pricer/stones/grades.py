"""The trade's grades and the ways it spells them.

A grade's rank is its place in the scale. Stored models depend on ranks, so a scale only grows at its end.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping

# Fancy colours and enhanced clarities are real, but have no place among the ordinary grades.
OFF_SCALE = -1

# Price per carat steps up as a stone reaches each of these weights.
KEY_WEIGHTS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.3, 1.5, 1.7, 2, 2.5, 3, 4, 5, 7, 10)

_RANGE = re.compile(r"\s*(?:[-–/]|\bTO\b)\s*")


def _key(text: str) -> str:
    return re.sub(r"[\s.+\-–_/&'’()]", "", text.upper())


class Scale:
    """Named values. An ordered scale runs from worst to best, and reads a range as its worse end."""

    def __init__(
        self,
        spellings: Mapping[str, str],
        *,
        ordered: bool = False,
        otherwise: Callable[[str], str | None] = lambda key: None,
        off_scale: str | None = None,
    ) -> None:
        self.names = tuple(spellings)
        self.ordered = ordered
        self.off_scale = off_scale
        self._otherwise = otherwise
        self._ranks = {
            _key(spelling): rank
            for rank, (name, others) in enumerate(spellings.items())
            for spelling in (name, *filter(None, others.split(",")))
        }
        if off_scale:
            self._ranks[_key(off_scale)] = OFF_SCALE
        self.spellings = dict(spellings)

    def rank(self, text: str) -> int | None:
        """The rank of a grade however it is spelt, or None if it isn't one."""
        # East Asian keyboards type full-width letters.
        text = unicodedata.normalize("NFKC", text)
        whole = self._single(text)
        if whole is not None or not self.ordered:
            return whole
        ends = [self._single(end) for end in _RANGE.split(text.upper().strip(" +-"))]
        known = [end for end in ends if end is not None]
        return min(known) if len(ends) == len(known) == 2 else None

    def name(self, rank: float) -> str:
        return self.off_scale if rank == OFF_SCALE and self.off_scale else self.names[int(rank)]

    def _single(self, text: str) -> int | None:
        key = _key(text)
        if key in self._ranks:
            return self._ranks[key]
        meant = self._otherwise(text.upper().strip())
        return None if meant is None else self._ranks.get(_key(meant))


_FANCY = re.compile(
    r"FANCY|YELLOW|PINK|BLUE|GREEN|BROWN|ORANG|PURPL|VIOLET|GR[AE]Y|BLACK|\bRED\b|CHAMPAGNE|COGNAC|CHAMELEON"
    r"|^F(L|I|V|D|DP|DK)?(B|G|O|BR|GR)?(Y|P|PK|B|BL|BN|BR|O|OR|GN|GR|C)$|^F[LIV]G$"
)


def _other_color(text: str) -> str | None:
    if _FANCY.search(text):
        return "Fancy"
    # GH and DEF are ranges with the dash left out. FG may also be fancy green, so it is not guessed.
    return text[-1] if text != "FG" and 1 < len(text) < 4 and text in "DEFGHIJKLMNOPQRSTUVWXYZ" else None


def _other_clarity(text: str) -> str | None:
    if re.search(r"\*|(?<![A-Z])C\.?E\b|ENHANCED|DRILL|FILLED", text):
        return "Enhanced"
    short_range = re.fullmatch(r"(VVS|VS|SI|I) ?[12] ?[-/] ?([23])", text)
    return short_range[1] + short_range[2] if short_range else None


def _without_glow_color(text: str) -> str:
    return re.sub(r"[\s,-]*(BLUE|BL|B|YELLOW|YL|Y|WHITE|WH|GREEN|ORANGE)$", "", text)


def _lab_by_prefix(text: str) -> str | None:
    lab = re.match(r"EGL|GIA|IGI|HRD|AGS|GCAL|GSI", text)
    return lab[0] if lab else None


def _without_cutting_style(text: str) -> str:
    return re.sub(r"\b(MODIFIED|MOD|BRILLIANT|BRILL|CUT|SHAPED?|STEP|MIXED|ELONGATED|LONG)\b", "", text)


def _any_treatment(text: str) -> str | None:
    treatments = r"ENHANC|DRILL|LASER|FILL|IRRADIAT|HPHT|COAT|ANNEAL|^(CE|C\.E\.?|LD|FF|KM|IRR)$"
    return "true" if re.search(treatments, text) and not re.match(r"(NO|NOT|NON)\b|UN", text) else None


COLOR = Scale(dict.fromkeys("ZYXWVUTSRQPONMLKJIHGFED", ""), ordered=True, otherwise=_other_color, off_scale="Fancy")
CLARITY = Scale(
    {
        "I3": "P3,PK3",
        "I2": "P2,PK2",
        "I1": "P1,PK1",
        "SI3": "",
        "SI2": "SI",
        "SI1": "",
        "VS2": "VS",
        "VS1": "",
        "VVS2": "VVS",
        "VVS1": "",
        "IF": "LC,Loupe Clean,Internally Flawless",
        "FL": "Flawless",
    },
    ordered=True,
    otherwise=_other_clarity,
    off_scale="Enhanced",
)
MAKE = Scale(
    {
        "Poor": "P,PR,PO",
        "Fair": "F,FR,FA,FG",
        "Good": "G,GD",
        "Very Good": "VG,V Good,VGD",
        "Premium": "PREM",
        "Excellent": "EX,EXC,X,EXL,3EX",
        "Ideal": "ID,I,IDL",
        "Super Ideal": "Signature Ideal,Astor Ideal,Astor,Hearts & Arrows,Hearts and Arrows,H&A,True Hearts",
    },
    ordered=True,
)
FLUORESCENCE = Scale(
    {
        "None": "N,NON,NN,NO,NIL,Negligible",
        "Faint": "F,FNT,FA,FT,SL,SLT,Slight,VSL,VSLT,Very Slight",
        "Medium": "M,MED,MD",
        "Strong": "S,ST,STG,STR",
        "Very Strong": "VS,VST,VSTG,V Strong",
    },
    otherwise=_without_glow_color,
)
SHAPE = Scale(
    {
        "round": "B,BR,RB,RD,RBC,RND,Brilliant,Brilliant Cut",
        "princess": "PR,PRN,PRIN,PC,Square Modified Brilliant",
        "pear": "P,PS,PE,PB,PMB",
        "oval": "OV,OB,OMB",
        "emerald": "EM,EC",
        "cushion": "CU,CUS,CUSH,CB,CMB,Square Cushion",
        "marquise": "MQ,MB,MAR",
        "heart": "HS,HT,HB,HRT",
        "radiant": "R,RA,RAD,RN,Square Radiant,Sq Radiant",
        "asscher": "AS,AC,ASH,Sq Emerald,Square Emerald,SQE,SEM",
        "baguette": "BAG,BG,Tapered Baguette",
        "trillion": "TR,TRI,Trilliant,Triangle,Triangular",
        "trapezoid": "TZ,TRAP,Trapeze",
        "old miner": "OM,Old Mine",
        "old european": "OE,OEC,European",
        "rose": "RS",
        "half moon": "HM",
        "kite": "KT",
        "shield": "SH",
        "hexagon": "HEX,Hexagonal",
        "octagon": "OCT,Octagonal",
        "lozenge": "LOZ",
        "briolette": "BRIO",
        "square": "SQ,Carre",
    },
    otherwise=_without_cutting_style,
)
ORIGIN = Scale(
    {
        "natural": "Mined,NAT,Earth Mined,Earth Grown,Natural Diamond",
        "lab-grown": "Lab,LG,LGD,CVD,HPHT,Lab Created,Laboratory Grown,Man Made,Synthetic,Lab Grown Diamond",
    }
)
LAB = Scale(
    {
        "GIA": "",
        "IGI": "",
        "HRD": "",
        "AGS": "AGSL",
        "GCAL": "",
        "EGL": "",
        "GSI": "",
        "None": "No Cert,NC,Non Cert,Uncertified",
        "Other": "In House,Own",
    },
    otherwise=_lab_by_prefix,
)
YES_NO = Scale({"false": "No,N,0", "true": "Yes,Y,1"})
TREATED = Scale(
    {"false": "No,N,0,None,Untreated,Natural,No Treatment,Not Treated,As Grown", "true": "Yes,Y,1,Treated"},
    otherwise=_any_treatment,
)
