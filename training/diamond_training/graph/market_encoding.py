"""The features that the general model and every model made from it share.

They cover every grade, shape and weight, seen or not, and have names, so that weights carry over by name.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import log
from typing import Literal, NamedTuple

import numpy as np

from diamond_pricer.stones import fancy
from diamond_pricer.stones.fields import GRADES, RANKS, Rows
from diamond_pricer.stones.grades import KEY_WEIGHTS
from diamond_pricer.stones.kinds import Floats
from diamond_training.graph.encoding import Encoding, quantile_ramps
from diamond_training.graph.features import (
    CATEGORIES,
    CURVES,
    OPTIONAL,
    PROPORTIONS,
    RISING,
    Inputs,
    Ramp,
    ramps_between,
)

WEIGHT_KNOTS = (0.04, 0.1, 0.15, 0.18, 0.23, *(round(w - gap, 2) for w in KEY_WEIGHTS for gap in (0.01, 0)), 14, 30)
# Price per carat may fall with weight as this power at most, so that the total always rises.
STEEPEST_FALL = 0.9
_PROPORTION_KNOTS = {
    "depth": (50, 57, 60, 61.5, 62.5, 63.2, 64.5, 67, 71, 78),
    "table": (50, 55, 57, 59, 61, 65, 70, 78),
    "spread": (130, 165, 200, 240, 254, 262, 272, 300, 350, 450),
    "elongation": (0, 0.004, 0.012, 0.06, 0.13, 0.18, 0.24, 0.36),
    "bulk": (95, 112, 135, 158, 163, 168, 185),
}
# Price rises along these. Deep and Dark are darker tones, which start from the level of Fancy.
_SATURATIONS = RANKS["fancy_intensity"][: RANKS["fancy_intensity"].index("Fancy Vivid") + 1]
_SIZE = 0.5


class Feature(NamedTuple):
    """It goes from 0 to `size`: a step as its field reaches `value`, a category at `value` alone."""

    field: str
    kind: Literal["step", "category", "blank", "trend"]
    value: str
    size: float = _SIZE

    @property
    def name(self) -> str:
        return f"{self.field} {self.kind} {self.value}"


@dataclass
class MarketEncoding(Encoding):
    features: list[Feature] = field(default_factory=list)

    def places(self, name: str, kind: str) -> list[int]:
        return [place for place, each in enumerate(self.features) if (each.field, each.kind) == (name, kind)]

    def add_steps(
        self, name: str, ramps: Sequence[Ramp], values: Sequence[object], least: Sequence[float] | None = None
    ) -> None:
        self.add(ramps, _SIZE * np.eye(len(ramps)), rising=name in (*RISING, "carat"), least=least)
        self.features += [Feature(name, "step", str(value)) for value in values]

    def add_table(self, source: str, features: Sequence[Feature], table: Floats, *, rising: bool = False) -> None:
        """`table` has a row for each rank of the source. A blank, which is filled with -1, has zeros."""
        ramps = ramps_between(source, range(-1, len(table)))
        self.add(ramps, _SIZE * np.diff(table, axis=0, prepend=0), rising=rising)
        self.features += features


def market_encoding(inputs: Inputs, measures: Rows, *, is_fancy: bool) -> MarketEncoding:
    """`measures` place the knots of any number that the general model lacks."""
    encoding = MarketEncoding()
    weights = [Ramp("log_carat", log(start), log(end)) for start, end in pairwise(WEIGHT_KNOTS)]
    falls = [-STEEPEST_FALL * (ramp.end - ramp.start) / _SIZE for ramp in weights]
    encoding.add_steps("carat", weights, WEIGHT_KNOTS[1:], falls)
    whole = Ramp("log_carat", weights[0].start, weights[-1].end)
    encoding.add([whole], np.array([[whole.end - whole.start]]), rising=True)
    encoding.features.append(Feature("carat", "trend", "", whole.end - whole.start))

    for name in dict.fromkeys((*RISING, *CURVES, *PROPORTIONS)):
        if name not in inputs.fills or (is_fancy and name == "color"):
            continue
        if name in GRADES:
            encoding.add_steps(name, ramps_between(name, range(len(RANKS[name]))), RANKS[name][1:])
        else:
            knots = _PROPORTION_KNOTS.get(name)
            ramps = ramps_between(name, knots) if knots else quantile_ramps(name, measures, 6)
            encoding.add_steps(name, ramps, [ramp.end for ramp in ramps])
    for name in inputs.graded(CATEGORIES):
        encoding.add_table(name, [Feature(name, "category", value) for value in RANKS[name]], np.eye(len(RANKS[name])))
    if is_fancy:
        _add_fancy_color(encoding)
    for name in (*OPTIONAL["price"], "fancy_intensity"):
        if inputs.may_be_blank(name):
            encoding.add([Ramp(f"no_{name}", 0, 1)], np.full((1, 1), _SIZE))
            encoding.features.append(Feature(name, "blank", ""))
    return encoding


def _add_fancy_color(encoding: MarketEncoding) -> None:
    features = [Feature("hue", "category", hue) for hue in fancy.HUES]
    features += [Feature("modifier", "category", hue) for hue in fancy.MODIFIERS]
    table = [
        [each.value == (hue if each.field == "hue" else modifier) for each in features]
        for hue, modifier in fancy.COLORS.values()
    ]
    encoding.add_table("fancy_color", features, np.array(table, float))

    intensities = RANKS["fancy_intensity"]
    levels = np.array([_SATURATIONS.index(name if name in _SATURATIONS else "Fancy") for name in intensities])
    steps = [Feature("fancy_intensity", "step", name) for name in _SATURATIONS[1:]]
    encoding.add_table("fancy_intensity", steps, np.tri(len(_SATURATIONS))[levels, 1:], rising=True)
    tones = [Feature("fancy_intensity", "category", name) for name in intensities[len(_SATURATIONS) :]]
    encoding.add_table("fancy_intensity", tones, np.eye(len(intensities))[:, len(_SATURATIONS) :])
