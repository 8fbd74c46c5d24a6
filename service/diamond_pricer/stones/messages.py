"""What there is to say about each of many rows. Rows with the same messages share them, so most cost nothing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from diamond_pricer.errors import Fault

Places = NDArray[np.intp]
Mask = NDArray[np.bool_]
Status = Literal["ok", "unsupported", "invalid"]
# The gravest last.
STATUSES: tuple[Status, ...] = ("ok", "unsupported", "invalid")


class Message(NamedTuple):
    """A reason to refuse a row or, with the status `ok`, a warning."""

    status: Status
    code: str
    field: str | None
    text: str
    accepts: str | None = None

    @classmethod
    def of(cls, status: Status, fault: Fault) -> "Message":
        return cls(status, fault["code"], fault["field"], fault["message"], fault["accepts"])

    @property
    def fault(self) -> Fault:
        return Fault(field=self.field, code=self.code, message=self.text, accepts=self.accepts)

    @property
    def reason(self) -> str:
        return f"{self.code} ({self.field})" if self.field else self.code


@dataclass(frozen=True)
class RowMessages:
    """Row `n` has the messages `groups[group_of[n]]`, which are all of its gravest status."""

    groups: tuple[tuple[Message, ...], ...]
    group_of: Places

    @classmethod
    def none(cls, rows: int) -> "RowMessages":
        return cls(((),), np.zeros(rows, np.intp))

    @classmethod
    def concatenate(cls, parts: Iterable["RowMessages"]) -> "RowMessages":
        groups: list[tuple[Message, ...]] = []
        places = []
        for part in parts:
            places.append(part.group_of + len(groups))
            groups += part.groups
        return cls(tuple(groups), np.concatenate(places))

    def __len__(self) -> int:
        return len(self.group_of)

    def __getitem__(self, rows: slice | Places | Mask) -> "RowMessages":
        return RowMessages(self.groups, self.group_of[rows])

    def adding(self, rows: Places, which: Places, choices: Sequence[Sequence[Message]]) -> "RowMessages":
        """With `choices[which[n]]` added to row `rows[n]`."""
        if not len(rows) or not any(choices):
            return self
        pairs, pair_of = distinct_codes(self.group_of[rows] * len(choices) + which)
        groups = list(self.groups)
        for pair in pairs:
            group, choice = divmod(pair, len(choices))
            messages = (*self.groups[group], *choices[choice])
            gravest = max((message.status for message in messages), key=STATUSES.index, default="ok")
            groups.append(tuple(message for message in messages if message.status == gravest))
        group_of = self.group_of.copy()
        group_of[rows] = len(self.groups) + pair_of
        return RowMessages(tuple(groups), group_of)

    def adding_where(self, mask: Mask, *messages: Message) -> "RowMessages":
        rows = np.flatnonzero(mask)
        return self.adding(rows, np.zeros_like(rows), [messages])

    @cached_property
    def statuses(self) -> NDArray[np.uint8]:
        """Places in `STATUSES`."""
        places = [STATUSES.index(group[0].status) if group else 0 for group in self.groups]
        return np.array(places, np.uint8)[self.group_of]

    def having(self, status: Status) -> Mask:
        return np.asarray(self.statuses == STATUSES.index(status))

    def texts(self) -> list[str | None]:
        """One for each group."""
        return [" ".join(message.text for message in group) or None for group in self.groups]

    def reasons(self) -> list[str | None]:
        """The first of each group."""
        return [group[0].reason if group else None for group in self.groups]

    def counts(self) -> Counter[tuple[Status, str, str | None]]:
        """Rows by status, code and field. A refused row counts once, and a priced one under each warning."""
        counts: Counter[tuple[Status, str, str | None]] = Counter()
        for group, rows in zip(self.groups, np.bincount(self.group_of).tolist(), strict=False):
            counted = group if group and group[0].status == "ok" else group[:1]
            counts.update({(message.status, message.code, message.field): rows for message in counted})
        return +counts


def distinct_codes(codes: Places) -> tuple[list[int], Places]:
    """Each different code, and which of them each row has. Codes are never negative."""
    if len(codes) and codes.max() > 100_000:
        found, which = np.unique(codes, return_inverse=True)
        return found.tolist(), which
    # Counting is many times quicker than sorting.
    seen = np.bincount(codes) > 0
    return np.flatnonzero(seen).tolist(), (np.cumsum(seen) - 1)[codes]
