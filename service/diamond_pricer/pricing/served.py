"""A loaded model, turning checked stones into answers."""

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache, partial
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diamond_pricer.errors import UnsupportedStone
from diamond_pricer.pricing.answers import CutGrade, Quote
from diamond_pricer.pricing.support import Markets, messages_for
from diamond_pricer.pricing.verdict import Judge, compare
from diamond_pricer.registry.manifest import CONFIDENCE, PRICE_OUTPUTS, flag_outputs
from diamond_pricer.registry.model import Model
from diamond_pricer.registry.outputs import Outputs
from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.stone import Stones

_CONFIDENCE = {float(doubt): word for doubt, word in enumerate(CONFIDENCE)}
_STEPS = np.array([1.0, 100.0])


def round_money(amounts: NDArray[np.floating[Any]]) -> Floats:
    """To whole units, and to hundredths below 100."""
    steps = _STEPS.take(amounts < 100)
    rounded: Floats = np.rint(amounts * steps) / steps
    return rounded


class ServedModel(ABC):
    def __init__(self, model: Model) -> None:
        self.manifest = manifest = model.manifest
        self.label = manifest.label
        self.markets = Markets(manifest.support)
        # By market and flag words.
        self.messages = lru_cache(1024)(partial(messages_for, manifest))
        self.model = model
        self._name = {"name": manifest.name, "version": manifest.version}
        self._flag_places = [manifest.onnx.outputs.index(name) for name in flag_outputs(len(manifest.onnx.flags))]

    def outputs(self, rows: Rows) -> Outputs:
        return self.as_shown(self.model.run(rows))

    def as_shown(self, answers: Rows) -> Outputs:
        """Rounds and names the graph's answers."""
        return Outputs(self._round(answers), self.manifest.onnx.outputs, self.manifest.onnx.flags)

    @abstractmethod
    def answer(self, stones: Stones) -> list[Any]:
        """For each stone, its answer or an `UnsupportedStone`."""

    @abstractmethod
    def _round(self, answers: Rows) -> Floats: ...

    def _add_messages(self, answers: list[Any], rows: Rows, columns: list[list[float]]) -> None:
        """Gives each flagged stone its warnings, or puts its refusal in its place."""
        words = [columns[place] for place in self._flag_places]
        if not any(map(any, words)):
            return
        markets = self.markets.of(rows).tolist()
        for place, own in enumerate(zip(*words, strict=True)):
            if any(own):
                messages = self.messages(markets[place], own)
                if messages[0].status == "ok":
                    answers[place]["warnings"] = [{"code": each.code, "message": each.text} for each in messages]
                else:
                    answers[place] = UnsupportedStone([message.fault for message in messages])


class PriceModel(ServedModel):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.judges = [Judge(model.manifest, market) for market in range(len(model.manifest.support))]
        self._price_columns = itemgetter(*map(model.manifest.onnx.outputs.index, PRICE_OUTPUTS))
        unflagged = self.messages(0, (0,) * len(self._flag_places))
        self._always = [{"code": message.code, "message": message.text} for message in unflagged]

    @cached_property
    def listings(self) -> tuple[Rows, Rows] | None:
        return self.model.listings()

    def _round(self, answers: Rows) -> Floats:
        # The other columns are whole numbers, which rounding leaves alone.
        return round_money(answers)

    def answer(self, stones: Stones) -> list[Quote | UnsupportedStone]:
        currency, price_date, name = self.manifest.currency, self.manifest.price_date, self._name.copy
        columns, always = self._round(self.model.run(stones.rows)).T.tolist(), self._always
        quotes: list[Any] = [
            {
                "id": stock_number,
                "price": price,
                "price_per_carat": per_carat,
                "low": low,
                "high": high,
                "confidence": _CONFIDENCE[doubt],
                "similar_stones": int(similar),
                "asking_ratio": None,
                "asking_percentile": None,
                "verdict": None,
                "currency": currency,
                "price_date": price_date,
                "warnings": [*map(dict.copy, always)] if always else [],
                "model": name(),
            }
            for stock_number, price, per_carat, low, high, similar, doubt in zip(
                stones.ids, *self._price_columns(columns), strict=True
            )
        ]
        self._add_messages(quotes, stones.rows, columns)
        asked = [place for place, amount in enumerate(stones.asking_prices) if amount > 0]
        markets = self.markets.of(stones.rows).tolist() if asked else []
        for place in asked:
            if type(quotes[place]) is dict:
                judge = self.judges[markets[place]]
                _add_verdict(quotes[place], judge, stones.asking_prices[place], stones.currencies[place])
        return quotes


def _add_verdict(quote: Any, judge: Judge, asking: float, currency: str | None) -> None:
    amounts = asking, quote["price"], quote["low"], quote["high"]
    ratio, place = compare(*amounts)
    ruling = judge.rule(currency, place)
    quote["asking_ratio"] = ratio if ruling.has_ratio else None
    quote["asking_percentile"] = float(judge.percentile(*amounts)) if ruling.has_percentile else None
    quote["verdict"] = ruling.verdict
    if ruling.warning:
        quote["warnings"].append({"code": ruling.warning.code, "message": ruling.warning.text})


class CutModel(ServedModel):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        outputs = model.manifest.onnx.outputs
        self._grade_places = [place for place in range(len(outputs)) if place not in self._flag_places]
        self.grades = [outputs[place] for place in self._grade_places]

    def _round(self, answers: Rows) -> Floats:
        return answers.astype(np.float64).round(4)

    def likeliest(self, outputs: Outputs) -> NDArray[np.intp]:
        """Places in `grades`."""
        return np.asarray(outputs.table[:, self._grade_places].argmax(axis=1))

    def answer(self, stones: Stones) -> list[CutGrade | UnsupportedStone]:
        columns, grades = self._round(self.model.run(stones.rows)).T.tolist(), self.grades
        by_stone = zip(*[columns[place] for place in self._grade_places], strict=True)
        answers: list[Any] = [
            {
                "id": stock_number,
                "cut": grades[chances.index(max(chances))],
                "probabilities": dict(zip(grades, chances, strict=True)),
                "warnings": [],
                "model": self._name.copy(),
            }
            for stock_number, chances in zip(stones.ids, by_stone, strict=True)
        ]
        self._add_messages(answers, stones.rows, columns)
        return answers
