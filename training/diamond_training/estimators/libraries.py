"""Libraries that only some algorithms need, and that may fail to load."""

from importlib import import_module
from typing import Any

from diamond_pricer.errors import TrainingError


def xgboost() -> Any:
    try:
        return import_module("xgboost")
    # It raises a ValueError of its own when its OpenMP library is missing.
    except (ImportError, ValueError):
        raise TrainingError("This needs XGBoost, which can't be loaded. On macOS, run: brew install libomp") from None
