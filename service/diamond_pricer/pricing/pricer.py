"""The way in for Python callers, the service and the stock scorer alike."""

import os
import threading
from collections.abc import Hashable, Mapping
from typing import Any, cast
from weakref import WeakKeyDictionary

from diamond_pricer.errors import PricerError, UnknownModel, UnsupportedStone
from diamond_pricer.pricing.answers import CutGrade, Explanation, Quote
from diamond_pricer.pricing.explain import explain
from diamond_pricer.pricing.served import CutModel, PriceModel, ServedModel, served_model
from diamond_pricer.registry.model import Model
from diamond_pricer.registry.store import DEFAULT_NAMES, Registry
from diamond_pricer.stones.kinds import Task
from diamond_pricer.stones.stone import Stones, check_stone

_MOST_LOADED = 40


class Pricer:
    """Prices stones and grades their cut. Threads may share one.

    A name keeps the version that it had at first use until `refresh` is called.
    """

    def __init__(self, registry: Registry, live: Mapping[str, Model] | None = None) -> None:
        """`live` holds the models that names stand for to begin with, as another process loaded them."""
        self.registry = registry
        # By whatever callers asked for: NAME or NAME:VERSION. Replaced whole, so readers need no lock.
        self.loaded: Mapping[str, ServedModel] = {name: served_model(model) for name, model in (live or {}).items()}
        self._stamps: WeakKeyDictionary[ServedModel, Hashable] = WeakKeyDictionary()
        self._lock = threading.Lock()

    @classmethod
    def load(cls, models: str | os.PathLike[str] | None = None) -> "Pricer":
        """Open a models folder, by default the user's own, and load its live price and cut models."""
        pricer = cls(Registry.open(models))
        pricer.model("price")
        pricer.model("cut")
        return pricer

    def price(self, stone: Mapping[str, Any], model: str | None = None) -> Quote:
        """Raises `InvalidStone` or `UnsupportedStone` where there is no quote to give."""
        quote: Quote = self._answer("price", stone, model)
        return quote

    def cut_class(self, stone: Mapping[str, Any], model: str | None = None) -> CutGrade:
        grade: CutGrade = self._answer("cut", stone, model)
        return grade

    def explain(self, stone: Mapping[str, Any], model: str | None = None) -> Explanation:
        explanation = explain(cast(PriceModel, self.model("price", model)), check_stone(stone, "price"))
        _unshare(explanation["quote"])
        return explanation

    def model(self, task: Task, reference: str | None = None) -> ServedModel:
        served = self.loaded.get(reference or task) or self.open(reference or task)
        if served.manifest.task != task:
            raise UnknownModel(f"{served.label} is a {served.manifest.task} model, not a {task} model.")
        return served

    def both_models(self, reference: str | None = None) -> tuple[PriceModel, CutModel]:
        """The price and cut models for a file. The one named takes the place of the default for its task."""
        named = (self.loaded.get(reference) or self.open(reference)) if reference else None
        return (
            named if isinstance(named, PriceModel) else cast(PriceModel, self.model("price")),
            named if isinstance(named, CutModel) else cast(CutModel, self.model("cut")),
        )

    def open(self, reference: str) -> ServedModel:
        """Load what the reference stands for now."""
        with self._lock:
            try:
                served = self._from_registry(reference)
            except PricerError:
                # A version that is live here still answers to its number when its files are lost.
                kept = next((model for model in self.live().values() if model.label == reference), None)
                if kept is None:
                    raise
                served = kept
            loaded = {**self.loaded, reference: served}
            if len(loaded) > _MOST_LOADED:
                del loaded[next(name for name in loaded if name not in DEFAULT_NAMES)]
            self.loaded = loaded
            return served

    def refresh(self) -> dict[str, PricerError]:
        """Follow promotions and rollbacks. If a version is missing or damaged, what was loaded goes on answering.

        Returns the names to which that applies, each with its error.
        """
        failures = {}
        for reference in self.loaded:
            try:
                self.open(reference)
            except PricerError as error:
                failures[reference] = error
        return {name: error for name, error in failures.items() if ":" not in name}

    def live(self) -> dict[str, ServedModel]:
        """The model that each name in use stands for."""
        return {reference: served for reference, served in self.loaded.items() if ":" not in reference}

    def _answer(self, task: Task, stone: Mapping[str, Any], model: str | None) -> Any:
        stones = Stones.of([check_stone(stone, task)])
        (answer,) = self.model(task, model).answer(stones)
        if isinstance(answer, UnsupportedStone):
            raise answer
        _unshare(answer)
        return answer

    def _from_registry(self, reference: str) -> ServedModel:
        ref, current = self.registry.resolve(reference), self.loaded.get(reference)
        falls_back = current is not None and current.manifest.name == reference != ref.name
        if falls_back and not self.registry.history(reference).rolled_back:
            raise UnknownModel(f"{self.registry.folder} no longer has a live {reference} model.")
        stamp = self.registry.stamp(ref)
        served = next((known for known in self.loaded.values() if self._stamps.get(known) == stamp), None)
        if served is None:
            served = served_model(self.registry.load(ref))
            self._stamps[served] = stamp
        return served


def _unshare(answer: Quote | CutGrade) -> None:
    """A model's answers share these parts, and a Python caller may change what it is given."""
    answer["warnings"] = [warning.copy() for warning in answer["warnings"]]
    answer["model"] = answer["model"].copy()
