"""Which columns give the asking price, and how."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from diamond_pricer.errors import Note, quoted, remedy
from diamond_pricer.stock.layout import money
from diamond_pricer.stock.layout.basis import agree, basis_from_other_columns
from diamond_pricer.stock.layout.columns import Columns, choose_column, likely_columns, listed
from diamond_pricer.stock.layout.headers import header_currency, header_words, meanings
from diamond_pricer.stock.layout.market import log_odds_of_totals
from diamond_pricer.stock.layout.money import PRICES
from diamond_pricer.stock.layout.words import header_key
from diamond_pricer.stock.options import PRICE_BASES, ReadingOptions
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.prices import Discount, PriceColumn, PriceReader
from diamond_pricer.stock.rows.stones import StoneRows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.numbers import DecimalMark

_USUAL_BASIS = {
    "total_price": "total",
    "price_per_carat": "per-carat",
    "list_price": "per-carat",
    "list_total": "total",
}
# Log odds: 20 to 1 settles a bare Price, and 400 to 1 puts what a name usually means in doubt.
_SETTLING_ODDS, _OVERRULING_ODDS = 3, 6
_PRICES_IN = r"(?i)\b(?:currency|(?:prices?|amounts?|values?|rates?)(?: \w+){0,3},? in)\b[^\w$€£₹¥]*(\S+)"
# With no amount after it, which would make it the list's average.
_PRICES_PER_CARAT = r"(?i)\b(?:prices|rates)(?: (?:are|quoted|shown|in \S+))* per (?:carat|ct)\b(?!\W*\d)"


@dataclass(frozen=True)
class PriceLayout:
    reader: PriceReader
    # By place, how a column's basis was settled or why it is not used.
    why: Mapping[int, str]
    # The fields whose columns gave way to a better price.
    passed_over: frozenset[str]
    # What the file leaves open. Scoring goes on without verdicts; training can't.
    doubt: Note | None
    # Set if no column gives a price.
    absence: Note | None
    # Set if the price basis given has no effect.
    overruled: Note | None
    # The sample's totals, at the least that is likely where the basis stays in doubt.
    totals: Floats
    # That of most of them.
    currency: str | None


def file_decimal_mark(columns: Columns, sample: pl.DataFrame) -> DecimalMark:
    numbers = (columns.of(sample, name) for name in ("carat", "depth", "table", "x", "y", "z", *PRICES))
    marks = [cells.decimal_marks(column) for column in numbers if column is not None]
    return "," if marks.count({","}) > marks.count({"."}) else "."


@dataclass(frozen=True)
class Terms:
    """What holds for the prices whose own headers and cells don't say."""

    currency: str | None
    per_carat: bool

    @classmethod
    def read(cls, titles: Sequence[str], currency: str | None) -> "Terms":
        """As in "All prices per carat, in EUR". A currency that is only mentioned may be that of an exchange rate."""
        named = {header_currency(found) for title in titles for found in re.findall(_PRICES_IN, title)} - {None, "$"}
        per_carat = any(re.search(_PRICES_PER_CARAT, title) for title in titles)
        return cls(currency or (named.pop() if len(named) == 1 else None), per_carat)


