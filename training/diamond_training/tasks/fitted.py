"""What fitting either task yields."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from diamond_pricer.errors import TrainingError
from diamond_pricer.registry.manifest import Flag, Support
from diamond_pricer.registry.outputs import Outputs
from diamond_pricer.stones.fields import Rows
from diamond_training.estimators.estimator import Estimator

# Told how many of the models that are needed have been fitted, and how many are needed.
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Fitted:
    graph: bytes
    # The outputs that come before the flags.
    outputs: list[str]
    flags: list[Flag]
    support: list[Support]
    # The measures that any of its estimators takes.
    inputs: set[str]
    parameters: dict[str, Any]
    metrics: dict[str, Any]
    # The exported graph's answer for every row of the file, from a fold that never saw that stone.
    held_out: Outputs


def check_export(estimator: Estimator, rows: Rows) -> None:
    graph, tensor = estimator.inputs.start()
    sample = np.ascontiguousarray(rows[:: len(rows) // 2000 + 1])
    gaps = np.abs(graph.runtime(estimator.add_to(graph, tensor))(sample) - estimator.predict(sample)).max(axis=1)
    # Rounding may settle a tie between neighbours the other way, so a rare stone is allowed to differ.
    differing = 1 - np.mean(gaps < 1e-3)
    if differing > 0.02:
        raise TrainingError(f"The exported model disagrees with the fitted one on {differing:.1%} of stones.")
