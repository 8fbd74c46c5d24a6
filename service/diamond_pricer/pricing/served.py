"""A loaded model, turning checked stones into answers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diamond_pricer.errors import UnsupportedStone
from diamond_pricer.pricing.answers import CutGrade, Quote
from diamond_pricer.pricing.support import FlagReader
from diamond_pricer.pricing.verdict import VERDICTS, Judge, compare
from diamond_pricer.registry.manifest import CONFIDENCE
from diamond_pricer.registry.model import Model
from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.stone import Stone

Table = NDArray[np.float64]
_CONFIDENCE = {float(doubt): word for doubt, word in enumerate(CONFIDENCE)}
_STEPS = np.array([1.0, 100.0])


def round_money(amounts: NDArray[np.floating[Any]]) -> Table:
    """To whole units, and to hundredths below 100."""
    steps = _STEPS.take(amounts < 100)
    rounded: Table = np.rint(amounts * steps) / steps
    return rounded


class ServedModel(ABC):
    def __init__(self, model: Model) -> None:
        self.manifest = model.manifest
        self.label = model.manifest.label
        self.findings = FlagReader(model.manifest).read
        self._model = model
        self._name = {"name": model.manifest.name, "version": model.manifest.version}

    @abstractmethod
    def table(self, rows: Rows) -> Table:
        """The graph's outputs as they are shown, a row for each stone. The last column holds the flags."""

    @abstractmethod
    def answer(self, stones: Sequence[Stone], rows: Rows) -> list[Any]:
        """For each stone, its answer or an `UnsupportedStone`."""

    def _refusal(self, answer: Any, flags: float, stone: Stone) -> UnsupportedStone | None:
        """Adds the flags' warnings to the answer, unless they refuse the stone."""
        refusals, warnings = self.findings(flags, stone["origin"])
        if refusals:
            return UnsupportedStone([fault.copy() for fault in refusals])
        answer["warnings"] += [warning.copy() for warning in warnings]
        return None


class PriceModel(ServedModel):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.judge = Judge(model.manifest)

    @cached_property
    def listings(self) -> tuple[Rows, Rows] | None:
        return self._model.listings()

    def table(self, rows: Rows) -> Table:
        # The other columns are whole numbers, which rounding leaves alone.
        return round_money(self._model.run(rows))

    def answer(self, stones: Sequence[Stone], rows: Rows) -> list[Quote | UnsupportedStone]:
        currency, price_date, name = self.manifest.currency, self.manifest.price_date, self._name.copy
        quotes: list[Any] = []
        for stone, price, per_carat, low, high, similar, doubt, flags in zip(
            stones, *self.table(rows).T.tolist(), strict=True
        ):
            quote: Any = {
                "id": stone["id"],
                "price": price,
                "price_per_carat": per_carat,
                "low": low,
                "high": high,
                "confidence": _CONFIDENCE[doubt],
                "similar_stones": int(similar),
                "asking_ratio": None,
                "verdict": None,
                "currency": currency,
                "price_date": price_date,
                "warnings": [],
                "model": name(),
            }
            if flags and (refusal := self._refusal(quote, flags, stone)):
                quote = refusal
            elif stone["asking_price"] > 0:
                self._add_verdict(quote, stone)
            quotes.append(quote)
        return quotes

    def _add_verdict(self, quote: Any, stone: Stone) -> None:
        warning = self.judge.currency_warning(stone["currency"])
        if warning is None:
            ratio, place = compare(stone["asking_price"], quote["price"], quote["low"], quote["high"])
            warning = self.judge.age_warning(VERDICTS[place])
            quote["asking_ratio"], quote["verdict"] = ratio, None if warning else VERDICTS[place]
        if warning:
            quote["warnings"].append(warning)


class CutModel(ServedModel):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.grades = model.manifest.onnx.outputs[:-1]

    def table(self, rows: Rows) -> Table:
        return self._model.run(rows).astype(np.float64).round(4)

    def answer(self, stones: Sequence[Stone], rows: Rows) -> list[CutGrade | UnsupportedStone]:
        answers: list[CutGrade | UnsupportedStone] = []
        for stone, chances in zip(stones, self.table(rows).tolist(), strict=True):
            flags = chances.pop()
            grade: Any = {
                "id": stone["id"],
                "cut": self.grades[chances.index(max(chances))],
                "probabilities": dict(zip(self.grades, chances, strict=True)),
                "warnings": [],
                "model": self._name.copy(),
            }
            answers.append((flags and self._refusal(grade, flags, stone)) or grade)
        return answers
