"""What there is to say about each row of a batch. Rows with the same story share it, so most cost nothing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from diamond_pricer.errors import Fault
from diamond_pricer.pricing.answers import Caution

Status = Literal["ok", "unsupported", "invalid"]
STATUSES: tuple[Status, ...] = ("ok", "unsupported", "invalid")


class Remark(NamedTuple):
    status: Status
    code: str
    field: str | None
    message: str

    @property
    def reason(self) -> str:
        return f"{self.code} ({self.field})" if self.field else self.code


def from_faults(status: Status, faults: Iterable[Fault]) -> list[Remark]:
    return [Remark(status, fault["code"], fault["field"], fault["message"]) for fault in faults]


def from_warnings(warnings: Iterable[Caution | None]) -> list[Remark]:
    return [Remark("ok", warning["code"], None, warning["message"]) for warning in warnings if warning]


class Remarks:
    def __init__(self, rows: int) -> None:
        # A story keeps only the remarks of its gravest status.
        self._stories: list[tuple[Remark, ...]] = [()]
        self._story_of = np.zeros(rows, np.int64)

    def add(self, rows: NDArray[np.int64], which: NDArray[np.int64], choices: Sequence[Sequence[Remark]]) -> None:
        """Give each of these rows one of the choices."""
        if not len(rows):
            return
        pair_of = self._story_of[rows] * len(choices) + which
        pairs = pl.Series(pair_of).unique().sort().to_numpy()
        self._story_of[rows] = len(self._stories) + np.searchsorted(pairs, pair_of)
        for pair in pairs.tolist():
            story, choice = divmod(pair, len(choices))
            remarks = (*self._stories[story], *choices[choice])
            gravest = max((remark.status for remark in remarks), key=STATUSES.index, default="ok")
            self._stories.append(tuple(remark for remark in remarks if remark.status == gravest))

    def add_where(self, mask: NDArray[np.bool_], *remarks: Remark) -> None:
        rows = np.flatnonzero(mask)
        self.add(rows, np.zeros_like(rows), [remarks])

    def statuses(self) -> NDArray[np.uint8]:
        """Places in `STATUSES`."""
        places = [STATUSES.index(story[0].status) if story else 0 for story in self._stories]
        return np.array(places, np.uint8)[self._story_of]

    def messages(self) -> pl.Series:
        texts = [" ".join(remark.message for remark in story) or None for story in self._stories]
        return pl.Series(texts, dtype=pl.String).gather(self._story_of)

    def counts(self) -> Counter[tuple[Status, str, str | None]]:
        """Rows by status, code and field. A refused row counts once, and a priced one under each warning."""
        counts: Counter[tuple[Status, str, str | None]] = Counter()
        for story, rows in zip(self._stories, np.bincount(self._story_of).tolist(), strict=False):
            counted = story if story and story[0].status == "ok" else story[:1]
            counts.update({(remark.status, remark.code, remark.field): rows for remark in counted})
        return +counts

    def reasons(self) -> pl.Series:
        reasons = [story[0].reason if story else None for story in self._stories]
        return pl.Series(reasons, dtype=pl.String).gather(self._story_of)
