"""Which column holds which field. A header's words suggest a field, and the values under it confirm or overrule it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from diamond_pricer.errors import Note, Remedy, StockFileError, quoted, remedy
from diamond_pricer.stock.layout.headers import Match, header_currency, is_about_something_else, meanings
from diamond_pricer.stock.layout.money import PRICES
from diamond_pricer.stock.layout.values import Values
from diamond_pricer.stock.layout.words import header_key
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.rows import cells
from diamond_pricer.stones import fancy
from diamond_pricer.stones.fields import GRADES

# These say what kind of stone it is. Every column of them is heeded, however many there are.
KINDS = ("origin", "lab_grown", "natural", "treated", "untreated")
_FINISH = ("cut", "polish", "symmetry")
_ESSENTIAL = ("carat", "color", "clarity")
_GRADED_TOGETHER = ("color", "clarity")
# Beside a column for one of these, Natural heads another kind of inclusion.
_INCLUSIONS = ("feather", "cloud", "crystal", "cavity", "chip", "needle", "pinpoint", "extrafacet", "indentednatural")
_MOST_LISTED = 12
_BY_VALUES = "from its values"


@dataclass(frozen=True)
class Columns:
    headers: Sequence[str]
    place: Mapping[str, int] = field(default_factory=dict)
    # By place, the field of every column that says what kind of stone it is.
    kinds: Mapping[int, str] = field(default_factory=dict)
    # Why a column was read as it was, or left alone, where its header doesn't say.
    why: Mapping[int, str] = field(default_factory=dict)
    # The places of those that a user said are not what they seem.
    dismissed: frozenset[int] = frozenset()
    # Set if two columns have an equal claim to be the price.
    price_tie: Note | None = None

    def header(self, name: str) -> str:
        return quoted(self.headers[self.place[name]])

    def of(self, frame: pl.DataFrame, name: str) -> pl.Series | None:
        if name not in self.place:
            return None
        column = frame.to_series(self.place[name])
        is_shared = name in _GRADED_TOGETHER and self.place.get("color") == self.place.get("clarity")
        return cells.part_of_grades(column, name) if is_shared else column

    def field_at(self, place: int) -> str | None:
        return self.kinds.get(place) or next((name for name, own in self.place.items() if own == place), None)


class Evidence(IntEnum):
    """The best first."""

    NAME_AND_VALUES = 0
    WORDS_AND_VALUES = 1
    VALUES = 2
    NAME = 3
    NAME_OF_EMPTY_COLUMN = 4


class Candidate(NamedTuple):
    evidence: Evidence
    match: Match
    place: int
    field: str

    @property
    def standing(self) -> tuple[int, ...]:
        if self.field in PRICES and self.evidence <= Evidence.WORDS_AND_VALUES:
            # A further word, as in Vendor Price, doesn't put a price behind the cash price.
            return (0, self.match.rank, self.match.other_words)
        return (self.evidence, self.match.rank, self.match.other_words)


def choose_column(name: str, headers: Sequence[str], places: Sequence[int]) -> Remedy:
    return remedy("column", {f"#{place + 1}": headers[place] for place in places}, name)


def listed(headers: Sequence[str], joiner: str = "and") -> str:
    named = [quoted(header) for header in headers if header.strip()] or ["a column with no header"]
    *first, last = named if len(named) <= _MOST_LISTED else [*named[:_MOST_LISTED], "more"]
    return f"{', '.join(first)} {joiner} {last}" if first else last


def find_columns(headers: Sequence[str], sample: pl.DataFrame, options: ReadingOptions) -> Columns:
    values = [Values(column) for column in sample]
    named = {name: _named_place(headers, name, header) for name, header in options.columns.items() if header}
    closed = {*options.columns, *(PRICES if named.keys() & PRICES else ())}
    absent = options.columns.keys() - named.keys()
    dismissed = frozenset(n for n, header in enumerate(headers) if meanings(header).keys() & absent & set(KINDS))
    free = [place for place in range(len(headers)) if place not in named.values() and place not in dismissed]
    if any(header_key(header) in _INCLUSIONS for header in headers):
        free = [place for place in free if header_key(headers[place]) != "natural"]

    suggested = [candidate for place in free for candidate in _suggested(place, headers[place], values[place])]
    kinds = {c.place: c.field for c in sorted(suggested, reverse=True) if c.field in KINDS}
    confirmed = {c.field for c in suggested if c.evidence <= Evidence.WORDS_AND_VALUES}
    shown = _shown(headers, values, free, suggested, closed | confirmed)
    kinds |= {candidate.place: candidate.field for candidate in shown if candidate.field in KINDS}
    candidates = [c for c in (*suggested, *shown) if c.field not in closed and c.field not in KINDS]
    won, why, doubt = _award(_with_three_sizes(candidates, values), headers, values, options)

    if (closed | confirmed).isdisjoint(_GRADED_TOGETHER) and (together := _with_both_grades(values, free)):
        won |= dict.fromkeys(_GRADED_TOGETHER, together[0])
        why[together[0]] = "both grades, from its values"
    why |= {place: _BY_VALUES for place in kinds if meanings(headers[place]).keys() != {kinds[place]}}
    why |= dict.fromkeys(named.values(), "as you said")
    kinds = {place: name for place, name in sorted(kinds.items()) if place not in won.values() or name == "origin"}
    kinds |= {place: name for name, place in named.items() if name in KINDS}
    if won.get("lab") in kinds:
        why[won["lab"]] = "and the lab, from its values"
    first_of_kind = {name: place for place, name in reversed(kinds.items())}
    return Columns(headers, won | first_of_kind | named, kinds, why, dismissed, doubt)


def _named_place(headers: Sequence[str], name: str, header: str) -> int:
    for same in (str.strip, header_key):
        places = [place for place, own in enumerate(headers) if same(own) == same(header) != ""]
        if len(places) == 1:
            return places[0]
        if places:
            raise StockFileError(f"Several columns are headed {quoted(header)}.", choose_column(name, headers, places))
    numbered = {f"#{place + 1}": place for place in range(len(headers))}
    if header not in numbered:
        cause = f"No column is headed {quoted(header)}. The file has {listed(headers)}."
        raise StockFileError(cause, remedy("column", field=name))
    return numbered[header]


def _suggested(place: int, header: str, values: Values) -> list[Candidate]:
    """The fields that a header suggests and its values confirm. Failing any, those that they don't rule out."""
    possible = _by_size(meanings(header), values)
    if not possible or values.are_links:
        return []
    if not values.counts:
        # With nothing to go by, Cut is the grade, Size the weight, and Lab the laboratory.
        name = min(possible, key=lambda name: (possible[name], name not in ("cut", "carat", "lab", "depth")))
        return [Candidate(Evidence.NAME_OF_EMPTY_COLUMN, possible[name], place, name)]
    fits = {name: values.fit(name) for name in possible}
    best = max(fits.values())
    confirmed = [
        Candidate(Evidence(match.among_other_words), match, place, name)
        for name, match in possible.items()
        if fits[name] == best >= 0.5 and not (_is_loose(name, match) and _needs_its_name(name, values))
    ]
    if confirmed:
        # Of meanings that fit equally well, as a Cut of P or a Cert of 1234567, the header's first is meant.
        return [min(confirmed, key=lambda c: (c.match, c.field not in ("cut", "lab", "discount", "lab_grown")))]
    name = min(possible, key=lambda name: (-fits[name], possible[name], name not in ("cut", "lab", "lab_grown")))
    return [Candidate(Evidence.NAME, possible[name], place, name)] if _stands(name, possible[name], values) else []


