"""Judges each stone of a training stock by a model that never saw it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from diamond_pricer.pricing.columns import QuoteColumns
from diamond_pricer.pricing.served import CutModel, PriceModel
from diamond_pricer.registry.manifest import CONFIDENCE
from diamond_pricer.stock import merged_table
from diamond_pricer.stock.formats.output import ScoredRows, write_scored, write_table
from diamond_pricer.stock.listed import ListedStones
from diamond_pricer.stock.merging import MergedStock
from diamond_pricer.stock.quotes import MONEY_COLUMNS, quote_frame, quote_stones
from diamond_pricer.stock.ranking import Ranking, ranked_stone
from diamond_pricer.stock.reading import Reading
from diamond_pricer.stock.scoring import scored_table
from diamond_pricer.stock.summary import RankedStone
from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.messages import Message, Places, RowMessages

_NOT_RANKED = "Not ranked as a bargain, since the price allows for no lab's report, and most others' do."


@dataclass(frozen=True)
class Audit:
    stock: MergedStock
    # The quote columns, for every row of the stock.
    quotes: pl.DataFrame
    # The places of the flagged stones, from the one most worth a look.
    ranked: Places
    _stones: ListedStones
    _answers: QuoteColumns

    def furthest(self, most: int = 100) -> list[RankedStone]:
        return [ranked_stone(self._stones, self._answers, place) for place in self.ranked[:most].tolist()]

    def write(self, target: Path | BinaryIO, kind: str) -> None:
        """One file comes back as itself with the quote columns, so it must still exist. Several come back merged.

        So do several sheets, in any format but a workbook.
        """
        file, *others = self.stock.files
        # Converted prices would be set against cells in another currency.
        converted = file.currency not in (None, self.stock.currency)
        if others or converted or (len(file.readings) > 1 and kind != "xlsx"):
            self.write_merged(target, kind)
            return
        written = 0

        def batches(reading: Reading) -> Iterator[ScoredRows]:
            nonlocal written
            for part in reading.parts():
                quotes = self.quotes.slice(written, part.cells.height)
                written += part.cells.height
                yield ScoredRows(part.numbers, part.cells, quotes)

        write_scored(target, kind, [scored_table(reading, batches(reading)) for reading in file.readings])

    def write_merged(self, target: Path | BinaryIO, kind: str) -> None:
        """The merged table with the quote columns. This needs none of the files."""
        table = merged_table.merged_table(self.stock).hstack(self.quotes)
        write_table(target, kind, table, (*merged_table.MONEY_COLUMNS, *MONEY_COLUMNS), merged_table.TEXT_COLUMNS)


def audit_stock(
    stock: MergedStock, price_model: PriceModel, cut_model: CutModel, held_out: Rows, set_aside: RowMessages
) -> Audit:
    """`held_out` has the graph's answers for every row. `set_aside` refuses each row that was not learnt from."""
    stones = replace(stock.stones, asking=stock.asking)
    answers = quote_stones(price_model, stones, price_model.as_shown(held_out))
    not_learnt = np.flatnonzero(answers.messages.having("ok") & ~set_aside.having("ok"))
    reasons = [[Message("ok", "set_aside", None, f"Not learnt from. {text}")] for text in set_aside.texts()]
    answers = replace(answers, messages=answers.messages.adding(not_learnt, set_aside.group_of[not_learnt], reasons))

    ranking = Ranking.of(stones, answers)
    left_out = ranking.outside_range & ranking.cheap_without_lab & (ranking.lab_majority > 0)
    ranked = ranking.first(ranking.outside_range & ~left_out)
    findings: list[str | None] = [None] * len(stones)
    for rank, place in enumerate(ranked.tolist(), 1):
        findings[place] = f"Rank {rank:,} of {len(ranked):,}. {_finding(stones, answers, place)}"
    for place in np.flatnonzero(left_out).tolist():
        findings[place] = f"{_finding(stones, answers, place)} {_NOT_RANKED}"
    message = pl.concat_str(pl.Series(findings, dtype=pl.String), "quote_message", separator=" ", ignore_nulls=True)
    quotes = quote_frame(stones, answers, price_model, cut_model).with_columns(quote_message=message.replace("", None))
    return Audit(stock, quotes, ranked, stones, answers)


def _finding(stones: ListedStones, answers: QuoteColumns, place: int) -> str:
    """How far off a stone is, how sure the model is, and on how many like stones."""
    price, similar, doubt = (answers.outputs[name][place] for name in ("price", "similar_stones", "doubt"))
    gap = stones.asking[place] - price
    amount = f"{abs(gap):,.{0 if abs(gap) >= 100 else 2}f}"
    likes = f"{similar:,.0f} like stones" if similar > 1 else "1 like stone" if similar else "no like stones"
    return (
        f"Asks {abs(gap) / price:.0%} ({amount}) {'over' if gap > 0 else 'under'} the fair price, "
        f"with {CONFIDENCE[int(doubt)]} confidence and {likes}."
    )
