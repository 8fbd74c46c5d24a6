"""What a model sees of a stone. It is all ONNX, and training runs that same graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from diamond_pricer.registry.runtime import Runtime
from diamond_pricer.stones.fields import COLUMN, GRADES, SIZES, Rows
from diamond_pricer.stones.kinds import Task
from diamond_training.graph.builder import Graph, Tensor

Floats = NDArray[np.float64]

# None of these changes when the diameters are swapped, or when a stone is scaled up.
PROPORTIONS = ("depth", "table", "spread", "elongation", "bulk")
MEASURES = (*GRADES, "carat", "log_carat", *PROPORTIONS)
MEASURE = {name: index for index, name in enumerate(MEASURES)}
# A model's inputs: each measure with its blanks filled in, then whether each was blank.
INPUTS = (*MEASURES, *(f"no_{name}" for name in MEASURES))

ORDERED = tuple(name for name, field in GRADES.items() if field.scale.ordered and name not in ("milky", "eye_clean"))
_ALONE = ("cut", "polish", "symmetry", "fluorescence", "lab", "depth", "table")
# The fields of a group are given or left out together.
_OPTIONAL = {"price": [*((name,) for name in _ALONE), ("x", "y", "z")], "cut": [("color", "clarity"), ("x", "y", "z")]}
MAY_BE_BLANK = ("cut", "polish", "symmetry", "fluorescence", "lab", "table", "spread")
# The measures that each task's models may look at.
USED = {
    "price": tuple(name for name in MEASURES if name not in ("origin", "treated")),
    "cut": ("color", "clarity", "shape", "carat", "log_carat", *PROPORTIONS),
}


def add_measures(graph: Graph) -> Tensor:
    op = graph.op
    grades = graph.columns(graph.input, [COLUMN[name] for name in GRADES])
    carat, depth, table, x, y, z = (
        graph.columns(graph.input, [COLUMN[n]]) for n in ("carat", "depth", "table", *"xyz")
    )
    # A sum and a difference, unlike Min and Max, carry NaN through in every runtime.
    both, gap = op("Add", x, y), op("Abs", op("Sub", x, y))
    is_round = op("Less", graph.columns(graph.input, [COLUMN["shape"]]), 0.5)
    # Depth is a share of a round's mean diameter, and of any other shape's width.
    girdle = op("Where", is_round, both, op("Sub", both, gap))
    depth = op("Where", op("IsNaN", depth), op("Div", op("Mul", z, 200), girdle), depth)
    face = op("Mul", x, y)
    spread = op("Div", op("Mul", face, op("Sqrt", face)), carat)
    bulk = op("Div", op("Mul", face, z), carat)
    return graph.join(grades, carat, op("Log", carat), depth, table, spread, op("Div", gap, both), bulk)


@cache
def _measurer() -> Runtime:
    graph = Graph()
    return graph.runtime(add_measures(graph))


def measure(rows: Rows) -> Rows:
    return _measurer()(np.ascontiguousarray(rows))


def known(measures: Rows, name: str) -> Rows:
    values: Rows = measures[:, MEASURE[name]]
    return values[~np.isnan(values)]


def _blanks(measures: Rows) -> NDArray[np.bool_]:
    return np.isnan(measures[:, [MEASURE[name] for name in MAY_BE_BLANK]])


def blank_patterns(measures: Rows) -> NDArray[np.bool_]:
    """The usual sets of blanks in a file, if it has several. Each is often one supplier, with prices of its own."""
    codes = _blanks(measures) @ (1 << np.arange(len(MAY_BE_BLANK)))
    _, first, counts = np.unique(codes, return_index=True, return_counts=True)
    usual = first[counts >= max(2, len(measures) / 100)]
    return _blanks(measures[usual if len(usual) > 1 else usual[:0]])


def blanked(rows: Rows, task: Task, rng: np.random.Generator) -> Rows:
    """A copy with optional fields hidden at random, as they are in real requests."""
    copy = rows.copy()
    # Many requests give nothing but what is required.
    chance = np.where(rng.random(len(rows)) < 0.25, 1, rng.uniform(0.2, 0.9, len(rows)))
    for group in _OPTIONAL[task]:
        hidden = rng.random(len(rows)) < chance
        copy[np.flatnonzero(hidden)[:, None], [COLUMN[name] for name in group]] = np.nan
    if task == "price":
        # The file's own stones say best what such blanks mean.
        same = (_blanks(measure(copy))[:, None] == blank_patterns(measure(rows))).all(axis=2).any(axis=1)
        copy[same] = rows[same]
    else:
        no_depth = np.isnan(rows[:, COLUMN["depth"]])
        copy[:, SIZES] = np.where(no_depth[:, None], rows[:, SIZES], copy[:, SIZES])
    return copy


def bare(rows: Rows) -> Rows:
    """A copy with nothing but what a price requires."""
    copy = rows.copy()
    copy[:, [COLUMN[name] for group in _OPTIONAL["price"] for name in group]] = np.nan
    return copy


@dataclass(frozen=True)
class Inputs:
    """Turns measures into inputs, filling each blank with the training data's middle value."""

    fill: Rows

    @classmethod
    def fit(cls, measures: Rows) -> "Inputs":
        columns = (known(measures, name) for name in MEASURES)
        fill = np.array([np.quantile(c, 0.5, method="lower") if len(c) else 0 for c in columns], np.float32)
        # Labs have no middle; this is none of them.
        fill[MEASURE["lab"]] = -1
        return cls(fill)

    def add_to(self, graph: Graph, measures: Tensor) -> Tensor:
        blank = graph.op("IsNaN", measures)
        return graph.join(graph.op("Where", blank, self.fill, measures), graph.floats(blank))

    def start(self) -> tuple[Graph, Tensor]:
        graph = Graph()
        return graph, self.add_to(graph, add_measures(graph))


class Ramp(NamedTuple):
    """0 until an input, or a weighted sum of inputs, reaches `start`; 1 from `end` on; a straight line between."""

    source: str | Mapping[str, float]
    start: float
    end: float


def ramps_between(source: str, knots: Sequence[float] | NDArray[np.floating]) -> list[Ramp]:
    distinct = np.unique(np.round(np.asarray(knots, float), 4)).tolist()
    return [Ramp(source, start, end) for start, end in pairwise(distinct)]


def add_ramps(graph: Graph, tensor: Tensor, names: Sequence[str], ramps: Sequence[Ramp]) -> Tensor:
    """Every ramp at once, in two nodes. `names` are the tensor's columns."""
    slopes = np.zeros((len(names), len(ramps)))
    for place, ramp in enumerate(ramps):
        for name, weight in ({ramp.source: 1} if isinstance(ramp.source, str) else ramp.source).items():
            slopes[names.index(name), place] = weight / (ramp.end - ramp.start)
    offsets = [-ramp.start / (ramp.end - ramp.start) for ramp in ramps]
    return graph.op("Clip", graph.op("Gemm", tensor, slopes, offsets), 0, 1)