def _by_size(possible: Mapping[str, Match], values: Values) -> Mapping[str, Match]:
    """A Depth is millimetres, or else a percentage or a fraction."""
    if not possible.keys() >= {"z", "depth"}:
        return possible
    name = "z" if len(values.sizes) and 1 < np.median(values.sizes) < 15 else "depth"
    return {name: possible[name]}


def _is_loose(name: str, match: Match) -> bool:
    """A Parcel may be a count of stones, or the number of the lot that one came from."""
    return match.among_other_words or (name == "quantity" and match.rank > 0)


def _needs_its_name(name: str, values: Values) -> bool:
    """Whether the values are too common a sight to confirm a header that only loosely names the field."""
    if name == "color":
        return not values.has(r"^[D-Z]\b")
    if name == "fancy_color":
        return not values.share(lambda cell: fancy.is_fancy(cell.upper()))
    if name == "id":
        return values.column.n_unique() < 0.9 * values.filled
    if name == "supplier":
        return values.are_numbers
    return name in ("natural", "quantity") and not values.has(r"^(1|y|yes|true)(\.0)?$")


def _stands(name: str, match: Match, values: Values) -> bool:
    """Whether a header holds although most of its values don't fit, so that each of them gets a message."""
    if name in KINDS:
        # Natural may head a column of inclusions.
        return (match.rank == 0 and name != "natural") or (name == "origin" and not match.among_other_words)
    if values.are_numbers and name in GRADES:
        return not match.among_other_words and not GRADES[name].may_be_ignored
    if values.are_row_numbers or name in ("report_number", "discount") or (name == "lab" and match.rank > 0):
        return False
    if name == "shape":
        return match.rank == 0 and not values.are_numbers
    if name == "measurements" and values.are_numbers:
        # A lone diameter.
        return False
    return not _is_loose(name, match)


