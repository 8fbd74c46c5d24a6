"""The network's view of a stone: ramps along each input, mixed into features that know their direction."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import block_diag

from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.grades import KEY_WEIGHTS
from diamond_training.graph.features import (
    MAY_BE_BLANK,
    ORDERED,
    PROPORTIONS,
    Floats,
    Ramp,
    blank_patterns,
    known,
    ramps_between,
)
from diamond_training.graph.support import weight_limits

# How far a single step may stray from its input's trend, against the trend itself. With few stones the
# penalty on weights then leaves mostly trends, and with many it hardly matters.
_STEP, _DETAIL = 0.5, 0.1
# The weights at which every market steps up, and by about how much against one another.
_MAIN_STEPS = {0.5: 1, 0.7: 1, 0.9: 1, 1: 2, 1.5: 1, 2: 1, 3: 1}


@dataclass
class Encoding:
    ramps: list[Ramp] = field(default_factory=list)
    rising: list[bool] = field(default_factory=list)
    _blocks: list[Floats] = field(default_factory=list)

    @property
    def mix(self) -> Floats:
        """Features are `ramps @ mix`. A rising feature takes no ramp negatively."""
        return np.asarray(block_diag(*self._blocks))

    def add(self, ramps: Sequence[Ramp], mix: Floats, *, rising: bool = False) -> None:
        if ramps:
            self.ramps += ramps
            self.rising += [rising] * mix.shape[1]
            self._blocks.append(mix)

    def add_curve(self, ramps: Sequence[Ramp], step: float, trend: float, *, rising: bool = False) -> None:
        """A feature for each ramp, and one for their sum."""
        count = len(ramps)
        self.add(ramps, np.hstack([np.full((count, 1), trend), step * np.eye(count)]), rising=rising)

    def add_kinds(self, source: str, measures: Rows, size: float) -> None:
        """A feature for each value seen, which is 1 for that value alone."""
        seen = np.unique(known(measures, source)).tolist()
        ramps = ramps_between(source, sorted({*seen, *(v - 1 for v in seen), *(v + 1 for v in seen)}))
        mix = [[(ramp.end == value) - (ramp.start == value) for value in seen] for ramp in ramps]
        if len(seen) > 1:
            self.add(ramps, size * np.array(mix, float))

    def add_blank(self, source: str, measures: Rows, size: float = _DETAIL) -> None:
        if len(np.unique(known(measures, source))) > 1:
            self.add([Ramp(f"no_{source}", 0, 1)], np.full((1, 1), size))

    def add_blank_patterns(self, measures: Rows) -> None:
        """A feature for each usual set of blanks, which is 1 for exactly that set."""
        for pattern in blank_patterns(measures):
            signs = {f"no_{name}": 1.0 if blank else -1.0 for name, blank in zip(MAY_BE_BLANK, pattern, strict=True)}
            self.add([Ramp(signs, pattern.sum() - 1, pattern.sum())], np.ones((1, 1)))


def quantile_ramps(source: str, measures: Rows, count: int) -> list[Ramp]:
    """Ramps that are fine where stones are many, and still reach into both tails."""
    values = known(measures, source)
    shares = 0.001 + 0.998 * (1 - np.cos(np.linspace(0, np.pi, count + 1))) / 2
    return ramps_between(source, np.quantile(values, shares)) if len(values) else []


def price_encoding(measures: Rows) -> Encoding:
    """The first feature is log weight itself."""
    encoding = Encoding()
    carats = known(measures, "carat")
    lightest, heaviest = np.log(weight_limits(carats))
    encoding.add([Ramp("log_carat", lightest, heaviest)], np.array([[heaviest - lightest]]), rising=True)
    knots = np.array([weight - gap for weight in KEY_WEIGHTS for gap in (0.01, 0)])
    weights = ramps_between("carat", np.clip(knots, carats.min(), carats.max()))
    main = np.array([_MAIN_STEPS.get(ramp.end, 0) for ramp in weights])
    encoding.add(weights, np.column_stack([0.3 * main, np.diag(np.where(main, 0.35, 0.15))]), rising=True)
    for grade in ORDERED:
        step, trend = (_STEP, 0.3) if grade in ("color", "clarity") else (_DETAIL, 0.15)
        encoding.add_curve(ramps_between(grade, known(measures, grade)), step, trend, rising=True)
    encoding.add_curve(ramps_between("fluorescence", known(measures, "fluorescence")), _DETAIL, _DETAIL)
    encoding.add_kinds("shape", measures, 1)
    encoding.add_kinds("lab", measures, 0.35)
    for proportion in PROPORTIONS:
        encoding.add_curve(quantile_ramps(proportion, measures, 6), _DETAIL, 0)
    for optional in ("cut", "polish", "symmetry", "fluorescence", "depth", "table", "spread"):
        encoding.add_blank(optional, measures)
    encoding.add_blank_patterns(measures)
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
    encoding.add_kinds("shape", measures, 1)
    for optional in ("color", "clarity", "spread"):
        encoding.add_blank(optional, measures, 1)
    return encoding
