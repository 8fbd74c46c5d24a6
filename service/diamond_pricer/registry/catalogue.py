"""What a registry holds, in brief."""

import time
from typing import Any, cast

from typing_extensions import TypedDict

from diamond_pricer.errors import PricerError
from diamond_pricer.registry.store import DEFAULT_NAMES, Ref, Registry

_SCORES = ("stones", "refused", "rmse", "mae", "mean_error_percent", "coverage_percent", "accuracy_percent")
# A model trained every night soon has thousands of versions.
_MOST_DESCRIBED = 100


class Version(TypedDict):
    version: int
    task: str | None
    algorithm: str | None
    monotone: bool | None
    general: bool | None
    created: str | None
    market: str | None
    currency: str | None
    price_date: str | None
    price_date_assumed: bool | None
    old_prices: bool | None
    metrics: dict[str, int | float]
    damage: str | None


class Entry(Version):
    """One name. The facts are those of its live version, or else of its newest.

    `details` has that version and the newest 100.
    """

    name: str
    live: int | None
    versions: list[int]
    details: list[Version]


def _version(registry: Registry, ref: Ref) -> Any:
    try:
        manifest = registry.manifest(ref)
    except PricerError as error:
        return dict.fromkeys(Version.__annotations__) | {"version": ref.version, "metrics": {}, "damage": str(error)}
    scores = {score: manifest.metrics[score] for score in _SCORES if score in manifest.metrics}
    old = manifest.task == "price" and time.time() >= max(map(manifest.stale_from, manifest.support))
    return manifest.model_dump(include=set(Version.__annotations__)) | {
        "old_prices": old,
        "metrics": scores,
        "damage": None,
    }


def entry(registry: Registry, name: str) -> Entry:
    versions = registry.versions(name)
    try:
        live, damage = registry.history(name).live, {}
    except PricerError as error:
        live, damage = None, {"damage": str(error)}
    shown = live or versions[-1]
    details = {
        version: _version(registry, Ref(name, version)) for version in sorted({shown, *versions[-_MOST_DESCRIBED:]})
    }
    found = {
        "name": name,
        "live": live,
        "versions": versions,
        **details[shown],
        **damage,
        "details": [*details.values()],
    }
    return cast(Entry, found)


def catalogue(registry: Registry) -> list[Entry]:
    return sorted((entry(registry, name) for name in registry.names()), key=lambda e: e["name"] not in DEFAULT_NAMES)
