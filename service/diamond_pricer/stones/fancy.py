"""Fancy colours as reports and dealers write them: an intensity, perhaps a modifier, and a hue."""

import re

# Each hue with its adjective, which modifies another hue.
MODIFIERS = {
    "Yellow": "Yellowish",
    "Pink": "Pinkish",
    "Brown": "Brownish",
    "Green": "Greenish",
    "Orange": "Orangy",
    "Purple": "Purplish",
    "Gray": "Grayish",
    "Blue": "Bluish",
    "Violet": "Violetish",
    "Red": "Reddish",
}
HUES = (*MODIFIERS, "Black", "Chameleon")
# Every colour's name, with its hue and the hue that modifies it.
COLORS: dict[str, tuple[str, str | None]] = {hue: (hue, None) for hue in HUES} | {
    f"{adjective} {hue}": (hue, modifier)
    for hue in MODIFIERS
    for modifier, adjective in MODIFIERS.items()
    if modifier != hue
}

_HUE_WORDS = {
    "Yellow": "YELLOW|CANARY",
    "Pink": "PINK",
    "Brown": "BROWN|CHAMPAGNE|COGNAC",
    "Green": "GREEN",
    "Orange": "ORANG",
    "Purple": "PURPL",
    "Gray": "GR[AE]Y",
    "Blue": "BLUE|BLUISH",
    "Violet": "VIOLET",
    "Red": r"\bRED\b|REDDISH",
    "Black": "BLACK",
    "Chameleon": "CHAMELEON",
}
_HUE_WORD = re.compile("|".join(f"(?P<{hue}>{words})" for hue, words in _HUE_WORDS.items()))
_INTENSITY_WORDS = {
    r"VIVID|\bVIV\b|^F(ANCY)? ?V ": "Fancy Vivid",
    r"INTENSE|\bINT\b|^F(ANCY)? ?I ": "Fancy Intense",
    r"DEEP|\bF?DP\b": "Fancy Deep",
    r"DARK|\bF?DK\b": "Fancy Dark",
    r"(FANCY|^F|^FCY) ?(LIGHT|LT? )": "Fancy Light",
    r"(VERY|^V) ?(LIGHT|LT? )": "Very Light",
    r"LIGHT|\bLT ": "Light",
    "FAINT": "Faint",
    # A bare "Fancy" says only that the stone is not white.
    r"(FANCY|^FCY) (?!COLOU?R)\w": "Fancy",
}

# Codes such as FIY. A lone B, G, C or P could be either of two hues, so such a code gives none.
_CODE = re.compile(
    r"N?F(?P<intensity>L|I|V|D|DP|DK)?(?P<modifier>B|G|O|BR|GR)?(?P<hue>Y|P|PK|B|BL|BN|BR|O|OR|GN|GR|C)|F[LIV]G"
)
_INTENSITY_CODES = {
    None: "Fancy",
    "L": "Fancy Light",
    "I": "Fancy Intense",
    "V": "Fancy Vivid",
    "DP": "Fancy Deep",
    "DK": "Fancy Dark",
}
_HUE_CODES = {
    "Y": "Yellow",
    "PK": "Pink",
    "BL": "Blue",
    "BN": "Brown",
    "BR": "Brown",
    "O": "Orange",
    "OR": "Orange",
    "GN": "Green",
}
_MODIFIER_CODES = {"B": "Brown", "BR": "Brown", "G": "Green", "GR": "Green", "O": "Orange"}


def _code(text: str) -> re.Match[str] | None:
    """A leading N is for natural."""
    return _CODE.fullmatch(text.replace(".", ""))


def is_fancy(text: str) -> bool:
    return bool("FANCY" in text or _HUE_WORD.search(text) or _code(text))


def color_in(text: str) -> str | None:
    """The colour that upper-case text names, or "Fancy" if it says no more than that."""
    if code := _code(text):
        hues = [_MODIFIER_CODES.get(code["modifier"]), _HUE_CODES.get(code["hue"])]
    else:
        hues = [word.lastgroup for word in _HUE_WORD.finditer(text)] or [_HUE_CODES.get(text)]
    *modifiers, hue = hues
    if "Chameleon" in hues:
        return "Chameleon"
    if hue is None:
        return "Fancy" if is_fancy(text) or text in ("YES", "TRUE", "1", "OTHER") else None
    known = [modifier for modifier in modifiers if modifier in MODIFIERS and modifier != hue]
    if not known or hue not in MODIFIERS:
        return hue
    # Of two modifiers, brown or gray moves the price most.
    main = next((modifier for modifier in known if modifier in ("Brown", "Gray")), known[-1])
    return f"{MODIFIERS[main]} {hue}"


def intensity_in(text: str) -> str | None:
    if code := _code(text):
        return _INTENSITY_CODES.get(code["intensity"]) if code["hue"] in _HUE_CODES else None
    spaced = re.sub(r"[\W_]+", " ", text)
    return next((name for words, name in _INTENSITY_WORDS.items() if re.search(words, spaced)), None)
