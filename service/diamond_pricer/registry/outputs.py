"""A graph's answers, read by the names of their columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diamond_pricer.registry.manifest import FLAGS_PER_OUTPUT, Flag, flag_outputs
from diamond_pricer.stones.messages import Mask, Places


@dataclass(frozen=True)
class Outputs:
    table: np.ndarray
    names: Sequence[str]
    flags: Sequence[Flag]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.table[:, self.names.index(name)]

    def of(self, rows: slice | Places | Mask) -> "Outputs":
        return Outputs(self.table[rows], self.names, self.flags)

    @property
    def flag_words(self) -> np.ndarray:
        """The flags as whole numbers, a column for each output that holds them."""
        return np.column_stack([self[name] for name in flag_outputs(len(self.flags))]).astype(np.intp)

    @property
    def answered(self) -> Mask:
        """Which rows raise no flag that refuses."""
        refusing = np.zeros(len(flag_outputs(len(self.flags))), np.intp)
        for number, flag in enumerate(self.flags):
            refusing[number // FLAGS_PER_OUTPUT] += flag.refuses << number % FLAGS_PER_OUTPUT
        return np.asarray(~(self.flag_words & refusing).any(axis=1))


def raised(flags: Sequence[Flag], words: Sequence[float]) -> list[Flag]:
    """The flags that one row's words hold."""
    return [
        flag
        for number, flag in enumerate(flags)
        if int(words[number // FLAGS_PER_OUTPUT]) >> number % FLAGS_PER_OUTPUT & 1
    ]
