"""Scores a file's tables a batch at a time, on several threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import polars as pl

from diamond_pricer.pricing.served import CutModel, PriceModel
from diamond_pricer.stock.formats.output import ScoredRows, ScoredTable, write_scored
from diamond_pricer.stock.listed import ListedStones
from diamond_pricer.stock.quotes import MONEY_COLUMNS, quote_frame, quote_stones
from diamond_pricer.stock.reading import Part, Reading
from diamond_pricer.stock.summary import Summary
from diamond_pricer.stock.tally import Tally
from diamond_pricer.stones.messages import Message

# Each thread holds a batch in memory.
THREADS = min(4, os.cpu_count() or 1)


@dataclass(frozen=True)
class Scored:
    """One batch. The stones' messages include the model's."""

    stones: ListedStones
    written: ScoredRows
    tally: Tally

    @property
    def quotes(self) -> pl.DataFrame:
        return self.written.quotes


def score_tables(
    readings: Sequence[Reading],
    price_model: PriceModel,
    cut_model: CutModel,
    target: Path | BinaryIO | None = None,
    kind: str = "csv",
    on_batch: Callable[[Scored], None] = lambda scored: None,
) -> Summary:
    """Writes the tables with their quotes to `target`, if there is one. `on_batch` may raise to stop the work."""
    tally = Tally()

    def counted(reading: Reading) -> Iterator[ScoredRows]:
        nonlocal tally
        for scored in score_batches(reading, price_model, cut_model):
            tally += scored.tally
            on_batch(scored)
            yield scored.written

    if target is None:
        for reading in readings:
            deque(counted(reading), maxlen=0)
    else:
        write_scored(target, kind, [scored_table(reading, counted(reading)) for reading in readings])
    return tally.summary(readings, price_model.manifest)


def scored_table(reading: Reading, batches: Iterable[ScoredRows]) -> ScoredTable:
    return ScoredTable(reading.table, batches, MONEY_COLUMNS, reading.decimal, reading.columns.place.get("id"))


def score_batches(reading: Reading, price_model: PriceModel, cut_model: CutModel) -> Iterator[Scored]:
    """In order. The next batches are scored while the caller writes this one."""
    with ThreadPoolExecutor(THREADS) as pool:
        waiting: deque[Future[Scored]] = deque()
        for part in reading.parts():
            waiting.append(pool.submit(_score, reading, part, price_model, cut_model))
            if len(waiting) > THREADS:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _score(reading: Reading, part: Part, price_model: PriceModel, cut_model: CutModel) -> Scored:
    stones = ListedStones.of(reading.read(part), reading.table.sheet)
    quotes = quote_stones(price_model, stones)
    if doubt := reading.price_doubt:
        unsettled = Message("ok", "price_not_settled", None, f"No verdict. {doubt}")
        quotes = replace(quotes, messages=quotes.messages.adding_where(quotes.messages.having("ok"), unsettled))
    written = ScoredRows(part.numbers, part.cells, quote_frame(stones, quotes, price_model, cut_model))
    return Scored(replace(stones, messages=quotes.messages), written, Tally.of(stones, quotes))
