"""The routes that take stones. The gateway calls them without FastAPI, and `openapi.py` describes them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any, TypeVar, cast

import orjson
from starlette.types import Receive, Scope

from diamond_pricer.api.problems import RequestError, invalid_request, problem_for
from diamond_pricer.api.routes.exchange import check_length, read_body, read_query
from diamond_pricer.api.service import Service
from diamond_pricer.api.settings import MB
from diamond_pricer.errors import InvalidStone
from diamond_pricer.pricing.explain import explain
from diamond_pricer.pricing.served import PriceModel, ServedModel
from diamond_pricer.stones.batch import check_batch, parse_batch
from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.kinds import Task
from diamond_pricer.stones.stone import Stone, Stones, check_stone, stone_from_json

_MOST_STONE_BYTES = 16_384
# How many batches of the greatest size may be in progress in one worker.
_FULL_BATCHES = 8
# Single stones answered in one turn of the event loop. Short turns keep the probes quick, however many clients wait.
_MOST_GATHERED = 64

T = TypeVar("T")
# Gives the JSON of a successful reply.
Handler = Callable[[Scope, Receive], Awaitable[bytes]]


class StoneRoutes:
    def __init__(self, service: Service) -> None:
        self._service, self._metrics = service, service.metrics
        # By model: the stones that are gathering for one call, and the list that will hold their answers.
        self._gathering: dict[ServedModel, tuple[list[Stone], list[Any]]] = {}
        self._places = asyncio.Semaphore(_MOST_GATHERED)
        self._last_client: object = None
        self._batch_bytes = 0
        self._one_at_a_time = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1)
        self.routes: dict[str, dict[str, Handler]] = {
            "/price": dict.fromkeys(("GET", "HEAD", "POST"), partial(self._one, "price")),
            "/cut-class": {"POST": partial(self._one, "cut")},
            "/price/batch": {"POST": partial(self._batch, "price")},
            "/cut-class/batch": {"POST": partial(self._batch, "cut")},
            "/explain": {"POST": self._explain},
        }

    async def _model(self, task: Task, reference: str | None) -> ServedModel:
        await self._service.load(reference)
        return self._service.pricer.model(task, reference)

    async def _one(self, task: Task, scope: Scope, receive: Receive) -> bytes:
        by_address = scope["method"] == "GET"
        query = read_query(scope, None if by_address else ("model",)) if scope["query_string"] else {}
        body = b"" if by_address else await read_body(scope, receive, _MOST_STONE_BYTES)
        model = await self._model(task, query.pop("model")) if "model" in query else self._service.pricer.model(task)
        # Two requests in a row from one connection suggest that no other is busy, so gathering would only add a turn.
        alone, self._last_client = scope["client"] == self._last_client, scope["client"]
        async with self._places:
            try:
                stone = check_stone(query, task) if by_address else stone_from_json(body, task)
            except InvalidStone as error:
                self._metrics.refused(model, "invalid", error.faults[0]["code"])
                raise
            answer = self._answer(model, (stone,))[0] if alone else await self._gather(model, stone)
        if isinstance(answer, Exception):
            raise answer
        return orjson.dumps(answer)

    def _answer(self, model: ServedModel, stones: Sequence[Stone]) -> list[Any]:
        checked = Stones.of(stones)
        answers = model.answer(checked)
        self._metrics.answers(model, answers, checked.rows)
        return answers

    async def _gather(self, model: ServedModel, stone: Stone) -> Any:
        """Stones that arrive in one turn of the event loop share one model call. None waits for a timer."""
        stones, answers = self._gathering.setdefault(model, ([], []))
        place = len(stones)
        stones.append(stone)
        await asyncio.sleep(0)
        # The first to resume answers for all.
        if not answers:
            self._gathering.pop(model, None)
            answers += self._answer(model, stones)
        return answers[place]

    async def _batch(self, task: Task, scope: Scope, receive: Receive) -> bytes:
        query, most = read_query(scope, ("model", "what_if")), self._service.settings.max_body_mb * MB
        if (what_if := query.get("what_if", "false").lower()) not in ("true", "false"):
            raise invalid_request("what_if", "unreadable", "what_if must be true or false.", "true or false")
        size = check_length(scope, most) or most
        if self._batch_bytes + size > _FULL_BATCHES * most:
            raise RequestError("busy", "Too many batches are in progress. Try again shortly.")
        self._batch_bytes += size
        try:
            model = await self._model(task, query.get("model"))
            body = await read_body(scope, receive, most)
            rows, answers = await self._in_turn(model, partial(self._answer_batch, model, body))
        finally:
            self._batch_bytes -= size
        if what_if == "false":
            self._metrics.answers(model, answers, rows)
        return orjson.dumps({"results": answers}, default=cache(_error_entry))

    def _answer_batch(self, model: ServedModel, body: bytes) -> tuple[Rows, list[Any]]:
        valid, invalid = check_batch(self._entries_of(body), model.manifest.task)
        answers = model.answer(valid)
        for place, error in invalid.items():
            answers.insert(place, error)
        return valid.rows, answers

    def _entries_of(self, body: bytes) -> list[Any]:
        accepts, most = '{"stones": [...]}', self._service.settings.max_batch
        try:
            given = parse_batch(body, most)
        except ValueError as error:
            raise invalid_request(None, "invalid_json", f"Invalid JSON: {error}.", accepts) from None
        if not isinstance(given, dict) or given.keys() != {"stones"} or not isinstance(given["stones"], list):
            raise invalid_request("stones", "unreadable", f"The body must be {accepts}, with nothing else.", accepts)
        if len(given["stones"]) > most:
            raise RequestError("too_large", f"A batch holds {most:,} stones at most.")
        return given["stones"]

    async def _explain(self, scope: Scope, receive: Receive) -> bytes:
        body = await read_body(scope, receive, _MOST_STONE_BYTES)
        model = cast(PriceModel, await self._model("price", read_query(scope, ("model",)).get("model")))
        stone = stone_from_json(body, "price")
        return orjson.dumps(await self._in_turn(model, partial(explain, model, stone)))

    async def _in_turn(self, model: ServedModel, work: Callable[[], T]) -> T:
        """Longer work takes turns, so that single quotes and probes are answered in between.

        A network is quick enough to run on the event loop. Other algorithms can take seconds, so they get a thread.
        """
        if model.manifest.algorithm != "network":
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        async with self._one_at_a_time:
            await asyncio.sleep(0)
            return work()


def _error_entry(error: Exception) -> orjson.Fragment:
    return orjson.Fragment(orjson.dumps({"error": problem_for(error)}))
