"""Orders stones by how much each asking price deserves a dealer's attention."""

from dataclasses import dataclass

import numpy as np

from diamond_pricer.pricing.columns import QuoteColumns
from diamond_pricer.pricing.verdict import VERDICTS
from diamond_pricer.registry.manifest import CONFIDENCE
from diamond_pricer.stock.listed import ListedStones
from diamond_pricer.stock.quotes import asking_gap
from diamond_pricer.stock.summary import RankedStone
from diamond_pricer.stones.fields import COLUMN, RANKS, describe
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Mask, Places

# A distance is counted in half ranges, so 1 is the range's edge. A price this far out is taken as even odds of a real
# error. This and the powers in `Ranking.of` were chosen on made-up stock with planted errors.
_EVEN_ODDS_DISTANCE = 2


@dataclass(frozen=True)
class Ranking:
    """Each array has a value for every row."""

    # The higher, the more worth a look. NaN where there is no asking price to compare.
    priority: Floats
    outside_range: Mask
    # A low price may be due to a poor report or none, which the fair price then doesn't allow for.
    cheap_without_lab: Mask
    # How many more stones have a lab that the model knows than have none. Above zero, most have one.
    lab_majority: int

    @classmethod
    def of(cls, stones: ListedStones, quotes: QuoteColumns) -> "Ranking":
        """By how surely a price is off, by the money at stake, and by how many like stones the model has seen."""
        compared = ~np.isnan(quotes.asking_ratio)
        asking = stones.asking
        price, low, high = (np.where(compared, quotes.outputs[name], np.nan) for name in ("price", "low", "high"))
        similar = quotes.outputs["similar_stones"]
        # Rounding can close the range of a very cheap stone.
        half_range = np.maximum(np.log(high / low) / 2, 0.001)
        odds = np.square(np.square(np.log(asking / price) / half_range / _EVEN_ODDS_DISTANCE))
        # Money counts by its cube root. In full, it would fill the list with dear stones that are fairly priced.
        stake = odds / (1 + odds) * np.cbrt(np.abs(asking - price)) * (similar + 1) / (similar + 2)
        outside = (asking < low) | (asking > high)
        # Stones outside their range come first, and those with like stones first of all. The stake orders each tier.
        tier = np.where(outside, np.where(similar > 0, 2, 1), 0)
        priority = tier + stake / (1 + stake)
        has_lab = _has_lab(stones, quotes)
        majority = int(np.count_nonzero(compared & has_lab) - np.count_nonzero(compared & ~has_lab))
        return cls(priority, outside, (asking < price) & ~has_lab, majority)

    def first(self, among: Mask, most: int | None = None) -> Places:
        """The places of these stones, from the one most worth a look. Stones that tie keep their order."""
        places = np.flatnonzero(among & ~np.isnan(self.priority))
        if most is not None and len(places) > most:
            places = places[self.priority[places] >= np.partition(self.priority[places], -most)[-most]]
        return places[np.argsort(-self.priority[places], kind="stable")][:most]


def _has_lab(stones: ListedStones, quotes: QuoteColumns) -> Mask:
    lab = stones.rows[:, COLUMN["lab"]]
    unseen = np.array([any(each.code == "unseen_lab" for each in group) for group in quotes.messages.groups])
    return np.asarray((lab >= 0) & (lab != RANKS["lab"].index("None")) & ~unseen[quotes.messages.group_of])


def ranked_stone(stones: ListedStones, quotes: QuoteColumns, place: int) -> RankedStone:
    details, outputs = stones.details.row(place, named=True), quotes.outputs
    percentile = float(quotes.asking_percentile[place])
    return RankedStone(
        sheet=details["sheet"],
        row=details["row"],
        id=details["id"],
        supplier=details["supplier"],
        stone=describe(stones.rows[place]),
        asking_price=float(stones.asking[place]),
        price=float(outputs["price"][place]),
        low=float(outputs["low"][place]),
        high=float(outputs["high"][place]),
        confidence=CONFIDENCE[int(outputs["doubt"][place])],
        similar_stones=int(outputs["similar_stones"][place]),
        asking_ratio=float(quotes.asking_ratio[place]),
        asking_percentile=None if np.isnan(percentile) else percentile,
        asking_gap=float(asking_gap(stones.asking[place], outputs["price"][place])),
        verdict=(*VERDICTS, None)[quotes.verdicts[place]],
    )
