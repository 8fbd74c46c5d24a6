"""The product's own checks, model and quote, for another server to call."""

import orjson

from diamond_pricer import Pricer
from diamond_pricer.stones.batch import check_batch, parse_batch
from diamond_pricer.stones.stone import Stones, stone_from_json


class OurQuote:
    def __init__(self):
        self._model = Pricer.load().model("price")

    def singles(self, bodies):
        """A reply for each request, from one model call."""
        stones = Stones.of([stone_from_json(body, "price") for body in bodies])
        return [orjson.dumps(quote) for quote in self._model.answer(stones)]

    def batch(self, body):
        valid, _ = check_batch(parse_batch(body, 10_000)["stones"], "price")
        return orjson.dumps({"results": self._model.answer(valid)})
