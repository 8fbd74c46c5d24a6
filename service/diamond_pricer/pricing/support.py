"""Puts into words the flags that a model raises: why it refuses a stone, or is less sure of one."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from diamond_pricer.errors import Fault
from diamond_pricer.pricing.answers import Caution
from diamond_pricer.registry.manifest import Flag, Manifest, Support
from diamond_pricer.stones.grades import ORIGIN

_TRAIN = "Train a model on stock that has such stones."


class Findings(NamedTuple):
    refusals: tuple[Fault, ...]
    warnings: tuple[Caution, ...]


def answered(answers: np.ndarray, flags: Sequence[Flag]) -> np.ndarray:
    """Which rows of a graph's output raise no flag that refuses."""
    refusing = sum(2**bit for bit, flag in enumerate(flags) if flag.refuses)
    return np.asarray(answers[:, -1].astype(np.int64) & refusing == 0)


def support_for(manifest: Manifest, origin: float) -> Support:
    name = ORIGIN.name(origin)
    return next((part for part in manifest.support if name in part.origins), manifest.support[0])


def _wording(flag: Flag, manifest: Manifest, support: Support) -> tuple[str, str]:
    """What was found, and what the model accepts instead."""
    field = flag.field or ""
    seen = support.grades.get(field, [])
    if field == "origin":
        seen = [origin for part in manifest.support for origin in part.origins]
    match flag.code:
        case "treated":
            return "Treated stones are not priced: they sell far below untreated ones.", "an untreated stone"
        case "fancy_color":
            return "Fancy colours are not priced: they are a market of their own.", "a colour from D to Z"
        case "unseen_shape" | "unseen_origin":
            return f"The model has not seen this {field}, only {', '.join(seen)}. {_TRAIN}", ", ".join(seen)
        case "grade_below_data":
            return f"The worst {field} that the model has seen is {seen[0]}. {_TRAIN}", f"{seen[0]} or better"
        case "weight_outside_data":
            weights = "{:g} to {:g} ct".format(*support.carat)
            return f"The model answers for {weights} only. {_TRAIN}", weights
        case "grade_above_data":
            return f"Priced as {field} {seen[-1]}, the best that the model has seen.", ""
        case "weight_beyond_seen":
            return "The model has seen {:g} to {:g} ct only.".format(*support.carat_seen), ""
        case "price_beyond_seen":
            return "The price is near or above the dearest that the model has seen.", ""
        case "unseen_lab":
            return "The model has not seen this lab, and prices the stone as if none were given.", ""
        case _:
            return "The {} is unusual: nearly all lie from {:g} to {:g}%.".format(
                field, *support.proportions[field]
            ), ""


class FlagReader:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self.read = lru_cache(1024)(self._read)

    def _read(self, flags: float, origin: float) -> Findings:
        raised = [flag for bit, flag in enumerate(self._manifest.onnx.flags) if int(flags) >> bit & 1]
        # An off-scale grade is also below every grade seen, which would only confuse.
        off_scale = {flag.field for flag in raised if flag.code in ("treated", "fancy_color")}
        support = support_for(self._manifest, origin)
        refusals, warnings = [], []
        for flag in raised:
            message, accepts = _wording(flag, self._manifest, support)
            if not flag.refuses:
                warnings.append(Caution(code=flag.code, message=message))
            elif not (flag.code == "grade_below_data" and flag.field in off_scale):
                refusals.append(Fault(field=flag.field, code=flag.code, message=message, accepts=accepts))
        return Findings(tuple(refusals), tuple(warnings))
