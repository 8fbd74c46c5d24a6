"""What a registry holds, in brief."""

from typing import Any

from typing_extensions import TypedDict

from diamond_pricer.errors import PricerError
from diamond_pricer.registry.store import DEFAULT_NAMES, Ref, Registry

_FACTS = {"task", "algorithm", "monotone", "created", "market", "currency", "price_date"}
_SCORES = ("stones", "refused", "rmse", "mae", "mean_error_percent", "coverage_percent", "accuracy_percent")


class Entry(TypedDict):
    """One name. The facts are those of its live version, or else of its newest."""

    name: str
    live: int | None
    versions: list[int]
    task: str | None
    algorithm: str | None
    monotone: bool | None
    created: str | None
    market: str | None
    currency: str | None
    price_date: str | None
    metrics: dict[str, int | float]
    damage: str | None


def entry(registry: Registry, name: str) -> Entry:
    versions = registry.versions(name)
    found: Any = {"name": name, "live": None, "versions": versions}
    found |= dict.fromkeys(sorted(_FACTS)) | {"metrics": {}, "damage": None}
    try:
        found["live"] = registry.history(name).live
        manifest = registry.manifest(Ref(name, found["live"] or versions[-1]))
        found |= manifest.model_dump(include=_FACTS)
        found["metrics"] = {score: manifest.metrics[score] for score in _SCORES if score in manifest.metrics}
    except PricerError as error:
        found["damage"] = str(error)
    return found  # type: ignore[no-any-return]


def catalogue(registry: Registry) -> list[Entry]:
    return sorted((entry(registry, name) for name in registry.names()), key=lambda e: e["name"] not in DEFAULT_NAMES)