def _shown(
    headers: Sequence[str], values: list[Values], free: list[int], suggested: list[Candidate], settled: set[str]
) -> list[Candidate]:
    """Columns that give a field by their values alone, where no header gives it."""
    taken = {c.place for c in suggested if c.evidence <= Evidence.WORDS_AND_VALUES and c.field != "origin"}
    spare = [place for place in free if place not in taken and not is_about_something_else(headers[place])]
    shown = {place: values[place].shown_fields() for place in spare}
    found = [(place, name) for place, names in shown.items() for name in names if name not in _FINISH]
    if "clarity" not in settled and any(name == "clarity" for _, name in found):
        # Only in an unknown language. In English, a column of Excellents under another name is something else.
        finishes = [place for place, names in shown.items() if "cut" in names]
        missing = [name for name in _FINISH if name not in settled]
        if len(finishes) == len(missing) or (len(finishes) == 1 and "cut" in missing):
            found += zip(finishes, missing, strict=False)
    if "color" not in settled and not any(name == "color" for _, name in found):
        found += [(place, "color") for place in spare if not shown[place] and _could_be_colors(values[place])]
    if "carat" not in settled:
        found += [(place, "carat") for place in _weights(headers, values, spare)]
    return [
        Candidate(Evidence.VALUES, Match(False, 0), place, name)
        for place, name in found
        if name not in settled or name == "origin"
    ]


def _with_both_grades(values: list[Values], free: list[int]) -> list[int]:
    return [place for place in free if values[place].share(lambda cell: re.match(cells.COLOR_AND_CLARITY, cell)) >= 0.5]


def _could_be_colors(values: Values) -> bool:
    return values.has(r"^[GIL]$") and values.fit("color") >= 0.8


def _weights(headers: Sequence[str], values: list[Values], spare: list[int]) -> list[int]:
    return [place for place in spare if not meanings(headers[place]) and values[place].could_be_weights()]


def _with_three_sizes(candidates: list[Candidate], values: list[Values]) -> list[Candidate]:
    """Width, Height and Depth are as a stone is seen from above. Only the least of the three is its height."""
    sizes = [c for c in candidates if c.field in ("x", "y", "z") and c.evidence <= Evidence.WORDS_AND_VALUES]
    if len(sizes) != 3 or [c.field for c in sizes].count("z") != 2:
        return candidates
    least, middle = sorted((c for c in sizes if c.field == "z"), key=lambda c: np.median(values[c.place].sizes))
    if np.median(values[middle.place].sizes) < 1.1 * np.median(values[least.place].sizes):
        return candidates
    (face,) = (c for c in sizes if c.field != "z")
    return [*(c for c in candidates if c not in sizes), face._replace(field="x"), middle._replace(field="y"), least]


def _award(
    candidates: list[Candidate], headers: Sequence[str], values: list[Values], options: ReadingOptions
) -> tuple[dict[str, int], dict[int, str], Note | None]:
    """Each field's column, the notes on the columns, and any doubt about the price."""
    won: dict[str, int] = {}
    why: dict[int, str] = {}
    doubt = None

    def merit(candidate: Candidate) -> tuple[object, ...]:
        currency = header_currency(headers[candidate.place]) if candidate.field in PRICES else None
        return candidate.standing, currency not in (None, "$", options.currency or "USD")

    ranked = sorted(candidates, key=lambda c: (merit(c), -values[c.place].filled, c.place))
    for candidate in ranked:
        name, place = candidate.field, candidate.place
        if place in won.values():
            continue
        if name in won:
            why.setdefault(place, f"{quoted(headers[won[name]])} gives {name}")
            continue
        rivals = [c.place for c in ranked if c.field == name and merit(c) == merit(candidate)]
        rivals = [other for other in rivals if other not in won.values() and _differ(values[place], values[other])]
        if rivals and name in (*_ESSENTIAL, *PRICES):
            tie = _tie(name, headers, sorted([place, *rivals]))
            if name in _ESSENTIAL:
                raise StockFileError(**tie)
            doubt = tie
        won[name] = place
        why.pop(place, None)
        if meanings(headers[place]).keys() != {name}:
            why[place] = _BY_VALUES
    return won, why, doubt


def _differ(one: Values, other: Values) -> bool:
    """In some row that fills both."""
    if one is other:
        return False
    if one.are_numbers and other.are_numbers:
        return bool(np.any(np.abs(cells.amounts(one.column, ".") - cells.amounts(other.column, ".")) > 0.005))
    first, second = (cells.as_text(values.column).str.strip_chars().str.to_uppercase() for values in (one, other))
    return bool(((first != second) & (first != "") & (second != "")).any())


def _tie(name: str, headers: Sequence[str], places: list[int]) -> Note:
    rivals = " or ".join(f"{quoted(headers[place])} (#{place + 1})" for place in places[:_MOST_LISTED])
    return Note(cause=f"Either {rivals} could be {name}.", remedy=choose_column(name, headers, places))


def likely_columns(name: str, columns: Columns, sample: pl.DataFrame) -> Iterator[int]:
    """The unused columns whose values could give a field that no column was found for."""
    for place, column in enumerate(sample):
        values = Values(column)
        is_spare = columns.field_at(place) is None and not is_about_something_else(columns.headers[place])
        if (
            is_spare
            and not values.are_row_numbers
            and (values.could_be_prices() if name in PRICES else values.fit(name) >= 0.5)
        ):
            yield place
