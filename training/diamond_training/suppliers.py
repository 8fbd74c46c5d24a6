"""Each supplier's price level, for the report. No name reaches the model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from diamond_pricer.registry.outputs import Outputs
from diamond_training.data.listings import MISTYPED, Listings

# Honest sellers of like stones seldom differ from the typical one by the first factor. No range can cover the second.
_UNUSUAL, _IRRECONCILABLE = 1.25, 3
# A supplier with fewer stones than this gets no level.
_FEWEST = 3


@dataclass(frozen=True)
class SupplierLevel:
    name: str
    stones: int
    # How many of them were learnt from.
    learnt: int
    # The median of its asking prices over the fair ones.
    level: float

    @property
    def looks_like_another_currency(self) -> bool:
        return not 1 / _UNUSUAL < self.level < _UNUSUAL


def supplier_levels(listings: Listings, held_out: Outputs) -> list[SupplierLevel]:
    """The dearest first. It counts the prices that looked mistyped, since a whole feed may be in other units."""
    listed, names = listings.listed, listings.supplier_names
    ratios = pl.DataFrame(
        {"supplier": listed.suppliers, "kept": listings.kept, "ratio": listed.prices / held_out["price"]}
    )
    compared = np.asarray((listings.kept | listings.set_aside_as(MISTYPED)) & held_out.answered)
    levels = ratios.filter(compared).group_by("supplier").agg(pl.len(), pl.sum("kept"), pl.median("ratio"))
    levels = levels.filter(pl.col("len") >= _FEWEST)
    found = [
        SupplierLevel(names[number], *figures) for number, *figures in levels.sort("ratio", descending=True).rows()
    ]
    return found if len(found) > 1 else []


def disagreements(levels: list[SupplierLevel]) -> Iterator[str]:
    """An objection to promoting, if the suppliers that were learnt from can't be in one currency."""
    total = sum(each.learnt for each in levels)
    large = [each for each in levels if each.learnt >= total / 20]
    if large and (factor := large[0].level / large[-1].level) > _IRRECONCILABLE:
        yield f"{large[0].name} asks {factor:,.1f} times what {large[-1].name} does, so their units must differ"
