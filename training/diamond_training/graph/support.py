"""Which stones a model has seen, and which it answers for."""

from math import ceil, floor

import numpy as np

from diamond_pricer.registry.manifest import FRESH_MONTHS, Support
from diamond_pricer.stones import fancy
from diamond_pricer.stones.fields import GRADES, RANKS, Rows
from diamond_pricer.stones.kinds import Task
from diamond_training.graph.features import FANCY, RISING, USED, known

# How far past the weights seen a trend can still be followed.
_REACH = 1.25
# Lab-grown prices fall faster than natural ones.
_FRESH_MONTHS = {"lab-grown": 6}
_HUE_OF_RANK = np.array([hue for hue, _ in fancy.COLORS.values()])


def weight_limits(carats: Rows) -> tuple[float, float]:
    lightest, heaviest = float(carats.min()) / _REACH, float(carats.max()) * _REACH
    steps = 100 if lightest >= 0.05 else 10_000
    return floor(lightest * steps + 1e-3) / steps, ceil(heaviest * steps - 1e-3) / steps


def hues_of(measures: Rows) -> np.ndarray:
    return np.asarray(_HUE_OF_RANK[known(measures, "fancy_color").astype(int)])


def find_support(measures: Rows, task: Task) -> Support:
    """For a model that answers only for what it has seen. A price model's stones are of one market."""

    def seen(name: str) -> list[str]:
        return [RANKS[name][int(rank)] for rank in np.unique(known(measures, name)) if rank >= 0]

    def middle(name: str) -> str:
        ranks = known(measures, name).astype(int)
        return RANKS[name][np.sort(ranks)[len(ranks) // 2] if name in RISING else np.bincount(ranks).argmax()]

    carats, origin = known(measures, "carat"), middle("origin")
    graded = [name for name in (USED[task] if task == "price" else ["shape"]) if name in GRADES and seen(name)]
    hues = {"hue": [hue for hue in fancy.HUES if hue in hues_of(measures)]} if "fancy_color" in graded else {}
    usual = {name: known(measures, name) for name in ("depth", "table")}
    return Support(
        origins=[origin] if task == "price" else RANKS["origin"],
        fancy=bool(hues),
        stones=len(measures),
        carat_seen=(round(float(carats.min()), 4), round(float(carats.max()), 4)),
        carat=weight_limits(carats),
        grades={name: seen(name) for name in graded} | hues,
        proportions={
            name: (floor(np.quantile(values, 0.0002)) - 2, ceil(np.quantile(values, 0.9998)) + 2)
            for name, values in usual.items()
            if len(values) >= 20
        },
        typical={"carat": float(f"{np.median(carats):.2g}"), "origin": origin}
        | {name: middle(name) for name in ("shape", "color", "clarity", "cut", *FANCY) if name in graded},
        fresh_months=_FRESH_MONTHS.get(origin, FRESH_MONTHS),
    )


def extended(own: Support, general: Support) -> Support:
    """For a model that also answers for whatever the general one does."""

    def either(name: str) -> list[str]:
        values = fancy.HUES if name == "hue" else RANKS[name]
        return [value for value in values if value in (*own.priced(name), *general.priced(name))]

    names = own.grades | general.grades | general.grades_priced
    return own.model_copy(
        update={
            "carat": (min(own.carat[0], general.carat[0]), max(own.carat[1], general.carat[1])),
            "grades_priced": {name: either(name) for name in names},
            # One file's proportions are those of its own few shapes.
            "proportions": own.proportions | general.proportions,
        }
    )
