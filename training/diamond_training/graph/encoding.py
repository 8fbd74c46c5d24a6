"""A network's view of a stone: ramps along each input, mixed into features that know their direction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf

import numpy as np
from scipy.linalg import block_diag

from diamond_pricer.stones.fields import GRADES, Rows
from diamond_pricer.stones.grades import KEY_WEIGHTS
from diamond_pricer.stones.kinds import Floats
from diamond_training.graph.features import (
    CATEGORIES,
    CURVES,
    OPTIONAL,
    PROPORTIONS,
    RISING,
    Ramp,
    known,
    ramps_between,
)
from diamond_training.graph.support import weight_limits

# How far a single step may stray from its input's trend, against the trend itself. With few stones the
# penalty on weights then leaves mostly trends, and with many it hardly matters.
_STEP, _DETAIL = 0.5, 0.1
# The weights at which every market steps up, and by about how much against one another.
MAIN_STEPS = {0.5: 1, 0.7: 1, 0.9: 1, 1: 2, 1.5: 1, 2: 1, 3: 1}
# Lab-grown stones can cost less per carat as they grow. This is the steepest such fall, so the total still rises.
_STEEPEST_FALL = 0.75


@dataclass
class Encoding:
    ramps: list[Ramp] = field(default_factory=list)
    # By feature: whether the price must never fall as it rises, and its least weight in a network's linear path.
    rising: list[bool] = field(default_factory=list)
    least: list[float] = field(default_factory=list)
    _blocks: list[Floats] = field(default_factory=list)

    @property
    def mix(self) -> Floats:
        """Features are `ramps @ mix`. A rising feature takes no ramp negatively."""
        return np.asarray(block_diag(*self._blocks))

    def add(
        self, ramps: Sequence[Ramp], mix: Floats, *, rising: bool = False, least: Sequence[float] | None = None
    ) -> None:
        if ramps:
            self.ramps += ramps
            self.rising += [rising] * mix.shape[1]
            self.least += least or [0 if rising else -inf] * mix.shape[1]
            self._blocks.append(mix)

    def at_full_size(self, features: np.ndarray) -> "Encoding":
        """Scales the marked features to size 1. A small feature needs a large weight, which the penalty resists."""
        mix = self.mix
        sizes = np.abs(mix).max(axis=0)
        return Encoding(self.ramps, self.rising, self.least, [mix / np.where(features & (sizes > 0), sizes, 1)])

    def add_curve(self, ramps: Sequence[Ramp], step: float, trend: float, *, rising: bool = False) -> None:
        """A feature for each ramp, and one for their sum."""
        count = len(ramps)
        self.add(ramps, np.hstack([np.full((count, 1), trend), step * np.eye(count)]), rising=rising)

    def add_categories(self, source: str, measures: Rows, size: float) -> None:
        """A feature for each value seen, which is 1 for that value alone."""
        seen = np.unique(known(measures, source)).tolist()
        ramps = ramps_between(source, sorted({*seen, *(v - 1 for v in seen), *(v + 1 for v in seen)}))
        mix = [[(ramp.end == value) - (ramp.start == value) for value in seen] for ramp in ramps]
        if len(seen) > 1:
            self.add(ramps, size * np.array(mix, float))

    def add_blank(self, source: str, measures: Rows, size: float = _DETAIL) -> None:
        if len(np.unique(known(measures, source))) > 1:
            self.add([Ramp(f"no_{source}", 0, 1)], np.full((1, 1), size))


def quantile_ramps(source: str, measures: Rows, count: int) -> list[Ramp]:
    """Ramps that are fine where stones are many, and still reach into both tails."""
    values = known(measures, source)
    shares = 0.001 + 0.998 * (1 - np.cos(np.linspace(0, np.pi, count + 1))) / 2
    return ramps_between(source, np.quantile(values, shares)) if len(values) else []


def price_encoding(measures: Rows) -> Encoding:
    """For a network that learns from these stones alone."""
    encoding = Encoding()
    carats = known(measures, "carat")
    lightest, heaviest = np.log(weight_limits(carats))
    log_weight = [Ramp("log_carat", lightest, heaviest)]
    encoding.add(log_weight, np.array([[heaviest - lightest]]), rising=True, least=[-_STEEPEST_FALL])
    knots = np.array([weight - gap for weight in KEY_WEIGHTS for gap in (0.01, 0)])
    weights = ramps_between("carat", np.clip(knots, carats.min(), carats.max()))
    main = np.array([MAIN_STEPS.get(ramp.end, 0) for ramp in weights])
    encoding.add(weights, np.column_stack([0.3 * main, np.diag(np.where(main, 0.35, 0.15))]), rising=True)
    for name in dict.fromkeys((*RISING, *CURVES, *PROPORTIONS)):
        ramps = ramps_between(name, known(measures, name)) if name in GRADES else quantile_ramps(name, measures, 6)
        if name in ("color", "clarity"):
            encoding.add_curve(ramps, _STEP, 0.3, rising=True)
        else:
            trend = 0.15 if name in RISING else 0 if name in PROPORTIONS else _DETAIL
            encoding.add_curve(ramps, _DETAIL, trend, rising=name in RISING)
    for name in CATEGORIES:
        encoding.add_categories(name, measures, 1 if name == "shape" else 0.35)
    # A blank category needs no feature: it is none of the values.
    for name in OPTIONAL["price"]:
        if name not in CATEGORIES:
            encoding.add_blank(name, measures)
    return encoding


def cut_encoding(measures: Rows) -> Encoding:
    encoding = Encoding()
    # Graders draw hard lines at particular depths and tables, so each common value gets a knot.
    for name in ("depth", "table"):
        values, counts = np.unique(known(measures, name).round(1), return_counts=True)
        common = np.argsort(-counts, kind="stable")[: min(100, np.sum(counts >= max(5, len(measures) / 5000)))]
        ends = [knot for ramp in quantile_ramps(name, measures, 1) for knot in (ramp.start, ramp.end)]
        encoding.add_curve(ramps_between(name, [*values[common], *ends]), 1, 0.1)
    for name in ("spread", "elongation", "bulk", "log_carat"):
        encoding.add_curve(quantile_ramps(name, measures, 12), 1, 0.1)
    for grade in ("color", "clarity"):
        encoding.add_curve(ramps_between(grade, known(measures, grade)), 1, 0.1)
    encoding.add_categories("shape", measures, 1)
    for optional in ("color", "clarity", "spread"):
        encoding.add_blank(optional, measures, 1)
    return encoding
