"""Fits today's row of numbers to a model by name, so that fields and grades can be added without harming it."""

import numpy as np

from diamond_pricer.registry.manifest import PRICE_OUTPUTS, Manifest, flag_outputs
from diamond_pricer.stones.fields import COLUMN, COLUMNS, GRADES, RANKS, Rows
from diamond_pricer.stones.grades import OFF_SCALE
from diamond_pricer.stones.rules import DEFAULTS


class Binding:
    def __init__(self, manifest: Manifest) -> None:
        """Raises ValueError if the model uses a name that this release doesn't know, or lacks one that it needs."""
        graph = manifest.onnx
        if unknown := set(graph.columns) - set(COLUMNS):
            raise ValueError(f"it takes {', '.join(sorted(unknown))}, which this release doesn't know")
        needed = {*flag_outputs(len(graph.flags)), *(PRICE_OUTPUTS if manifest.task == "price" else ())}
        if lacking := needed - set(graph.outputs):
            raise ValueError(f"it has no output {', '.join(sorted(lacking))}")
        self._columns = np.array([COLUMN[name] for name in graph.columns])
        self._is_current = graph.columns == list(COLUMNS) and graph.ranks == RANKS
        # By the model's column, for each scale that differs from today's.
        self._to_model: dict[int, Rows] = {}
        self._from_model: dict[int, Rows] = {}
        for name, theirs in graph.ranks.items():
            if name not in graph.columns or theirs == RANKS.get(name):
                continue
            ours = [RANKS[name].index(grade) for grade in theirs if grade in RANKS.get(name, ())]
            if len(ours) < len(theirs) or (GRADES[name].scale.ordered and ours != sorted(ours)):
                raise ValueError(f"it has grades of {name} that this release doesn't know, or in another order")
            place = graph.columns.index(name)
            self._to_model[place] = _lookup([_rank_among(theirs, name, grade) for grade in RANKS[name]])
            self._from_model[place] = _lookup(ours)

    def to_model(self, rows: Rows) -> Rows:
        return rows if self._is_current else _translate(rows.take(self._columns, axis=1), self._to_model)

    def from_model(self, rows: Rows) -> Rows:
        ours = np.tile(np.array([*DEFAULTS.values()], np.float32), (len(rows), 1))
        ours[:, self._columns] = _translate(rows.copy(), self._from_model)
        return ours


def _rank_among(theirs: list[str], field: str, grade: str) -> float:
    scale = GRADES[field].scale
    known = grade if grade in theirs else scale.broader.get(grade)
    if known in theirs:
        return theirs.index(known)
    # A new grade lies between its neighbours. Any other new value lies past the end, where models flag it as unseen.
    worse = scale.names[: scale.names.index(grade)]
    return sum(name in worse for name in theirs) - 0.5 if scale.ordered else len(theirs)


def _lookup(ranks: list[float] | list[int]) -> Rows:
    """Indexed by rank. Its last two entries serve -2, which stands for a blank, and `OFF_SCALE`."""
    return np.array([*ranks, np.nan, OFF_SCALE], np.float32)


def _translate(rows: Rows, lookups: dict[int, Rows]) -> Rows:
    for place, lookup in lookups.items():
        rows[:, place] = lookup[np.fmax(rows[:, place], -2).astype(np.intp)]
    return rows
