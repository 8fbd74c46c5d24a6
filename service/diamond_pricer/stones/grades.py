"""The trade's grades and the ways it spells them.

A grade's rank is its place in the scale. Stored models know grades by name, so a name never changes.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping

from diamond_pricer.stones import fancy

# Fancy colours and enhanced clarities are real, but have no place among the ordinary grades.
OFF_SCALE = -1

# Price per carat steps up as a stone reaches each of these weights.
KEY_WEIGHTS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.3, 1.5, 1.7, 2, 2.5, 3, 4, 5, 7, 10)

_RANGE = re.compile(r"\s*(?:[-–/]|\bTO\b)\s*")
# Reports add the tint to a low letter, as in "K, Faint Brown" and "U to V Range, Light Brown". It is no fancy colour.
_LETTER_WITH_TINT = re.compile(
    r"(?:([KLMN])|[N-Z]\s*(?:-|TO)\s*([N-Z]))(?: RANGE)?(?:\W+(?:FAINT|(?:VERY )?LIGHT) (?:BROWN|YELLOW|GR[AE]Y)\)?)?"
    # Dealers add it to any letter.
    r"|([D-Z])\W+[A-Z ]+ (?:TINGE|TINT|SHADE|NUANCE)\W*|([EHJK])\W+(?:BROWN|GREEN|GR[AE]Y|YELLOW)(?:ISH)?\W*"
)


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
        broader: Mapping[str, str] | None = None,
    ) -> None:
        """`broader` says what a value counts as in a model that was made before the scale had it."""
        self.broader = broader or {}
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


def _other_color(text: str) -> str | None:
    if graded := _LETTER_WITH_TINT.fullmatch(text):
        return next(filter(None, graded.groups()))
    # The letter may be a grade, or stand for deep, greenish or medium.
    if re.fullmatch(r"[DGM]\W+[A-Z]+", text):
        return None
    if text == "*" or fancy.is_fancy(text):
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
    if re.match(r"EGL\W*(U\.?S|NY|LA\b|NEW YORK|LOS ANGELES|CANADA)", text):
        return "EGL USA"
    lab = re.match(r"EGL|GIA|IGI|HRD|AGS|GCAL|GSI", text)
    return lab[0] if lab else None


def _without_cutting_style(text: str) -> str:
    styles = r"MODIFIED|MOD|BRILLIANT|BRILL|CUT|SHAPED?|STEP|MIXED|ELONGATED|LONG|RECTANGULAR|DIAMONDS?"
    words = re.sub(rf"\b({styles})\b|\(\w{{1,4}}\)", "", text.replace("_", " "))
    # Only these two keep their names when they are square.
    if found := re.fullmatch(r"\W*(?:SQ|SQUARE|L)?\W*(CUSHION|RADIANT)\W*(?:SQ|SQUARE|B)?\W*", words):
        return found[1]
    return re.sub(r"(?<=\w{4})S\b(?<!SS)", "", words)


def _without_lab_name(text: str) -> str:
    return re.sub(r"\b(DIAMONDS?|GIA|IGI|HRD|GCAL)\b", "", text)


def _any_treatment(text: str) -> str | None:
    treatments = r"ENHANC|DRILL|LASER|FILL|IRRADIAT|HPHT|COAT|ANNEAL|^(CE|C\.E\.?|LD|FF|KM|IRR)$"
    return "true" if re.search(treatments, text) and not re.match(r"(NO|NOT|NON)\b|UN", text) else None


# The old names that European lists still use. One that spans two letters counts as the worse.
_COLOR_NAMES = {"I": "Top Crystal", "H": "Wesselton", "G": "Top Wesselton", "E": "River"}
COLOR = Scale(
    dict.fromkeys("ZYXWVUTSRQPONMLKJIHGFED", "") | _COLOR_NAMES, ordered=True, otherwise=_other_color, off_scale="Fancy"
)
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
        "IF": "LC,Loupe Clean,Lupenrein,Internally Flawless",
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
        "Good": "G,GD,Bon,Bonne,Gut,Buena",
        "Very Good": "V,VG,V Good,VGD,VGEX,Très Bon,Très Bonne,Sehr Gut,Muy Buena",
        "Premium": "PREM",
        "Excellent": "EX,EXC,X,EXL,EXCL,3EX,3X,Triple Excellent,Excellente,Exzellent,Excelente",
        "Ideal": "ID,I,IDL,Ideal Cut",
        "Super Ideal": "Signature Ideal,Astor Ideal,Astor,Hearts & Arrows,Hearts and Arrows,H&A,True Hearts"
        ",Ideal+Hearts",
    },
    ordered=True,
)
FLUORESCENCE = Scale(
    {
        "None": "N,NON,NN,NO,NIL,Inert,Negligible,Aucune,Nulle,Keine,Ninguna,无",
        "Faint": "F,FNT,FA,FT,SL,SLT,Slight,VSL,VSLT,Very Slight",
        "Medium": "M,MED,MD",
        "Strong": "S,ST,STG,STR",
        "Very Strong": "VS,VST,VSTG,V Strong",
    },
    otherwise=_without_glow_color,
)
SHAPE = Scale(
    {
        "round": "B,BR,RB,RD,RBC,RND,RBR,ROU,Brilliant,Brilliant Cut,Brillant,Brillante,Rond,Rund,Redondo,Rotondo,עגול"
        ",圆形,圓形,Briljant,Brilhante,Круг,Круглый,ラウンド",
        "princess": "PR,PRN,PRI,PRIN,PRNC,PN,PC,SMB,MDSQB,Square Modified Brilliant,Princesse,Princesa,公主方,Prinses"
        ",Prinzess,Принцесса,プリンセス,פרינסס",
        "pear": "P,PS,PSH,PE,PB,PMB,Teardrop,Poire,Pera,Tropfen,梨形,水滴,Peer,Goccia,Birne,Груша,ペアシェイプ,טיפה",
        "oval": "O,OV,OVL,OB,OMB,Ovale,椭圆,椭圆形,Ovaal,Ovalado,Овал,オーバル,אובל",
        "emerald": "E,EM,EMR,EME,EMD,EC,Émeraude,Esmeralda,Smaragd,祖母绿,Smeraldo,Изумруд,エメラルド,אמרלד",
        "cushion": "C,CU,CUS,CUSH,CSH,CB,CMB,CUX,CX,CRC,CSC,RCRMB,RCSB,SCMB,SCX,Coussin,垫形,Kissen,Cuscino,Cojín"
        ",Кушон,クッション,קושן",
        "marquise": "M,MQ,MQB,MB,MAR,MRQ,MARQ,Marquis,Navette,马眼,Markies,Marquesa,Маркиз,マーキス,מרקיזה",
        "heart": "H,HS,HT,HB,HRT,MHRC,Coeur,Cœur,Herz,Corazón,心形,Hart,Cuore,Сердце,ハート,לב",
        "radiant": "R,RA,RAD,RN,RC,RDN,CRB,RCRB,CCRMB,CCSMB,雷迪恩,Cut-Cornered Rectangular Modified Brilliant"
        ",Cut-Cornered Square Modified Brilliant,Cut-Cornered Rectangular Brilliant,Cut-Cornered Square Brilliant"
        ",Radiante,Радиант,ラディアント,רדיאנט",
        "asscher": "A,AS,AC,ASH,Asher,Ascher,CSS,CSSC,Sq Emerald,Square Emerald,SQE,SQEM,SEM,SX"
        ",Cut-Cornered Square Step Cut,Ашер",
        "baguette": "BAG,BG,TBAG,Tapered Baguette",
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
        "natural": "Mined,NAT,Earth Mined,Earth Grown,Natural Diamond,Naturel,Naturale,Natürlich,天然",
        "lab-grown": "Lab,LG,LGD,CVD,HPHT,Lab Created,Laboratory Grown,Man Made,Synthetic,Lab Grown Diamond",
    },
    otherwise=_without_lab_name,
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
        "EGL USA": "",
    },
    otherwise=_lab_by_prefix,
    broader={"EGL USA": "EGL"},
)
YES_NO = Scale({"false": "No,N,0,F,Non,Nein,否", "true": "Yes,Y,1,T,✓,✔,Oui,Ja,是"})
TREATED = Scale(
    {
        "false": "No,N,0,None,Untreated,Natural,No Treatment,Not Treated,As Grown,Nil,None Known,None Detected"
        ",None Indicated,No Indication,No Indications,NN,NT,Unenhanced,Natural Color,Not Applicable",
        "true": "Yes,Y,1,Treated",
    },
    otherwise=_any_treatment,
)
FANCY_COLOR = Scale(dict.fromkeys(fancy.COLORS, ""), otherwise=fancy.color_in, off_scale="Fancy")
FANCY_INTENSITY = Scale(
    {
        "Faint": "FNT",
        "Very Light": "VL",
        "Light": "L,LT",
        "Fancy Light": "FL,FCL",
        "Fancy": "FC",
        "Fancy Intense": "FI,I",
        "Fancy Vivid": "FV,V",
        "Fancy Deep": "FDP,D",
        "Fancy Dark": "FDK,FCD",
    },
    otherwise=fancy.intensity_in,
)
SHADE = Scale(
    {
        "None": "N,No,NON,NN,NIL,False,White,WH,WHT,No Shade,No Tinge,No BGM",
        "Brown": "B,BR,BRN,Brownish,LB,VLB,B1,B2,B3",
        "Green": "GR,GRN,Greenish,LGR",
        "Gray": "Grey,GY,GRY,Grayish,Greyish",
        "Yellow": "YL,YLW,Yellowish",
        "Blue": "BL,Bluish,Blue Nuance",
        "Pink": "PK,Pinkish",
        "Mixed": "Mix,MT,Mix Tinge,Mixed Tinge,Other,Yes,True",
    },
    otherwise=lambda text: re.sub(r"\b(VERY|FAINT|LIGHT|SLIGHT|MEDIUM|STRONG|DARK|TINGE|TINT|SHADE)\b", "", text),
)
MILKY = Scale(
    {
        "Yes": "Y,1,True,Milky,M2,M3,Medium,Heavy,Medium Milky,Heavy Milky",
        "Light": "M1,ML1,LM,Slight,Light Milky,Slightly Milky",
        "No": "N,0,False,None,NON,NIL,M0,NM,No Milky,Not Milky,No BGM",
    },
    ordered=True,
)
EYE_CLEAN = Scale(
    {"No": "N,0,False,E2,E3,Not Eye Clean", "Borderline": "BL,E1", "Yes": "Y,1,True,E0,EC,Eye Clean,100%"},
    ordered=True,
)


def unlisted_lab(text: str) -> str | None:
    """Any name can be a lab's. A report number, a yes or a no, and word of the stone's origin can't."""
    is_name = re.fullmatch(r"[^\W\d][^\d]{1,59}", text.strip()) and not re.search(r"(?i)grown|created|://", text)
    return "Other" if is_name and ORIGIN.rank(text) is None and YES_NO.rank(text) is None else None
