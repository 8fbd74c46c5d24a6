"""Counts what scored batches came to, in memory that doesn't grow with the file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from diamond_pricer.errors import in_words
from diamond_pricer.pricing.columns import QuoteColumns
from diamond_pricer.pricing.verdict import VERDICTS
from diamond_pricer.registry.manifest import Manifest
from diamond_pricer.stock.accuracy import ErrorSums, error_terms, sum_errors
from diamond_pricer.stock.listed import ListedStones
from diamond_pricer.stock.ranking import Ranking, ranked_stone
from diamond_pricer.stock.reading import Reading
from diamond_pricer.stock.sheets import notes_on
from diamond_pricer.stock.summary import RankedStone, Reason, SheetReading, Summary
from diamond_pricer.stones.messages import STATUSES, Mask, Status

_FURTHEST = 20


class _Candidate(NamedTuple):
    priority: float
    stone: RankedStone


def _best(*candidates: _Candidate) -> tuple[_Candidate, ...]:
    return tuple(sorted(candidates, key=lambda candidate: -candidate.priority)[:_FURTHEST])


@dataclass(frozen=True)
class Tally:
    rows: int = 0
    reasons: Counter[tuple[Status, str, str | None]] = field(default_factory=Counter)
    verdicts: Counter[str] = field(default_factory=Counter)
    errors: ErrorSums = field(default_factory=ErrorSums)
    furthest: tuple[_Candidate, ...] = ()
    # These are ranked only if most stones have no lab, which isn't known until the last batch.
    cheap_without_lab: tuple[_Candidate, ...] = ()
    lab_majority: int = 0

    @classmethod
    def of(cls, stones: ListedStones, quotes: QuoteColumns) -> "Tally":
        ranking = Ranking.of(stones, quotes)

        def candidates(among: Mask) -> tuple[_Candidate, ...]:
            places = ranking.first(among, _FURTHEST).tolist()
            return tuple(_Candidate(ranking.priority[place], ranked_stone(stones, quotes, place)) for place in places)

        # Rows with no verdict have the place after the last, which `zip` drops.
        verdicts: Counter[str] = Counter()
        for verdict, rows in zip(VERDICTS, np.bincount(quotes.verdicts).tolist(), strict=False):
            verdicts[verdict] += rows
        return cls(
            rows=len(stones),
            reasons=quotes.messages.counts(),
            verdicts=verdicts,
            errors=sum_errors(error_terms(stones.asking, quotes)),
            furthest=candidates(~ranking.cheap_without_lab),
            cheap_without_lab=candidates(ranking.cheap_without_lab),
            lab_majority=ranking.lab_majority,
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            rows=self.rows + other.rows,
            reasons=self.reasons + other.reasons,
            verdicts=self.verdicts + other.verdicts,
            errors=self.errors.plus(other.errors),
            furthest=_best(*self.furthest, *other.furthest),
            cheap_without_lab=_best(*self.cheap_without_lab, *other.cheap_without_lab),
            lab_majority=self.lab_majority + other.lab_majority,
        )

    def summary(self, readings: Sequence[Reading], manifest: Manifest) -> Summary:
        counts: dict[str, int] = dict.fromkeys(STATUSES, 0)
        for (status, _, _), rows in self.reasons.items():
            counts[status] += rows
        # An ok row may have no warning or several, so its reasons don't count it.
        counts["ok"] = self.rows - counts["unsupported"] - counts["invalid"]
        noted = notes_on(readings)
        furthest = self.furthest if self.lab_majority > 0 else _best(*self.furthest, *self.cheap_without_lab)
        return Summary(
            model=manifest.label,
            currency=manifest.currency,
            price_date=manifest.price_date,
            columns=readings[0].describe(),
            sheets=readings[0].table.sheets,
            sheets_read=[SheetReading(name=reading.table.sheet, columns=reading.describe()) for reading in readings],
            notes=list(map(in_words, noted)),
            noted=noted,
            rows=self.rows,
            counts=counts,
            verdicts=dict(self.verdicts.most_common()),
            reasons=[
                Reason(status=status, code=code, field=field, rows=rows)
                for (status, code, field), rows in self.reasons.most_common()
            ],
            totals=self.errors.totals(),
            furthest=[candidate.stone for candidate in furthest],
        )
