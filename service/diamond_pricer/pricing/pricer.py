"""The way in for Python callers, the service and the stock scorer alike."""

import os
import threading
from collections.abc import Mapping
from typing import Any, cast

from diamond_pricer.errors import PricerError, UnknownModel, UnsupportedStone
from diamond_pricer.pricing.answers import CutGrade, Explanation, Quote
from diamond_pricer.pricing.explain import explain
from diamond_pricer.pricing.served import CutModel, PriceModel, ServedModel
from diamond_pricer.registry.store import DEFAULT_NAMES, Ref, Registry
from diamond_pricer.stones.kinds import Task
from diamond_pricer.stones.stone import Stones, check_stone

_MOST_LOADED = 40


class Pricer:
    """Prices stones and grades their cut. Threads may share one.

    A name keeps the version that it had at first use until `refresh` is called.
    """

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        # By whatever callers asked for: NAME or NAME:VERSION. Replaced whole, so readers need no lock.
        self.loaded: Mapping[str, ServedModel] = {}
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
        return explain(cast(PriceModel, self.model("price", model)), check_stone(stone, "price"))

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

    def open(self, reference: str, ref: Ref | None = None) -> ServedModel:
        """Load what the reference stands for now, or else make it stand for `ref`."""
        with self._lock:
            ref = ref or self.registry.resolve(reference)
            served = next((known for known in self.loaded.values() if known.label == str(ref)), None)
            served = served or self._load(ref)
            loaded = {**self.loaded, reference: served}
            if len(loaded) > _MOST_LOADED:
                del loaded[next(name for name in loaded if name not in DEFAULT_NAMES)]
            self.loaded = loaded
            return served

    def refresh(self) -> dict[str, PricerError]:
        """Follow promotions and rollbacks. A name whose new version fails to load keeps its old one.

        Returns those failures, by name.
        """
        failures = {}
        for name in self.live():
            try:
                self.open(name)
            except PricerError as error:
                failures[name] = error
        return failures

    def live(self) -> dict[str, ServedModel]:
        """The model that each name in use stands for."""
        return {reference: served for reference, served in self.loaded.items() if ":" not in reference}

    def _answer(self, task: Task, stone: Mapping[str, Any], model: str | None) -> Any:
        stones = Stones.of([check_stone(stone, task)])
        (answer,) = self.model(task, model).answer(stones)
        if isinstance(answer, UnsupportedStone):
            raise answer
        return answer

    def _load(self, ref: Ref) -> ServedModel:
        model = self.registry.load(ref)
        return PriceModel(model) if model.manifest.task == "price" else CutModel(model)
