"""Adds the quote columns to a table's rows."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from diamond_pricer.pricing.columns import NO_VERDICT, quote_columns
from diamond_pricer.pricing.served import CutModel, PriceModel
from diamond_pricer.pricing.verdict import VERDICTS
from diamond_pricer.registry.manifest import CONFIDENCE
from diamond_pricer.registry.outputs import Outputs
from diamond_pricer.stock.reading import Batch, Reading
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.summary import Reason, Summary
from diamond_pricer.stones.fields import COLUMN, Rows, describe
from diamond_pricer.stones.messages import STATUSES, Message, RowMessages, Status
from diamond_pricer.stones.rules import lacks_depth

MONEY_COLUMNS = ("quote_price", "quote_price_per_carat", "quote_low", "quote_high")
QUOTE_COLUMNS = (
    *MONEY_COLUMNS,
    "quote_confidence",
    "quote_asking_ratio",
    "quote_verdict",
    "quote_cut",
    "quote_currency",
    "quote_price_date",
    "quote_model",
    "quote_status",
    "quote_message",
)
_FURTHEST = 20
# Each thread holds a batch in memory.
_THREADS = min(4, os.cpu_count() or 1)


@dataclass(frozen=True)
class Scored:
    batch: Batch
    quotes: pl.DataFrame
    messages: RowMessages


def _words(words: Any, places: np.ndarray, given: np.ndarray) -> pl.Series:
    return pl.Series([*words, None], dtype=pl.String).gather(np.where(given, places, len(words)).astype(np.uint32))


class Scorer:
    """Scores one table with one price model and one cut model, and keeps count."""

    def __init__(self, reading: Reading, price_model: PriceModel, cut_model: CutModel) -> None:
        self.reading, self.price_model, self._cut_model = reading, price_model, cut_model
        headers = reading.table.headers
        self.kept = [place for place, header in enumerate(headers) if header not in QUOTE_COLUMNS]
        self.headers = [*(headers[place] for place in self.kept), *QUOTE_COLUMNS]
        self.rows = 0
        self._reasons: Counter[tuple[Status, str, str | None]] = Counter()
        self._verdicts: Counter[str] = Counter()
        self._furthest: list[dict[str, Any]] = []

    def frames(self, on_batch: Callable[[Scored], None] = lambda scored: None) -> Iterator[pl.DataFrame]:
        """The scored rows, in order. The next batches are scored while the caller writes this one."""
        with ThreadPoolExecutor(_THREADS) as pool:
            waiting: deque[Future[Scored]] = deque()
            batches = self.reading.table.batches()
            while True:
                while len(waiting) <= _THREADS and (frame := next(batches, None)) is not None:
                    waiting.append(pool.submit(self._score_frame, frame))
                if not waiting:
                    return
                scored = waiting.popleft().result()
                yield self.take(scored)
                on_batch(scored)

    def take(self, scored: Scored) -> pl.DataFrame:
        """Count a scored batch, and give it as it is written."""
        self._note_furthest(scored)
        self._reasons += scored.messages.counts()
        self._verdicts.update(dict(scored.quotes["quote_verdict"].drop_nulls().value_counts().iter_rows()))
        self.rows += scored.quotes.height
        return scored.batch.cells[:, self.kept].hstack(scored.quotes)

    def score(self, batch: Batch, outputs: Outputs, label: str) -> Scored:
        manifest = self.price_model.manifest
        names, currency_of = cells.distinct(batch.currency)
        currencies = [name or None for name in names], currency_of
        quotes = quote_columns(self.price_model, batch.rows, outputs, batch.messages, batch.asking, currencies)
        messages = quotes.messages
        ok = messages.having("ok")
        if self.reading.columns.price_doubt:
            text = f"No verdict. {self.reading.columns.price_doubt}"
            messages = messages.adding_where(ok, Message("ok", "price_not_settled", None, text))
        money = (np.where(ok, outputs[name.removeprefix("quote_")], np.nan) for name in MONEY_COLUMNS)
        columns = (
            *(pl.Series(amounts, nan_to_null=True) for amounts in money),
            _words(CONFIDENCE, outputs["doubt"], ok),
            pl.Series(quotes.asking_ratio, nan_to_null=True),
            _words(VERDICTS, quotes.verdicts, quotes.verdicts != NO_VERDICT),
            self._cut_grades(batch.rows, batch.messages.having("ok")),
            *(_words([word], messages.statuses, ok) for word in (manifest.currency, manifest.price_date)),
            pl.repeat(label, len(ok), eager=True),
            pl.Series(STATUSES).gather(messages.statuses),
            pl.Series(messages.texts(), dtype=pl.String).gather(messages.group_of),
        )
        return Scored(batch, pl.DataFrame(dict(zip(QUOTE_COLUMNS, columns, strict=True))), messages)

    def summary(self) -> Summary:
        refused = dict.fromkeys(STATUSES[1:], 0)
        for (status, _, _), rows in self._reasons.items():
            if status != "ok":
                refused[status] += rows
        notes = self.reading.notes()
        if left_out := self.reading.table.notes_left_out:
            notes.append(f"Left out {left_out} row(s) of notes or totals below the stones.")
        manifest = self.price_model.manifest
        return Summary(
            model=manifest.label,
            currency=manifest.currency,
            price_date=manifest.price_date,
            columns=self.reading.describe(),
            notes=notes,
            rows=self.rows,
            counts={"ok": self.rows - sum(refused.values()), **refused},  # type: ignore[dict-item]
            verdicts=dict(self._verdicts.most_common()),
            reasons=[
                Reason(status=status, code=code, field=field, rows=rows)
                for (status, code, field), rows in self._reasons.most_common()
            ],
            furthest=self._furthest,
        )

    def _score_frame(self, frame: pl.DataFrame) -> Scored:
        batch = self.reading.read(frame)
        return self.score(batch, self.price_model.outputs(batch.rows), self.price_model.label)

    def _cut_grades(self, rows: Rows, valid: np.ndarray) -> pl.Series:
        depth, table, x, y, z = (rows[:, COLUMN[name]] for name in ("depth", "table", "x", "y", "z"))
        graded = valid & (table > 0) & ~lacks_depth(depth, x, y, z)
        best = np.zeros(len(rows), np.int64)
        if graded.any():
            outputs = self._cut_model.outputs(rows[graded])
            best[graded] = self._cut_model.likeliest(outputs)
            graded[graded] = outputs.answered
        return _words(self._cut_model.grades, best, graded)

    def _note_furthest(self, scored: Scored) -> None:
        ratios = scored.quotes["quote_asking_ratio"]
        ids = self.reading.columns.of(scored.batch.cells, "id")
        gaps = pl.DataFrame({"gap": ratios.log().abs()}).with_row_index().drop_nulls()
        for row in gaps.top_k(_FURTHEST, by="gap")["index"]:
            quote = scored.quotes.row(row, named=True)
            self._furthest.append(
                {
                    "row": self.rows + row + 1,
                    "id": None if ids is None else cells.as_text(ids.slice(row, 1))[0],
                    "stone": describe(scored.batch.rows[row]),
                    "asking_price": float(scored.batch.asking[row]),
                    **{key: quote[f"quote_{key}"] for key in ("price", "low", "high", "asking_ratio", "verdict")},
                }
            )
        self._furthest.sort(key=lambda s: (min(s["asking_ratio"], 1 / max(s["asking_ratio"], 1e-9)), s["row"]))
        del self._furthest[_FURTHEST:]
