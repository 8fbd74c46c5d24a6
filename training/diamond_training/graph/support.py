"""Which stones a model may answer for, and the graph's flags that say so."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil, floor, inf
from typing import NamedTuple

import numpy as np

from diamond_pricer.registry.manifest import Flag, Support
from diamond_pricer.registry.outputs import Outputs
from diamond_pricer.stones.fields import GRADES, RANKS, Rows
from diamond_pricer.stones.kinds import Task
from diamond_training.graph.builder import Graph, Tensor
from diamond_training.graph.features import ORDERED, known

# How far past the weights seen a trend can still be followed.
_REACH = 1.25
_GRADED = {"price": (*ORDERED, "fluorescence", "lab", "shape"), "cut": ("shape",)}

FLAGS = [
    Flag(code="unseen_origin", field="origin", refuses=True),
    Flag(code="treated", field="treated", refuses=True),
    Flag(code="treated", field="clarity", refuses=True),
    Flag(code="fancy_color", field="color", refuses=True),
    Flag(code="unseen_shape", field="shape", refuses=True),
    Flag(code="weight_outside_data", field="carat", refuses=True),
    *(Flag(code="grade_below_data", field=grade, refuses=True) for grade in ORDERED),
    *(Flag(code="grade_above_data", field=grade, refuses=False) for grade in ORDERED),
    Flag(code="weight_beyond_seen", field="carat", refuses=False),
    Flag(code="price_beyond_seen", field=None, refuses=False),
    Flag(code="unseen_lab", field="lab", refuses=False),
    Flag(code="unusual_proportions", field="depth", refuses=False),
    Flag(code="unusual_proportions", field="table", refuses=False),
]
_BIT = {(flag.code, flag.field): 2**bit for bit, flag in enumerate(FLAGS)}


class Rule(NamedTuple):
    """While `source` is over `low` and at most `high`, add to the doubt and raise the flag, if it has one."""

    source: str
    low: float
    high: float
    code: str | None = None
    doubt: int = 0


def answered(answers: Rows) -> np.ndarray:
    return Outputs(answers[:, -1:], ["flags"], FLAGS).answered


def weight_limits(carats: Rows) -> tuple[float, float]:
    lightest, heaviest = float(carats.min()) / _REACH, float(carats.max()) * _REACH
    steps = 100 if lightest >= 0.05 else 10_000
    return floor(lightest * steps + 1e-3) / steps, ceil(heaviest * steps - 1e-3) / steps


def find_support(measures: Rows, task: Task) -> Support:
    def seen(name: str) -> list[str]:
        return [RANKS[name][int(rank)] for rank in np.unique(known(measures, name))]

    def middle(name: str) -> str:
        ranks = known(measures, name).astype(int)
        return RANKS[name][np.sort(ranks)[len(ranks) // 2] if name in ORDERED else np.bincount(ranks).argmax()]

    carats = known(measures, "carat")
    graded = {name: seen(name) for name in _GRADED[task] if seen(name)}
    usual = {name: known(measures, name) for name in ("depth", "table")}
    return Support(
        origins=seen("origin") if task == "price" else RANKS["origin"],
        stones=len(measures),
        carat_seen=(round(float(carats.min()), 4), round(float(carats.max()), 4)),
        carat=weight_limits(carats),
        grades=graded,
        proportions={
            name: (floor(np.quantile(values, 0.0002)) - 2, ceil(np.quantile(values, 0.9998)) + 2)
            for name, values in usual.items()
            if len(values) >= 20
        },
        typical={"carat": float(f"{np.median(carats):.2g}"), "origin": middle("origin")}
        | {name: middle(name) for name in ("shape", "color", "clarity", "cut") if name in graded},
    )


def support_rules(support: Support, task: Task) -> Iterator[Rule]:
    yield from _outside("carat", support.carat, "weight_outside_data")
    yield from _outside("carat", support.carat_seen, "weight_beyond_seen", doubt=2)
    for name, usual in support.proportions.items():
        yield from _outside(name, usual, "unusual_proportions", doubt=1)
    yield from _unseen("shape", support.grades["shape"], "unseen_shape")
    if task == "cut":
        return
    yield from _unseen("origin", support.origins, "unseen_origin")
    yield Rule("treated", 0.5, inf, "treated")
    yield Rule("clarity", -inf, -0.5, "treated")
    yield Rule("color", -inf, -0.5, "fancy_color")
    for name, seen in support.grades.items():
        if GRADES[name].scale.ordered:
            yield Rule(name, -inf, RANKS[name].index(seen[0]) - 0.5, "grade_below_data")
            yield Rule(name, RANKS[name].index(seen[-1]) + 0.5, inf, "grade_above_data")
    if "lab" in support.grades:
        yield from _unseen("lab", support.grades["lab"], "unseen_lab")


def add_rules(graph: Graph, tensor: Tensor, names: Sequence[str], rules: Sequence[Rule]) -> Tensor:
    """Two columns: doubt and flags. A rule is a step up at its low end, and a step down at its high end."""
    steps = []
    for rule in rules:
        field = rule.source if rule.source in GRADES or rule.source in ("carat", "depth", "table") else None
        effect = np.array([rule.doubt, _BIT[rule.code, field] if rule.code else 0])
        steps.append((names.index(rule.source), max(rule.low, -1e30), effect))
        if rule.high < inf:
            steps.append((names.index(rule.source), rule.high, -effect))
    sources, thresholds, effects = zip(*steps, strict=True)
    picked = graph.op("MatMul", tensor, np.eye(len(names))[:, list(sources)])
    return graph.op("MatMul", graph.floats(graph.op("Greater", picked, thresholds)), effects)


def _outside(source: str, bounds: tuple[float, float], code: str, doubt: int = 0) -> Iterator[Rule]:
    yield Rule(source, -inf, bounds[0] * (1 - 1e-6), code, doubt)
    yield Rule(source, bounds[1] * (1 + 1e-6), inf, code, doubt)


def _unseen(source: str, seen: Sequence[str], code: str) -> Iterator[Rule]:
    # Open at the top, so that a value added to the scale later is unseen too.
    ranks = [-1, *sorted(RANKS[source].index(name) for name in seen), inf]
    for below, above in pairwise(ranks):
        if above - below > 1:
            yield Rule(source, below + 0.5, above - 0.5, code)
