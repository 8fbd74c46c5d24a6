"""What a model sees of a stone. It is all ONNX, and training runs that same graph."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import isnan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from diamond_pricer.registry.runtime import Runtime
from diamond_pricer.stones.fields import COLUMN, COLUMNS, FIELDS, GRADES, Rows
from diamond_pricer.stones.kinds import Role, Task
from diamond_training.graph.builder import Graph, Tensor

# Spread is the size of the face for the weight, elongation the gap between length and width over their sum, and bulk
# the volume of the enclosing box for each carat. None changes when the diameters are swapped, or the stone is scaled.
_FROM_SIZES = ("spread", "elongation", "bulk")
PROPORTIONS = ("depth", "table", *_FROM_SIZES)
# The row of numbers, and then what is worked out from it.
MEASURES = (*("given_depth" if name == "depth" else name for name in COLUMNS), "log_carat", "depth", *_FROM_SIZES)
MEASURE = {name: index for index, name in enumerate(MEASURES)}

FANCY = ("fancy_color", "fancy_intensity")
RISING, CURVES, CATEGORIES = (
    tuple(name for name, field in FIELDS.items() if field.role is role)
    for role in (Role.RISING, Role.CURVE, Role.CATEGORY)
)
_LEARNT = (*RISING, *CURVES, *CATEGORIES)
# The measures that each task's models may look at.
USED: dict[Task, tuple[str, ...]] = {
    "price": ("carat", "log_carat", *_LEARNT, *_FROM_SIZES, *FANCY),
    "cut": ("color", "clarity", "shape", "carat", "log_carat", *PROPORTIONS),
}
_MAY_BE_BLANK = [name for name in _LEARNT if "price" not in FIELDS[name].required and isnan(FIELDS[name].default)]
# By the measure that shows them blank, the fields that a request gives or leaves out together.
OPTIONAL: dict[Task, dict[str, tuple[str, ...]]] = {
    "price": {name: (name,) for name in _MAY_BE_BLANK} | {"spread": ("x", "y", "z")},
    "cut": {"color": ("color", "clarity"), "spread": ("x", "y", "z")},
}
# The checks on which stones a model may answer for look at these, whatever it has learnt from.
_CHECKED = ("carat", "log_carat", "color", "clarity", "shape", "origin", "treated")
_ALWAYS_GIVEN = {"carat", "log_carat", "shape", "origin", "treated"}


def add_measures(graph: Graph) -> Tensor:
    op = graph.op
    needed = graph.pick(graph.input, [COLUMN[name] for name in ("carat", "shape", "depth", "x", "y", "z")])
    carat, shape, depth, x, y, z = graph.split(needed, [1] * 6)
    # A sum and a difference, unlike Min and Max, carry NaN through in every runtime.
    both, gap = op("Add", x, y), op("Abs", op("Sub", x, y))
    # Depth is a share of a round's mean diameter, and of any other shape's width. Round has rank 0.
    girdle = op("Sub", both, op("Mul", gap, op("Sign", shape)))
    depth = op("Where", op("IsNaN", depth), op("Div", op("Mul", z, 200), girdle), depth)
    face = op("Mul", x, y)
    face_per_carat = op("Div", face, carat)
    spread, bulk = op("Mul", face_per_carat, op("Sqrt", face)), op("Mul", face_per_carat, z)
    return graph.join(graph.input, op("Log", carat), depth, spread, op("Div", gap, both), bulk)


@cache
def _measurer() -> Runtime:
    graph = Graph()
    return graph.runtime(add_measures(graph))


def measure(rows: Rows) -> Rows:
    return _measurer()(np.ascontiguousarray(rows))


def known(measures: Rows, name: str) -> Rows:
    values: Rows = measures[:, MEASURE[name]]
    return values[~np.isnan(values)]


def without(rows: Rows, fields: Collection[str]) -> Rows:
    copy = rows.copy()
    copy[:, [COLUMN[name] for name in fields]] = np.nan
    return copy


def bare(rows: Rows) -> Rows:
    """A copy with nothing but what a price requires."""
    return without(rows, [name for fields in OPTIONAL["price"].values() for name in fields])


def blanked(rows: Rows, task: Task, rng: np.random.Generator) -> Rows:
    """A copy with optional fields hidden at random, as they are in real requests."""
    copy = rows.copy()
    # Many requests give nothing but what is required.
    chance = np.where(rng.random(len(rows)) < 0.25, 1, rng.uniform(0.2, 0.9, len(rows)))
    for fields in OPTIONAL[task].values():
        hidden = rng.random(len(rows)) < chance
        if task == "cut" and "z" in fields:
            # A cut grade needs a depth or the measurements.
            hidden &= ~np.isnan(rows[:, COLUMN["depth"]])
        copy[np.flatnonzero(hidden)[:, None], [COLUMN[name] for name in fields]] = np.nan
    return copy


@dataclass(frozen=True)
class Inputs:
    """The measures that one model takes, each with the value that fills its blanks."""

    fills: dict[str, float]

    @classmethod
    def fit(cls, measures: Rows, task: Task) -> "Inputs":
        """Blanks are filled with the middle value. A category has no middle, and gets a value that is none of them."""
        fills = dict.fromkeys(_CHECKED, 0.0)
        for name in (*USED[task], "origin"):
            if len(values := known(measures, name)):
                is_category = name in (*CATEGORIES, "fancy_color")
                fills[name] = -1.0 if is_category else float(np.quantile(values, 0.5, method="lower"))
        return cls(fills)

    @property
    def names(self) -> tuple[str, ...]:
        """The quantities of `add_to`: each measure filled in, then whether each was blank."""
        return (*self.fills, *(f"no_{name}" for name in self.fills))

    def may_be_blank(self, name: str) -> bool:
        return name in self.fills and name not in _ALWAYS_GIVEN

    def add_to(self, graph: Graph, measures: Tensor) -> Tensor:
        own = graph.pick(measures, [MEASURE[name] for name in self.fills])
        blank = graph.op("IsNaN", own)
        return graph.join(graph.op("Where", blank, [*self.fills.values()], own), graph.floats(blank))

    def start(self) -> tuple[Graph, Tensor]:
        graph = Graph()
        return graph, self.add_to(graph, add_measures(graph))

    def graded(self, names: Collection[str]) -> list[str]:
        return [name for name in names if name in self.fills and name in GRADES]


class Ramp(NamedTuple):
    """0 until an input reaches `start`, 1 from `end` on, and a straight line between."""

    source: str
    start: float
    end: float


def ramps_between(source: str, knots: Sequence[float] | NDArray[np.floating]) -> list[Ramp]:
    distinct = np.unique(np.round(np.asarray(knots, float), 4)).tolist()
    return [Ramp(source, start, end) for start, end in pairwise(distinct)]


def add_ramps(graph: Graph, tensor: Tensor, names: Sequence[str], ramps: Sequence[Ramp]) -> Tensor:
    """Every ramp at once. `names` are the tensor's quantities."""
    slopes = np.zeros((len(names), len(ramps)))
    for place, ramp in enumerate(ramps):
        slopes[names.index(ramp.source), place] = 1 / (ramp.end - ramp.start)
    offsets = [-ramp.start / (ramp.end - ramp.start) for ramp in ramps]
    # This clips to 0 and 1. Unlike Clip, the runtime does it within the node before.
    return graph.op("HardSigmoid", graph.linear(tensor, slopes, offsets), alpha=1.0, beta=0.0)