@dataclass(frozen=True)
class PriceFinder:
    """Settles a table's prices from a sample of its rows."""

    columns: Columns
    sample: pl.DataFrame
    stones: StoneRows
    options: ReadingOptions
    decimal: DecimalMark
    terms: Terms

    def settle(self) -> PriceLayout:
        columns, carat = self.columns, self.stones.values["carat"]
        found, why = self._asking_columns()
        passed_over = frozenset(columns.place.keys() & set(PRICES) - found.keys())
        list_name = next((name for name in ("list_price", "list_total") if name in columns.place), None)
        list_column = self._column(list_name) if list_name else None
        discounted = self._discounted(list_column)
        if list_name and discounted and not any(map(self._is_filled, found.values())):
            found[list_name] = discounted

        settled, doubt = {}, columns.price_tie
        for name, column in found.items():
            basis, reason = self._basis(name, found)
            reason = reason and (f"{basis}, {reason}" if basis else reason)
            notes = ["less the discount, the asking price" if column.discount else None, reason]
            why |= {column.place: "; ".join(filter(None, notes))} if any(notes) else {}
            if basis:
                settled[name] = replace(column, per_carat=basis == "per-carat")
        unsettled = [name for name in found if name not in settled and self._is_filled(found[name])]
        if unsettled and not doubt and not any(map(self._is_filled, settled.values())):
            cause = f"The file doesn't show whether {columns.header(unsettled[0])} is the total or the price per carat."
            doubt = Note(cause=cause, remedy=remedy("price_basis", PRICE_BASES))
        doubt = self._disagreement(settled) or doubt

        sources = sorted(settled.values(), key=lambda source: source.per_carat)
        if list_name in settled:
            list_column = replace(settled[list_name], discount=None)
        elif discounted and sources and agree(*(each.totals(self.sample, carat) for each in (sources[0], discounted))):
            # It gives the price in the rows that have only a discount.
            sources.append(discounted)
        if list_column and "rap" in header_words(columns.headers[list_column.place]):
            list_column = replace(list_column, currency=list_column.currency or "USD")
        totals = [source.totals(self.sample, carat) for source in sources]
        for name in unsettled:
            likelier = replace(found[name], per_carat=self._log_odds_of_totals(found[name]) < 0)
            totals.append(np.minimum(likelier.totals(self.sample, carat), found[name].net_amounts(self.sample)))
        reader = self._reader([] if doubt else sources, list_column)
        highest = np.fmax.reduce([np.full(len(carat), np.nan), *totals])
        currency = self._likely_currency(list(found.values()))
        absence = None if found else self._absence(list_name)
        return PriceLayout(reader, why, passed_over, doubt, absence, self._overruled(settled), highest, currency)

    def _reader(self, sources: Sequence[PriceColumn], list_column: PriceColumn | None = None) -> PriceReader:
        return PriceReader(tuple(sources), list_column, self.columns.place.get("currency"), self.terms.currency)

    def _likely_currency(self, sources: Sequence[PriceColumn]) -> str | None:
        """That of most of the sample's prices."""
        prices = self._reader(sources).read(self.sample, self.stones.values["carat"], self.stones.messages)
        named = prices.currency.drop_nulls()
        return named.mode().sort()[0] if len(named) else None

    def _column(self, name: str) -> PriceColumn:
        place = self.columns.place[name]
        column = self.sample.to_series(place)
        return PriceColumn(
            place,
            _USUAL_BASIS.get(name) == "per-carat",
            cells.decimal_mark(column, self.decimal),
            bool(cells.decimal_marks(column)),
            header_currency(self.columns.headers[place]),
            "cents" in header_words(self.columns.headers[place]),
        )

    def _is_filled(self, column: PriceColumn) -> bool:
        return bool(np.isfinite(column.net_amounts(self.sample)).any())

    def _asking_columns(self) -> tuple[dict[str, PriceColumn], dict[int, str]]:
        """Those on the plainest terms and in one currency, and the notes on the others."""
        found = {name: self._column(name) for name in PRICES if name in self.columns.place}

        def standing(name: str) -> tuple[bool, bool, bool]:
            header = self.columns.headers[found[name].place]
            match = meanings(header).get(name)
            # As Deposit Amount and Total Views are.
            is_vague = match is not None and match.among_other_words and not money.names_price(header_words(header))
            other_terms = match is not None and match.rank >= money.OTHER_TERMS_RANK
            is_foreign = found[name].currency not in (None, "$", self.options.currency or "USD")
            # A column that names no currency shares its neighbour's, unless the amounts show otherwise.
            differs = (is_foreign or is_vague) and self._differs_from_rest(name, found)
            return other_terms, is_vague and differs, is_foreign and differs

        filled = [name for name in found if self._is_filled(found[name])]
        if len(filled) < 2 or self.options.columns.keys() & PRICES:
            return found, {}
        best = min(filled, key=standing)
        passed_over = [name for name in filled if standing(name) > standing(best)]
        why = {found[name].place: f"{self.columns.header(best)} gives the price" for name in passed_over}
        return {name: column for name, column in found.items() if name not in passed_over}, why

    def _differs_from_rest(self, name: str, found: Mapping[str, PriceColumn]) -> bool:
        own, carat = found[name].net_amounts(self.sample), self.stones.values["carat"]
        others = (column.net_amounts(self.sample) for other, column in found.items() if other != name)
        return not any(agree(own, other * factor) for other in others for factor in (1, carat, 1 / carat))

    def _discounted(self, list_column: PriceColumn | None) -> PriceColumn | None:
        column = self.columns.of(self.sample, "discount")
        if list_column is None or column is None:
            return None
        numbers = cells.percentages(column)
        numbers = numbers[np.abs(numbers) > 0]
        is_negative = np.sum(numbers < 0) * 2 >= len(numbers)
        place = self.columns.place["discount"]
        # 70 under "% of Rap" may be what is paid or what is taken off.
        if not is_negative and not header_words(self.columns.headers[place]) & money.DISCOUNT:
            return None
        is_fraction = len(numbers) and np.all(np.abs(numbers) < 1) and not cells.as_text(column).str.contains("%").any()
        factor = (-1 if is_negative else 1) * (1 if is_fraction else 0.01)
        return replace(list_column, discount=Discount(place, factor))

    def _states_basis(self, name: str) -> bool:
        words = header_words(self.columns.headers[self.columns.place[name]])
        return name != "price" and (name in self.options.columns or "rap" in words or money.states_basis(words))

    def _basis(self, name: str, found: Mapping[str, PriceColumn]) -> tuple[str | None, str | None]:
        """Total or per carat, and the reason, unless it is just what the header says."""
        usual, given = _USUAL_BASIS.get(name), self.options.price_basis
        others = [other for other in found if other != name and self._is_filled(found[other])]
        # Beside a Price, or a column that has the basis given, an Amount is not what the user speaks of.
        meant = name == "price" or not any(other == "price" or _USUAL_BASIS[other] == given for other in others)
        if given and meant and not self._states_basis(name):
            return given, "as you said"
        if self._states_basis(name):
            return usual, None
        amounts = found[name].net_amounts(self.sample)
        basis, reason = basis_from_other_columns(self.columns, self.sample, self.stones, found[name].place, amounts)
        if basis and (name == "price" or not others):
            return basis, None if basis == usual else reason
        if usual and others:
            return usual, None
        if name == "price" and self.terms.per_carat and not others:
            return "per-carat", "as the title says"
        if header_key(self.columns.headers[found[name].place]) == "priceusd":
            usual = "total"
        odds = self._log_odds_of_totals(found[name])
        shown = "total" if odds > 0 else "per-carat"
        if usual and (shown == usual or abs(odds) < _OVERRULING_ODDS):
            return usual, "as this name is used" if name == "price" else None
        if not usual and abs(odds) > _SETTLING_ODDS:
            return shown, "by the general market's prices"
        return None, "total or per carat is not settled"

    def _log_odds_of_totals(self, column: PriceColumn) -> float:
        amounts, currency = column.net_amounts(self.sample), self._likely_currency([column])
        return log_odds_of_totals(self.stones, amounts, currency, self.options.origin is not None)

    def _disagreement(self, settled: Mapping[str, PriceColumn]) -> Note | None:
        carat, names = self.stones.values["carat"], sorted(settled, key=lambda name: settled[name].per_carat)
        for name in names[1:]:
            if agree(*(settled[each].totals(self.sample, carat) for each in (names[0], name))) is False:
                cause = f"{self.columns.header(names[0])} and {self.columns.header(name)} give different asking prices."
                places = [settled[names[0]].place, settled[name].place]
                return Note(cause=cause, remedy=choose_column("price", self.columns.headers, places))
        return None

    def _overruled(self, settled: Mapping[str, PriceColumn]) -> Note | None:
        given = self.options.price_basis
        if not given or not settled or any(each.per_carat == (given == "per-carat") for each in settled.values()):
            return None
        name, field = next(iter(settled)), "total_price" if given == "total" else "price_per_carat"
        cause = f"{self.columns.header(name)} says what it holds, so the price basis given does not apply to it."
        return Note(cause=cause, remedy=choose_column(field, self.columns.headers, [settled[name].place]))

    def _absence(self, list_name: str | None) -> Note:
        headers, cause = self.columns.headers, "No asking price was found."
        likely = list(likely_columns("price", self.columns, self.sample))
        if likely:
            cause += f" It may be {listed([headers[place] for place in likely], 'or')}."
        if list_name:
            place = self.columns.place[list_name]
            cause += f" {quoted(headers[place])} is a list price, and no column gives a discount from it."
            likely.append(place)
        return Note(cause=cause, remedy=choose_column("price", headers, likely))
