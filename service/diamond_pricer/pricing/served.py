"""A loaded model, turning checked stones into answers."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from math import floor, isnan
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diamond_pricer.errors import UnsupportedStone
from diamond_pricer.pricing.answers import CutGrade, Quote, StoneWarning
from diamond_pricer.pricing.support import Markets, messages_for
from diamond_pricer.pricing.verdict import Judge, compare
from diamond_pricer.registry.manifest import CONFIDENCE, PRICE_OUTPUTS, flag_outputs
from diamond_pricer.registry.model import Model
from diamond_pricer.registry.outputs import Outputs
from diamond_pricer.stones.fields import COLUMN, Rows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Message
from diamond_pricer.stones.stone import Stones

_CONFIDENCE = {float(doubt): word for doubt, word in enumerate(CONFIDENCE)}
# Steps in one unit of money: whole units, and hundredths.
_STEPS, _CENTS_BELOW = np.array([1.0, 100.0]), np.array(100, np.float32)
_ORIGIN, _COLOR = COLUMN["origin"], COLUMN["color"]


def round_money(amounts: NDArray[np.floating[Any]]) -> Floats:
    """To whole units, and to hundredths below 100."""
    steps = _STEPS.take(amounts < _CENTS_BELOW)
    # In place, since new arrays would cost more than the arithmetic.
    rounded = amounts.astype(np.float64)
    rounded *= steps
    np.rint(rounded, rounded)
    rounded /= steps
    return rounded


class ServedModel(ABC):
    def __init__(self, model: Model, blank_answer: dict[str, Any]) -> None:
        """`blank_answer` has every key of an answer, in order, with the values that don't vary by stone."""
        self.manifest = manifest = model.manifest
        self.label = manifest.label
        self.markets = Markets(manifest.support)
        # By market and flag words.
        self.messages = lru_cache(1024)(partial(messages_for, manifest))
        # It must not refer to this object, or a replaced model would hold its memory until a full collection.
        blank_answer = blank_answer | {"model": {"name": manifest.name, "version": manifest.version}}
        self._template = lru_cache(4096)(partial(_template, blank_answer, self.markets, self.messages))
        self.model = model
        self._flag_places = [manifest.onnx.outputs.index(name) for name in flag_outputs(len(manifest.onnx.flags))]

    def outputs(self, rows: Rows) -> Outputs:
        return self.as_shown(self.model.run(rows))

    def as_shown(self, answers: Rows) -> Outputs:
        """Rounds and names the graph's answers."""
        # They are read a column at a time, so each column is kept together.
        return Outputs(self._round(answers.T.copy()).T, self.manifest.onnx.outputs, self.manifest.onnx.flags)

    @abstractmethod
    def answer(self, stones: Stones) -> list[Any]:
        """For each stone, its answer or an `UnsupportedStone`. Answers share their `warnings` and `model`."""

    @abstractmethod
    def _round(self, answers: Rows) -> Floats: ...

    def _templates(self, rows: Rows, columns: Sequence[list[float]]) -> Iterator[Any]:
        """For each stone, its refusal or an answer to copy and fill in. Copying is much quicker than building."""
        words = [columns[place] for place in self._flag_places]
        return map(self._template, rows[:, _ORIGIN].tolist(), rows[:, _COLOR].tolist(), *words)


def _template(
    blank_answer: dict[str, Any],
    markets: Markets,
    messages_of: Callable[..., tuple[Message, ...]],
    origin: float,
    color: float,
    *words: float,
) -> dict[str, Any] | tuple[Message, ...]:
    messages = messages_of(int(markets.by_grades(origin, color)), words)
    if messages and messages[0].status != "ok":
        return messages
    return blank_answer | {"warnings": [_warning(message) for message in messages]}


class PriceModel(ServedModel):
    def __init__(self, model: Model) -> None:
        dated = {"currency": model.manifest.currency, "price_date": model.manifest.price_date}
        super().__init__(model, dict.fromkeys(Quote.__annotations__) | dated)
        self.judges = [Judge(model.manifest, market) for market in range(len(model.manifest.support))]
        self._price_columns = itemgetter(*map(model.manifest.onnx.outputs.index, PRICE_OUTPUTS))

    @cached_property
    def listings(self) -> tuple[Rows, Rows] | None:
        return self.model.listings()

    def _round(self, answers: Rows) -> Floats:
        # The other columns are whole numbers, which rounding leaves alone.
        return round_money(answers)

    def answer(self, stones: Stones) -> list[Quote | UnsupportedStone]:
        columns = self._round(self.model.run(stones.rows)).T.tolist()
        quotes: list[Any] = []
        for template, stock_number, price, per_carat, low, high, similar, doubt in zip(
            self._templates(stones.rows, columns), stones.ids, *self._price_columns(columns), strict=True
        ):
            if type(template) is not dict:
                quotes.append(_refusal(template))
                continue
            quote = template.copy()
            quote["id"] = stock_number
            quote["price"] = price
            quote["price_per_carat"] = per_carat
            quote["low"] = low
            quote["high"] = high
            quote["confidence"] = _CONFIDENCE[doubt]
            quote["similar_stones"] = floor(similar)
            quotes.append(quote)
        if not all(map(isnan, stones.asking_prices)):
            self._add_verdicts(quotes, stones)
        return quotes

    def _add_verdicts(self, quotes: list[Any], stones: Stones) -> None:
        # By market, the quotes that get a percentile, each with its amounts. Those are worked out together.
        ranked: dict[int, list[tuple[Any, tuple[float, ...]]]] = defaultdict(list)
        markets = self.markets.of(stones.rows).tolist()
        for quote, market, asking, currency in zip(
            quotes, markets, stones.asking_prices, stones.currencies, strict=True
        ):
            if not asking > 0 or type(quote) is not dict:
                continue
            amounts = asking, quote["price"], quote["low"], quote["high"]
            ratio, place = compare(*amounts)
            ruling = self.judges[market].rule(currency, place)
            quote["asking_ratio"] = ratio if ruling.has_ratio else None
            quote["verdict"] = ruling.verdict
            if ruling.warning:
                quote["warnings"] = [*quote["warnings"], _warning(ruling.warning)]
            if ruling.has_percentile:
                ranked[market].append((quote, amounts))
        for market, own in ranked.items():
            percentiles = self.judges[market].percentile(*np.array([amounts for _, amounts in own]).T)
            for (quote, _), percentile in zip(own, percentiles.tolist(), strict=True):
                quote["asking_percentile"] = percentile


def _warning(message: Message) -> StoneWarning:
    return {"code": message.code, "message": message.text}


def _refusal(messages: Sequence[Message]) -> UnsupportedStone:
    return UnsupportedStone([message.fault for message in messages])


class CutModel(ServedModel):
    def __init__(self, model: Model) -> None:
        super().__init__(model, dict.fromkeys(CutGrade.__annotations__))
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
        answers: list[Any] = []
        for template, stock_number, chances in zip(
            self._templates(stones.rows, columns), stones.ids, by_stone, strict=True
        ):
            if type(template) is not dict:
                answers.append(_refusal(template))
                continue
            answer = template.copy()
            answer["id"] = stock_number
            answer["cut"] = grades[chances.index(max(chances))]
            answer["probabilities"] = dict(zip(grades, chances, strict=True))
            answers.append(answer)
        return answers


def served_model(model: Model) -> ServedModel:
    return PriceModel(model) if model.manifest.task == "price" else CutModel(model)
