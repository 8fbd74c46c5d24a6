"""Stones whose prices have nothing to do with one another's are learnt apart."""

from typing import NamedTuple

import numpy as np

from diamond_pricer.registry.manifest import Support
from diamond_pricer.stones.fields import COLUMN, RANKS, Rows
from diamond_pricer.stones.messages import Mask


class Market(NamedTuple):
    origin: str
    fancy: bool

    @classmethod
    def of(cls, support: Support) -> "Market":
        """The market that one entry of a price model's manifest describes."""
        return cls(support.origins[0], support.fancy)

    def __str__(self) -> str:
        return f"{self.origin} fancy-colour" if self.fancy else self.origin

    def holds(self, rows: Rows) -> Mask:
        own_origin = rows[:, COLUMN["origin"]] == RANKS["origin"].index(self.origin)
        return np.asarray(own_origin & ((rows[:, COLUMN["color"]] < 0) == self.fancy))


MARKETS = [Market(origin, fancy) for fancy in (False, True) for origin in RANKS["origin"]]


def markets_of(rows: Rows) -> list[Market]:
    """Those that the stones belong to, the largest first."""
    counts = {market: market.holds(rows).sum() for market in MARKETS}
    return sorted((market for market in MARKETS if counts[market]), key=lambda market: -counts[market])
