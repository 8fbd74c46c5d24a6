"""Whether a stone's weight, depth and measurements can belong together."""

from typing import Any, NamedTuple

import numpy as np

from diamond_pricer.errors import Fault
from diamond_pricer.stones.grades import SHAPE
from diamond_pricer.stones.kinds import Amount


class Build(NamedTuple):
    carats_per_mm3: float  # of the box around the stone
    slack: float  # the factor by which the weight may differ from that
    longest: float  # length over width


# The factors are the trade's weight-estimation constants. The slack is several times real stones' spread.
_BUILDS = {
    "round": Build(0.0061, 1.25, 1.15),
    "princess": Build(0.0083, 1.5, 3),
    "pear": Build(0.0061, 1.5, 4),
    "oval": Build(0.0064, 1.5, 4),
    "emerald": Build(0.0086, 1.5, 6),
    "cushion": Build(0.0078, 1.5, 3),
    "marquise": Build(0.0058, 1.5, 5),
    "heart": Build(0.0059, 1.5, 2),
    "radiant": Build(0.0083, 1.5, 3),
    "asscher": Build(0.0080, 1.5, 2),
}
BUILDS = tuple(_BUILDS.get(shape, Build(0.0072, 2.2, 10)) for shape in SHAPE.names)
_BUILD_PARTS = np.array(BUILDS).T.copy()

WEIGHT, DEPTH, OUTLINE = 1, 2, 4


def contradictions(carat: Amount, depth: Amount, x: Amount, y: Amount, z: Amount, shape: Amount) -> Any:
    """A bit for each contradiction, or 0. An unknown is NaN, which fails every comparison."""
    carats_per_mm3, slack, longest = _build_of(shape)
    face = x * y
    height = carat / (face * carats_per_mm3)
    square = height * height
    # With no height given, the one that the weight implies must still suit the face.
    weight = (z > height * slack) | (z * slack < height) | (square > 2 * face) | (square < 0.02 * face)
    # Labs divide by the width or by the mean diameter, so either side may be the one meant.
    girdle = 100 * z / depth
    under, over = girdle * 0.87, girdle * 1.15
    deep = ((under > x) & (under > y)) | ((over < x) & (over < y))
    return weight * WEIGHT + deep * DEPTH + ((x > longest * y) | (y > longest * x)) * OUTLINE


def _build_of(shape: Amount) -> Any:
    """For a column of shapes, a build whose three parts are columns."""
    return _BUILD_PARTS.take(shape.astype(np.intp), axis=1) if isinstance(shape, np.ndarray) else BUILDS[int(shape)]


def explain_contradictions(bits: int, shape: float) -> list[Fault]:
    name = SHAPE.name(shape)
    kind = f"{'an' if name[0] in 'aeiou' else 'a'} {name} stone"
    reasons = (
        (WEIGHT, "carat", f"The measurements contradict the weight for {kind}. Check both, and the shape."),
        (DEPTH, "depth", "The measurements contradict the depth percentage. Check both."),
        (OUTLINE, "shape", f"Length and width differ too much for {kind}. Check both, and the shape."),
    )
    accepts = "a value that agrees with the measurements; 0 for a measurement that is unknown"
    return [
        Fault(field=field, code="contradiction", message=message, accepts=accepts)
        for bit, field, message in reasons
        if bits & bit
    ]
