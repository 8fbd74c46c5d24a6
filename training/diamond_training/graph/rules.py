"""The graph's own checks: when it refuses a stone, warns of one, doubts its price or widens its range."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import inf, nan
from typing import NamedTuple

import numpy as np

from diamond_pricer.registry.manifest import FLAGS_PER_OUTPUT, Flag, Support, flag_outputs
from diamond_pricer.stones import fancy
from diamond_pricer.stones.fields import GRADES, RANKS
from diamond_training.graph.builder import Graph, Tensor
from diamond_training.graph.features import RISING

REFUSALS = (
    "unseen_origin",
    "treated",
    "fancy_color",
    "only_fancy_colors",
    "no_hue",
    "unseen_hue",
    "unseen_shape",
    "weight_outside_data",
    "grade_below_data",
)
WARNINGS = (
    "grade_above_data",
    "grade_beyond_seen",
    "shape_beyond_seen",
    "weight_beyond_seen",
    "price_beyond_seen",
    "rare_hue",
    "unseen_lab",
    "unusual_proportions",
)
# Amounts of doubt, by the confidence that each leaves.
MEDIUM, LOW = 1, 2
# Half the range, in log price, that is added for each thing that the data lacks. These are set by judgement.
_UNSEEN_SHAPE, _UNSEEN_LAB, _UNSEEN_GRADE, _RARE_HUE = 0.22, 0.2, 0.11, 0.8
# From Fancy Light to Fancy Vivid, a price more than doubles.
_NO_INTENSITY = 0.6


class Rule(NamedTuple):
    """While `source` is over `low` and at most `high`, raise the flag, add to the doubt and widen the range.

    Widenings are independent errors, so their squares add up.
    """

    source: str
    low: float
    high: float
    flag: Flag | None = None
    doubt: int = 0
    widening: float = 0


def flag(code: str, field: str | None) -> Flag:
    return Flag(code=code, field=field, refuses=code in REFUSALS)


def flags_of(rules: Sequence[Rule]) -> list[Flag]:
    """Each flag once, in the order in which its message should come."""
    flags = dict.fromkeys(rule.flag for rule in rules if rule.flag)
    return sorted(flags, key=lambda each: (*REFUSALS, *WARNINGS).index(each.code))


def shared_rules(support: Support) -> Iterator[Rule]:
    """Those of price models and cut models alike."""
    yield from outside("carat", support.carat, flag("weight_outside_data", "carat"))
    for name, usual in support.proportions.items():
        yield from outside(name, usual, flag("unusual_proportions", name), MEDIUM)
    yield from _other_than("shape", support.priced("shape"), flag("unseen_shape", "shape"))


def price_rules(support: Support, seen: Mapping[str, list[str]], usual_hues: Sequence[str]) -> Iterator[Rule]:
    """`seen` are the values that training stones had."""
    yield from shared_rules(support)
    yield from _other_than("origin", support.origins, flag("unseen_origin", "origin"))
    yield Rule("treated", 0.5, inf, flag("treated", "treated"))
    yield Rule("clarity", -inf, -0.5, flag("treated", "clarity"))
    yield from _fancy_rules(support, usual_hues)
    yield from _among(
        "shape", {*support.priced("shape")} - {*seen["shape"]}, flag("shape_beyond_seen", "shape"), _UNSEEN_SHAPE
    )
    if labs := support.priced("lab"):
        yield from _other_than("lab", labs, flag("unseen_lab", "lab"))
        yield from _among("lab", {*labs} - {*seen["lab"]}, flag("grade_beyond_seen", "lab"), _UNSEEN_LAB)
    for name in RISING:
        if name in GRADES and support.priced(name):
            yield from _grade_rules(name, _with_top_grades(support.priced(name)), _with_top_grades(seen[name]))


def _with_top_grades(grades: list[str]) -> list[str]:
    """Some labs call their top grade Excellent and some Ideal, so to have seen either is to have seen both."""
    top = {"Excellent", "Ideal"}
    return [grade for grade in RANKS["cut"] if grade in {*grades, *top}] if top & {*grades} else grades


def _grade_rules(name: str, priced: list[str], seen: list[str]) -> Iterator[Rule]:
    worst, best, worst_seen, best_seen = (
        RANKS[name].index(grade) for grade in (priced[0], priced[-1], seen[0], seen[-1])
    )
    yield Rule(name, -inf, worst - 0.5, flag("grade_below_data", name))
    yield Rule(name, best + 0.5, inf, flag("grade_above_data", name))
    beyond = flag("grade_beyond_seen", name)
    if worst < worst_seen:
        yield Rule(name, -inf, worst_seen - 0.5, beyond, LOW)
    if best > best_seen:
        yield Rule(name, best_seen + 0.5, inf, beyond, LOW)
    yield from (Rule(name, -inf, rank + 0.5, widening=_UNSEEN_GRADE) for rank in range(worst, worst_seen))
    yield from (Rule(name, rank + 0.5, inf, widening=_UNSEEN_GRADE) for rank in range(best_seen, best))


def _fancy_rules(support: Support, usual_hues: Sequence[str]) -> Iterator[Rule]:
    if not support.fancy:
        yield Rule("color", -inf, -0.5, flag("fancy_color", "color"))
        return

    def colors(hues: set[str]) -> set[str]:
        return {name for name, (hue, _) in fancy.COLORS.items() if hue in hues}

    priced = set(support.priced("hue"))
    yield Rule("color", -0.5, inf, flag("only_fancy_colors", "color"))
    yield Rule("no_fancy_color", 0.5, inf, flag("no_hue", "fancy_color"))
    if "fancy_intensity" in support.grades:
        yield Rule("no_fancy_intensity", 0.5, inf, doubt=LOW, widening=_NO_INTENSITY)
    yield from _other_than("fancy_color", [*colors(priced)], flag("unseen_hue", "fancy_color"))
    yield from _among("fancy_color", colors(priced - {*usual_hues}), flag("rare_hue", "fancy_color"), _RARE_HUE)


def outside(source: str, bounds: tuple[float, float], raised: Flag, doubt: int = 0) -> Iterator[Rule]:
    yield Rule(source, -inf, bounds[0] * (1 - 1e-6), raised, doubt)
    yield Rule(source, bounds[1] * (1 + 1e-6), inf, raised, doubt)


def _other_than(source: str, values: Sequence[str], raised: Flag) -> Iterator[Rule]:
    # Open at the top, so that a value added to the scale later is among them.
    ranks = [-1, *sorted(RANKS[source].index(name) for name in values), inf]
    for below, above in pairwise(ranks):
        if above - below > 1:
            yield Rule(source, below + 0.5, above - 0.5, raised)


def _among(source: str, values: set[str], raised: Flag, widening: float) -> Iterator[Rule]:
    others = [name for name in RANKS[source] if name not in values]
    for rule in _other_than(source, others, raised):
        if rule.low < len(RANKS[source]) - 1:
            yield rule._replace(doubt=LOW, widening=widening)


def _sparing_blanks(rules: Sequence[Rule], fills: Mapping[str, float]) -> Iterator[tuple[Rule, int]]:
    """Each rule with a sign. A blank is filled with some value, so a rule that the value meets is undone for it."""
    for rule in rules:
        yield rule, 1
        if rule.low < fills.get(rule.source, nan) <= rule.high:
            yield rule._replace(source=f"no_{rule.source}", low=0.5, high=inf), -1


def add_rules(
    graph: Graph,
    tensor: Tensor,
    names: Sequence[str],
    rules: Sequence[Rule],
    fills: Mapping[str, float],
    flags: list[Flag],
) -> Tensor:
    """The squared widening, the doubt, the number of refusals and the flags.

    A rule steps up at its low end, and down at its high end.
    """
    steps: dict[tuple[int, float], np.ndarray] = {}
    always = np.zeros(3 + len(flag_outputs(len(flags))))
    for rule, direction in _sparing_blanks(rules, fills):
        effect = np.zeros_like(always)
        effect[:3] = rule.widening**2, rule.doubt, bool(rule.flag and rule.flag.refuses)
        if rule.flag:
            output, bit = divmod(flags.index(rule.flag), FLAGS_PER_OUTPUT)
            effect[3 + output] = 2**bit
        effect *= direction
        for threshold, sign in ((rule.low, 1), (rule.high, -1)):
            if threshold == -inf:
                always += effect
            elif threshold < inf:
                key = names.index(rule.source), threshold
                steps[key] = steps.get(key, 0) + sign * effect
    sources, thresholds = zip(*steps, strict=True)
    passed = graph.op("Greater", graph.pick(tensor, sources), thresholds)
    return graph.linear(graph.floats(passed), [*steps.values()], always)
