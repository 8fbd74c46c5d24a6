"""Moves the 2022 list's natural prices to another month, by the RapNet Diamond Index for each weight."""

from datetime import date

import numpy as np

from diamond_pricer.stones.kinds import Floats

LISTED_ON, LAST_DAY = date(2022, 2, 24), date(2026, 2, 1)
_WEIGHTS = (0.3, 0.5, 1, 3)
# From Rapaport's press releases, which docs/market.md cites. Some are chained from published percentages.
_INDEX = {
    date(2022, 1, 1): (1605, 2996, 8435, 25542),
    date(2022, 3, 1): (1716, 3307, 9523, 28913),
    date(2023, 1, 1): (1482, 2672, 7533, 24826),
    date(2024, 1, 1): (1418, 1980, 5981, 22021),
    date(2025, 1, 1): (1047, 1681, 4600, 18262),
    date(2026, 1, 1): (835, 1244, 4146, 18208),
    LAST_DAY: (824, 1229, 4092, 17917),
}


def log_change(carats: Floats, day: date) -> Floats:
    """From the day of the list. Weights beyond the index's own move as its nearest does."""
    days, logs = [each.toordinal() for each in _INDEX], np.log([*_INDEX.values()]).T
    changes = [np.interp(day.toordinal(), days, own) - np.interp(LISTED_ON.toordinal(), days, own) for own in logs]
    return np.asarray(np.interp(np.log(carats), np.log(_WEIGHTS), changes))
