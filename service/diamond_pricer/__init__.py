"""Prices a diamond and grades its cut."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from diamond_pricer.errors import (
    DamagedModel,
    InvalidStone,
    PricerError,
    StockFileError,
    UnknownModel,
    UnsupportedStone,
)

if TYPE_CHECKING:
    from diamond_pricer.pricing.pricer import Pricer
    from diamond_pricer.stock.frames import score

__all__ = [
    "DamagedModel",
    "InvalidStone",
    "Pricer",
    "PricerError",
    "StockFileError",
    "UnknownModel",
    "UnsupportedStone",
    "score",
]

# Loaded on first use: `--help` needs neither, and a server that is never sent a file needs no polars.
_HOMES = {"Pricer": "pricing.pricer", "score": "stock.frames"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
